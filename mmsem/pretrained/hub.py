"""Finding a pretrained model's files, without loading torch."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mmsem.errors import MmsemError
from mmsem.records import Record
from mmsem.runtime import files
from mmsem.runtime.hashing import digest
from mmsem.settings.values import user_path

Side = Literal["photos", "text"]  # What a model is given. An image-text model has both sides.

_WEIGHTS_FILE = "model.safetensors"
_INDEX_FILE = "model.safetensors.index.json"  # Names the files of weights that come in several.
_MODEL_FILES = ("config.json", "model*.safetensors", _INDEX_FILE)
_PREPROCESSOR_FILE = "preprocessor_config.json"
_PROCESSOR_FILE = "processor_config.json"  # Few models have it. transformers prefers it to preprocessor_config.json.
# Artifacts store the revision, so a change to this list would make their encoders count as changed.
_REVISION_FILES = (*_MODEL_FILES, _PREPROCESSOR_FILE)
_VOCABULARY_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_TOKENIZER_FILES = (*_VOCABULARY_FILES, "merges.txt", "tokenizer_config.json", "*_tokens*.json")
_TIMEOUT_SECONDS = 10  # A node with no network must fail at once.


@dataclass(frozen=True)
class ModelFiles:
    """Where a model is, and hashes of all that its output depends on."""

    name: str  # What finds it again: its Hugging Face name, or its absolute folder.
    commit: str | None  # Its version on Hugging Face. None for a folder.
    folder: Path
    revision: str  # A digest of the weights and the main configuration files.
    processor: str  # The hash of processor_config.json, or "" if there is none.
    tokenizer: str  # A digest of the tokenizer's files.

    def config(self) -> Record:
        return _read_json(self.folder / "config.json")

    @property
    def has_both_sides(self) -> bool:
        """Whether it is an image-text model."""
        return {"text_config", "vision_config"} <= self.config().keys()


def locate_model(
    model: str, content_of: Callable[[Path], str], side: Side = "photos", revision: str | None = None
) -> ModelFiles:
    """`model` is a folder or a name; `content_of` hashes a file. The cache comes before the network."""
    folder = user_path(model)
    commit = None
    if folder.is_dir():
        if revision:
            raise MmsemError(f"--revision chooses a version on Hugging Face, but {folder} is a folder. Leave it out.")
        name = str(folder.absolute())
    else:
        folder = _cached(model, side, revision) or download_model(model, revision)
        name = model
        commit = folder.name
    lacking = _lacking(folder, side)
    if lacking:
        raise MmsemError(f"{model} is not a transformers model of {side}: it has no {lacking}.")

    def hashes(*patterns: str) -> list[str]:
        return [content_of(path) for path in _matching(folder, *patterns)]

    return ModelFiles(
        name=name,
        commit=commit,
        folder=folder.absolute(),
        revision=digest(hashes(*_REVISION_FILES)),
        processor="".join(hashes(_PROCESSOR_FILE)),
        tokenizer=digest(hashes(*_TOKENIZER_FILES)),
    )


def _matching(folder: Path, *patterns: str) -> list[Path]:
    top_level = [path for path in files.visible_files(folder) if path.parent == folder]
    return [path for path in top_level if any(path.match(pattern) for pattern in patterns)]


def _lacking(folder: Path, side: Side) -> str | None:
    """The first thing that this side needs and the folder lacks."""
    if not (folder / "config.json").is_file():
        return "config.json"
    for name in _weight_files(folder):
        if not (folder / name).is_file():
            return f"safetensors weights ({name})"
    if side == "text":
        return None if _matching(folder, *_VOCABULARY_FILES) else "tokenizer"
    is_timm = "pretrained_cfg" in _read_json(folder / "config.json")  # It says there how photos are prepared.
    return None if is_timm or _matching(folder, _PREPROCESSOR_FILE, _PROCESSOR_FILE) else _PREPROCESSOR_FILE


def _weight_files(folder: Path) -> list[str]:
    if (folder / _WEIGHTS_FILE).is_file() or not (folder / _INDEX_FILE).is_file():
        return [_WEIGHTS_FILE]
    return sorted(set(_read_json(folder / _INDEX_FILE).get("weight_map", {}).values()))


def _read_json(path: Path) -> Record:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise MmsemError(f"{path} is damaged: {error}") from None


def _cached(model: str, side: Side, revision: str | None) -> Path | None:
    """The model's folder in the Hugging Face cache, unless a download broke off or fetched only another side."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json", revision=revision)
    except ValueError:
        raise MmsemError(f"{model} is neither a folder nor a model name such as facebook/dinov2-small.") from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return None if _lacking(folder, side) else folder


def download_model(model: str, revision: str | None = None) -> Path:
    """Fetch the files of both sides into the Hugging Face cache, but for those that it has. Returns their folder."""
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    patterns = [*_REVISION_FILES, _PROCESSOR_FILE, *_TOKENIZER_FILES]
    try:
        HfApi().model_info(model, revision=revision, timeout=_TIMEOUT_SECONDS)
        # One worker stays on the connection that is now open. The client overflows in opening another, if
        # HF_HUB_ETAG_TIMEOUT has been set very high for a slow mirror.
        folder = snapshot_download(
            model, revision=revision, allow_patterns=patterns, ignore_patterns="*/*", max_workers=1
        )
        return Path(folder)
    except GatedRepoError:
        raise MmsemError(
            f"The model {model} is gated. Accept its terms at https://huggingface.co/{model}, "
            "and then log in with `hf auth login`, or set HF_TOKEN."
        ) from None
    except RevisionNotFoundError:
        raise MmsemError(f"The model {model} has no revision '{revision}'. Give a branch, a tag or a commit.") from None
    except Exception as error:  # The hub client raises its HTTP library's errors, which change between versions.
        options = f"--model {model}" + (f" --revision {revision}" if revision else "")
        raise MmsemError(
            f"The model cache lacks all or part of {model}, which could not be fetched ({type(error).__name__}). "
            f"Check the name. On a machine with a network, run `mmsem download encoder {options}`, "
            "or give --model a folder."
        ) from None
