"""Gathering what the plots show, and having them drawn."""
