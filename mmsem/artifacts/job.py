"""One run of a stage: its digest, whether its output is current, and the provenance of what it writes."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from mmsem.artifacts.artifact import FORMAT, FORMAT_VERSION, Artifact
from mmsem.artifacts.checkpoints import Checkpoints
from mmsem.artifacts.hdf5 import writing
from mmsem.artifacts.hdf5.writing import Attributes, Tree
from mmsem.artifacts.output import Output
from mmsem.artifacts.provenance import provenance_attributes, provenance_tree
from mmsem.datasets.reading import Read
from mmsem.provenance import Provenance, Step
from mmsem.records import Record
from mmsem.runtime import files
from mmsem.runtime.hashing import digest
from mmsem.runtime.progress import log
from mmsem.settings.common import Stage
from mmsem.version import VERSION

SHORT_HASH = 8  # Hexadecimal digits that tell the inputs of a sweep apart.


class Job[A: Artifact]:
    def __init__(
        self,
        output: Output[A],
        inputs: Sequence[Path | Artifact] = (),
        *,
        data: object = None,
        choices: object = None,
        ignoring: Collection[str] = (),
        inherited: Provenance | None = None,
    ) -> None:
        """The digest covers the settings but those ignored, the contents of every file, and two more JSON values.

        `data` is whatever else the result is made from. `choices` are what the stage has decided for itself,
        which do not make the run another experiment. `inherited` is the provenance of an input that is in memory.
        """
        self.output = output
        self.path = output.path
        self._artifacts = [source for source in inputs if isinstance(source, Artifact)]
        self._inherited = inherited or Provenance()
        for artifact in self._artifacts:
            self._inherited = self._inherited.joined(artifact.provenance)
        file_hashes = [output.fingerprints.of(source) for source in inputs if isinstance(source, Path)]
        data_hash = digest(file_hashes, data) if file_hashes or data else None
        option_hashes = self._option_hashes()
        self._step = self._describe(data_hash, option_hashes)

        settings = {name: value for name, value in self._step.settings.items() if name not in ignoring}
        self.digest = digest(
            output.settings.command,
            settings | option_hashes,  # A file counts by its contents, and not by its name.
            self._step.inputs,
            data_hash,
            [artifact.content for artifact in self._artifacts],
            choices,
        )
        self.checkpoints = Checkpoints(output.path, scope=self.digest)

    @staticmethod
    def start(
        path: Path, kind: type[A], settings: Stage, inputs: Sequence[Path | Artifact], *, data: object = None
    ) -> Job[A]:
        """The job of a stage that needs nothing from the earlier output to know its own digest."""
        sources = [source.path if isinstance(source, Artifact) else source for source in inputs]
        return Job(Output(path, kind, settings, sources), inputs, data=data)

    def _option_hashes(self) -> dict[str, str]:
        contents = {artifact.path: artifact.content for artifact in self._artifacts}
        hashes = {}
        for name, paths in self.output.settings.named_files().items():
            hashes[name] = digest([contents.get(path) or self.output.fingerprints.of(path) for path in paths])
        return hashes

    def _describe(self, data_hash: str | None, option_hashes: dict[str, str]) -> Step:
        settings = self.output.settings
        # An artifact is described by its own steps, which tell its seed from its data.
        artifact_paths = {artifact.path for artifact in self._artifacts}
        plain = [name for name, paths in settings.named_files().items() if not artifact_paths.issuperset(paths)]
        inputs = {name: option_hashes[name][:SHORT_HASH] for name in plain}
        # Look-up in a space of lemmas uses the lemmatiser too, so later stages also depend on it.
        if any(step.lemmatizes for step in [Step(settings.recorded()), *self._inherited.steps.values()]):
            inputs["lemmatizer"] = _lemmatizer_version()
        return Step(settings.recorded(), data_hash and data_hash[:SHORT_HASH], inputs)

    def current(self) -> A | None:
        """The earlier output, if it is whole and this job would make the same."""
        previous = self.output.previous
        return previous if previous and previous.digest == self.digest else None

    def keep(self, facts: Record | None = None, whereabouts: Tree | None = None) -> Path:
        """Leave a current output as it is, unless its inputs have moved or it has lost its checksums.

        `facts` and `whereabouts` hold any locations, beside those of the inputs, that have changed.
        """
        previous = self.current()
        assert previous
        attributes = self._attributes(self._provenance(), previous.facts | (facts or {}))
        needs_amending = (
            whereabouts
            or not previous.file.has_checksums
            or previous.stamps() != self.output.fingerprints.used
            or any(previous.file.attribute(name) != str(value) for name, value in attributes.items())
        )
        if needs_amending:
            with files.atomic(self.path) as temporary:
                writing.write_amended(temporary, previous.file, attributes, self._whereabouts(whereabouts))
        log.info("%s is up to date.", self.path)
        return self.path

    def write(
        self, tree: Tree, facts: Record, *, learned: Provenance | None = None, whereabouts: Tree | None = None
    ) -> Path:
        """Write atomically. `facts` are small results that `info` shows; `learned` adds photos and tuning sets."""
        provenance = self._provenance(learned)
        attributes = self._attributes(provenance, facts)
        with files.atomic(self.path) as temporary:
            writing.write(
                temporary, {**tree, **provenance_tree(provenance)}, attributes, self._whereabouts(whereabouts)
            )
        self.checkpoints.clear()
        log.info("Wrote %s.", self.path)
        return self.path

    def _provenance(self, learned: Provenance | None = None) -> Provenance:
        provenance = self._inherited
        if learned:
            provenance = provenance.joined(Provenance({}, learned.learned_from, learned.tuning_sets))
        return provenance.after(self.output.settings.command, self._step)

    def _attributes(self, provenance: Provenance, facts: Record) -> Attributes:
        if self.output.readings:
            facts = facts | {"readings": [reading.without_folders() for reading in self.output.readings]}
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "kind": str(self.output.kind.KIND),
            "stage": self.output.settings.command,
            "package_version": VERSION,
            "digest": self.digest,
            "settings": json.dumps(self._step.settings),
            "facts": json.dumps(facts),
            **provenance_attributes(provenance),
        }

    def _whereabouts(self, others: Tree | None) -> Tree:
        stamps = self.output.fingerprints.used
        return {"stamps": {"files": list(stamps), "hashes": list(stamps.values())}, **(others or {})}


def noted[T, A: Artifact](read: Read[T], job: Job[A] | None) -> T:
    """What was read, for a stage whose output is optional."""
    return job.output.noted(read) if job else read.logged()


def _lemmatizer_version() -> str:
    from importlib import metadata

    return f"simplemma {metadata.version('simplemma')}"
