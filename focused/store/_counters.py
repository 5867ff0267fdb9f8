"""A crawl's running totals. The field names are part of the stored format."""

from dataclasses import dataclass


@dataclass
class Counters:
    addresses: int = 0
    """The last `seq` given to an address. Two workers may give the same."""
    pages: int = 0
    """The last `seq` given to a page."""
    leases: int = 0
    """How many were given."""
    lessons: int = 0
    """Only format 1 counted them."""
    draws: int = 0
    """How often a worker has taken a block of the budget."""
    spent: int = 0
    """Pages counted against the budget."""
    kept: int = 0
    assets: int = 0
    edits: int = 0
    """Changes to the stored lists of sites. Workers read the lists again when it grows."""
    pipeline_edits: int = 0
    """Pages that a user's pipeline changed, scored or dropped."""
    reviewer_questions: int = 0
    reviewer_tokens: int = 0
    built: int = 0
    """How often the final files were written."""
    built_at_lease: int = 0
    """The value of `leases` when they were last written."""

    recrawl_spent: int = 0
    recrawl_due: int = 0
    recrawl_changed: int = 0
    recrawl_unchanged: int = 0
    recrawl_gone: int = 0
    recrawl_dropped: int = 0
    recrawl_after_page: int = 0
    """The value of `pages` when the recrawl began."""

    def budget_used(self, recrawl: bool) -> int:
        return self.recrawl_spent if recrawl else self.spent

    def use_budget(self, recrawl: bool) -> None:
        if recrawl:
            self.recrawl_spent += 1
        else:
            self.spent += 1

    def start_recrawl(self) -> None:
        self.recrawl_spent = self.recrawl_due = self.recrawl_changed = 0
        self.recrawl_unchanged = self.recrawl_gone = self.recrawl_dropped = 0
        self.recrawl_after_page = self.pages
