"""The layouts in which each photo has a small annotation file of its own."""

import html
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from mmsem.datasets import tables
from mmsem.datasets.photos.listing import Listing
from mmsem.datasets.photos.options import TEXT_OPTIONS
from mmsem.datasets.photos.photo import Photo
from mmsem.datasets.photos.source import Source
from mmsem.errors import a_few

_IAPR_FOLDERS = ("annotations_complete_eng", "annotations")
# IAPR's files are not always well-formed XML, so a parser would refuse some.
_IAPR_DESCRIPTION = re.compile(r"<DESCRIPTION>(.*?)(?:</DESCRIPTION>|<NOTES>|\Z)", re.DOTALL)
_IAPR_ENCODINGS = ("utf-8", "latin-1")  # Its files come in these, and are too short for others to be ruled out.
_ESP_FOLDER = "labels"
_CAPTION_SUFFIXES = (".txt", ".caption")
_LETTER = re.compile(r"[^\W\d_]{2}")  # YOLO keeps boxes in a .txt file beside each photo, as numbers alone.
_LINE_END = re.compile(r"\r\n?|\n")


def read_iapr(listing: Listing, encoding: str) -> Source | None:
    """IAPR TC-12: an .eng file describes each photo."""
    for folder in _IAPR_FOLDERS:
        paths = [path for path in listing.with_suffix(".eng") if path.parent.parent.name == folder]
        if paths:
            texts, how = _texts(paths, encoding, _IAPR_ENCODINGS)
            photos = [Photo(f"images/{path.parent.name}/{path.stem}.jpg", _description(texts[path])) for path in paths]
            return Source("iapr", listing.root, photos, how, options=TEXT_OPTIONS, small_files=paths)
    return None


def _description(text: str) -> list[str]:
    description = _IAPR_DESCRIPTION.search(text)
    return [html.unescape(description[1]).strip()] if description else []


def read_esp_game(listing: Listing, encoding: str) -> Source | None:
    """The ESP Game: labels/NAME.jpg.desc lists a photo's tags, one a line."""
    paths = [path for path in listing.with_suffix(".desc") if path.parent.name == _ESP_FOLDER]
    if not paths:
        return None
    texts, how = _texts(paths, encoding)
    photos = [Photo(path.stem, tags=_lines(texts[path])) for path in paths]
    return Source("esp-game", listing.root, photos, how, options=TEXT_OPTIONS, small_files=paths)


def caption_files(listing: Listing) -> dict[str, Path]:
    """By the photo's name: dog.txt or dog.jpg.txt beside dog.jpg."""
    by_stem = {}
    for name in listing.others:
        stem, suffix = posixpath.splitext(name)
        if suffix.lower() in _CAPTION_SUFFIXES:
            by_stem[stem] = name
    beside = {photo: by_stem.get(photo) or by_stem.get(posixpath.splitext(photo)[0]) for photo in listing.photos}
    return {photo: listing.root / name for photo, name in beside.items() if name}


def read_caption_files(listing: Listing, encoding: str) -> Source | None:
    """A text file beside each photo, with a caption on each line."""
    paths = caption_files(listing)
    texts, how = _texts(list(paths.values()), encoding)
    paths = {photo: path for photo, path in paths.items() if _LETTER.search(texts[path])}
    if not paths:
        return None
    photos = [Photo(name, _lines(texts[paths[name]]) if name in paths else []) for name in listing.photos]
    return Source("caption-files", listing.root, photos, how, options=TEXT_OPTIONS, small_files=list(paths.values()))


def _texts(paths: list[Path], encoding: str, among: Sequence[str] | None = None) -> tuple[dict[Path, str], str]:
    """Each file's text, and the encodings that they had, each with one example."""
    texts = {}
    encodings: dict[str, str] = {}
    for path in paths:
        texts[path], how = tables.read_text(path, encoding, among)
        encodings.setdefault(how.partition(" ")[0], how)
    return texts, a_few(list(encodings.values()))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in _LINE_END.split(text)]
