"""Grouping rows by k-means, judging whether the groups are real, and describing them."""
