"""Workbooks, whose cells each have a type of their own."""

from pca_cli.read.formats.workbook.source import open_sheet

__all__ = ["open_sheet"]
