"""What makes an HDF5 file an artifact: its kind, its format version and its provenance."""

from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from mmsem.artifacts.content import verify_content
from mmsem.artifacts.hdf5.checksums import has_signature
from mmsem.artifacts.hdf5.reading import Reader, is_hdf5
from mmsem.artifacts.provenance import read_provenance
from mmsem.errors import MmsemError
from mmsem.provenance import Provenance, Step
from mmsem.runtime import files

FORMAT = "mmsem"
FORMAT_VERSION = 3
SAVED_FROM_PYTHON = "save"  # The stage of what `Space.save` wrote, which is no command.
WRITERS = {
    "counts": "count",
    "images": "visual-words or encode",
    "mixed": "mix",
    "vectors": "fuse, embed, reduce, topics or import",
    "captioner": "train-mlbl",
    "scores": "evaluate",
}


class Artifact:
    """What artifacts of every kind have. Each kind's module has a subclass, which alone knows its layout."""

    KIND: ClassVar[str | None] = None

    def __init__(self, file: Reader) -> None:
        self.file = file
        self.path = file.path
        self.format_version = int(self._attribute("format_version"))
        self.package_version = self._attribute("package_version")
        self.kind = self._attribute("kind")
        self.stage = self._attribute("stage")
        self.digest = self._attribute("digest")
        self.content = self._attribute("content")
        self.settings = file.record("settings")
        self.facts = file.record("facts")

    @classmethod
    def open(cls, path: Path) -> Self:
        return open_artifact(path, cls)

    def _attribute(self, name: str) -> str:
        value = self.file.attribute(name)
        if value is None:
            raise self.file.damaged()
        return value

    @cached_property
    def _data(self) -> Reader:
        """The file, for reading its datasets. One with no checksums can be verified only as a whole."""
        if not self.file.has_checksums:
            verify_content(self.file)
        return self.file

    def verify(self) -> None:
        """Check all of it, and not only what is read."""
        self._data.verify()

    @cached_property
    def provenance(self) -> Provenance:
        return read_provenance(self._data)

    @property
    def step(self) -> Step:
        """The run that wrote it."""
        return self.provenance.steps[self.stage]

    def stamps(self) -> dict[str, str]:
        """The content hash of each input file, by the stamp that it had then."""
        return dict(zip(self.file.labels("stamps/files"), self.file.labels("stamps/hashes"), strict=True))

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Those of the datasets that are worth a line in a summary."""
        shapes = self.file.shapes()
        return {
            name: shape
            for name, shape in shapes.items()
            if name.count("/") < 2 and not name.startswith(("stamps/", "details/"))
        }


def is_artifact_like(path: Path) -> bool:
    """Whether a file starts or ends as an artifact does."""
    return path.is_file() and (has_signature(path) or is_hdf5(path))


def open_artifact[A: Artifact](path: Path, *classes: type[A]) -> A:
    """The artifact, as the first of these classes that is for its kind."""
    kinds = [cls.KIND for cls in classes if cls.KIND] or list(WRITERS)
    wanted = "; ".join(f"{kind} from `mmsem {WRITERS[kind]}`" for kind in kinds)
    if not is_artifact_like(files.require(path)):
        raise MmsemError(f"{path} is not an mmsem artifact. Expected: {wanted}.")
    file = Reader(path, remedy=f"Make it again: {wanted}.")
    _check_format(file, wanted)
    kind = file.attribute("kind")
    if kind not in kinds:
        raise MmsemError(f"{path} is an artifact of kind {kind}. Expected: {wanted}.")
    stage = file.attribute("stage")
    writer = "Space.save" if stage == SAVED_FROM_PYTHON else f"mmsem {stage}"
    file.remedy = f"Make it again with `{writer}`."
    return next(cls for cls in classes if cls.KIND in (kind, None))(file)


def _check_format(file: Reader, wanted: str) -> None:
    version = file.attribute("format_version")
    if file.attribute("format") != FORMAT:
        raise MmsemError(f"{file.path} is an HDF5 file, but not an mmsem artifact. Expected: {wanted}.")
    if version not in [str(known) for known in range(1, FORMAT_VERSION + 1)]:
        raise MmsemError(
            f"{file.path} has format version {version}, and this mmsem reads up to version {FORMAT_VERSION}. "
            f"Upgrade mmsem, or make it again: {wanted}."
        )
