"""What reading has to tell the user."""

from dataclasses import dataclass, field
from typing import NamedTuple

from drymodel.errors import InputError

# Enough to mend a file in one sitting, without burying one kind of fault under another.
MOST_OF_A_KIND = 30


class LeftOut(NamedTuple):
    place: str
    reason: str


class Finding(NamedTuple):
    place: str
    message: str


@dataclass
class Log:
    left_out: list[LeftOut] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def sentences(self) -> list[str]:
        """The notes and a count of the rows left out, for commands that save no list of them."""
        if not self.left_out:
            return self.notes
        place, reason = self.left_out[0]
        return [
            *self.notes,
            f"{len(self.left_out):,} row(s) were left out, first {place}: {reason}",
        ]

    def fault(self, found: list[Finding], more: int, fix: str) -> None:
        """Record faults of one kind: the first few, how many more, and the fix that they share."""
        if not found:
            return
        lines = [f"{place}: {message}" for place, message in found]
        if more > 0:
            lines.append(f"... and {more:,} more like these.")
        self.faults.append(("\n" if len(lines) > 1 else " ").join([*lines, fix]))

    def stop_on_faults(self) -> None:
        if self.faults:
            raise InputError("\n\n".join(dict.fromkeys(self.faults)))
