"""Workbooks, whose cells each have a type of their own."""
