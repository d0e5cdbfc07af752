"""Every reader of a user's file returns what it read together with how it read it."""

from dataclasses import dataclass
from pathlib import Path

from mmsem.runtime.progress import log


@dataclass(frozen=True)
class Reading:
    """How a file was read: a sentence or two with each decision that an option can overrule."""

    path: Path
    text: str  # It names no folder above the path, as artifacts store it.

    def __str__(self) -> str:
        return f"{self.path}: {self.text}"

    def without_folders(self) -> str:
        return f"{self.path.absolute().name}: {self.text}"


@dataclass(frozen=True)
class Read[T]:
    value: T
    readings: tuple[Reading, ...]  # Most often one; a tuning set's also has those of the held-out files.

    def logged(self) -> T:
        """The value, once the log says how it was read."""
        for reading in self.readings:
            log.info("%s", reading)
        return self.value
