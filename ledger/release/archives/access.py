"""Who may read a deposit's files, and from when."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

OPEN, EMBARGOED, RESTRICTED = "open", "embargoed", "restricted"


@dataclass(frozen=True)
class Access:
    right: str = OPEN
    until: str | None = None
    """This is the day on which an embargo ends, as YYYY-MM-DD."""

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> Self:
        """Read it from metadata in the form of the deposit API. An unknown right is restricted."""
        right, until = metadata.get("access_right") or OPEN, metadata.get("embargo_date")
        if right == EMBARGOED and until:
            return cls(EMBARGOED, str(until))
        return cls() if right == OPEN else cls(RESTRICTED)

    def fields(self) -> dict[str, str]:
        """Write it in the form of the deposit API."""
        return {"access_right": self.right} | ({"embargo_date": self.until} if self.until else {})

    def today(self) -> "Access":
        """Give what it amounts to now. Zenodo refuses an embargo that has already ended."""
        ended = self.until and self.until <= datetime.now(UTC).date().isoformat()
        return Access() if ended else self

    def is_stricter_than(self, other: "Access") -> bool:
        rights = (OPEN, EMBARGOED, RESTRICTED)
        own, theirs = ((rights.index(each.right), each.until or "") for each in (self, other))
        return own > theirs

    def __str__(self) -> str:
        if self.right == EMBARGOED:
            return f"under embargo until {self.until}"
        return "open to everyone" if self.right == OPEN else "restricted"
