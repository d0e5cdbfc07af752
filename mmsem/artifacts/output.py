"""Where a stage will write: checked before any work, with whatever an earlier run left there."""

from collections.abc import Iterable
from pathlib import Path

from mmsem.artifacts.artifact import FORMAT, Artifact
from mmsem.artifacts.checkpoints import Checkpoints
from mmsem.artifacts.hdf5.checksums import has_signature
from mmsem.artifacts.hdf5.reading import Damaged
from mmsem.datasets.reading import Read, Reading
from mmsem.errors import MmsemError, UsageError
from mmsem.runtime import files
from mmsem.runtime.hashing import Fingerprints
from mmsem.runtime.progress import log
from mmsem.settings.common import Stage
from mmsem.version import VERSION

_HEAD_BYTES = 2**13  # The root attributes are written first, and end before here.


class Output[A: Artifact]:
    def __init__(self, path: Path, kind: type[A], settings: Stage, sources: Iterable[Path]) -> None:
        """`sources` are the files that the stage reads, beside those that its options name."""
        self.path = path
        self.kind = kind
        self.settings = settings
        self.checkpoints = Checkpoints(path)
        self.fingerprints = Fingerprints()
        self.readings: list[Reading] = []
        self.previous: A | None = None  # The artifact being replaced, if this run may build on it.

        named = [path for paths in settings.named_files().values() for path in paths]
        is_taken = files.prepare_output(path, [files.require(source) for source in (*sources, *named)])
        if is_taken:
            self.previous = self._usable_previous()
        if self.previous:
            self.fingerprints.remember(self.previous.stamps())
        for saved in self.checkpoints.load_all("stamps"):
            self.fingerprints.remember(dict(zip(saved["files"], saved["hashes"], strict=True)))

    def noted[T](self, read: Read[T]) -> T:
        """What was read, once the log says how. The artifact will say so too."""
        self.readings += read.readings
        return read.logged()

    def save_stamps(self) -> None:
        """Before long work, so that a resumed run need not read its inputs again to hash them."""
        stamps = self.fingerprints.used
        self.checkpoints.save("stamps", {"files": list(stamps), "hashes": list(stamps.values())})

    def _usable_previous(self) -> A | None:
        previous = self._replaceable()
        if previous is None or self.settings.force or previous.package_version != VERSION:
            return None
        try:
            previous.verify()
        except Damaged:
            self._warn_of_damage()
            return None
        return self.kind(previous.file)

    def _replaceable(self) -> Artifact | None:
        """The artifact at the path, or None for a damaged one. Anything that could be of value is refused."""
        try:
            previous = Artifact.open(self.path)
        except MmsemError as error:
            if self._is_damaged_artifact(error):
                self._warn_of_damage()
                return None
            raise UsageError(
                f"The output {self.path} exists and is not an artifact that this mmsem can read. "
                "Remove it, or choose another output."
            ) from None
        if previous.kind != self.kind.KIND and not self.settings.force:
            raise UsageError(
                f"The output {self.path} holds {previous.kind}, and this stage writes {self.kind.KIND}. "
                "Choose another output, or replace it with --force."
            )
        return previous

    def _is_damaged_artifact(self, error: MmsemError) -> bool:
        """Damage at one end of a file leaves the other end to show that it was ours."""
        if not isinstance(error, Damaged):
            return False
        return has_signature(self.path) or FORMAT.encode() in files.head(self.path, _HEAD_BYTES)

    def _warn_of_damage(self) -> None:
        log.warning("%s is damaged, so it is made again.", self.path)
