"""report.html. Private to the project."""

from focused.report._page import write_report

__all__ = ["write_report"]
