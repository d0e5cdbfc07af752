"""The settings of the commands that ask a space about words."""

from dataclasses import KW_ONLY

from mmsem.settings.common import Threaded
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.tables import ReadsWordColumns
from mmsem.settings.values import File, Names


@settings_class
class Neighbours(Threaded):
    """List the words that are most similar to a word.

    Similarity is the cosine of two vectors: 1 if they point the same way, and near 0 if they are unrelated.
    """

    command = "neighbours"
    example = "fused.h5 dog beach -n 5"

    space: File = argument(
        "SPACE",
        "Word vectors: a file from `count`, `import`, `embed`, `reduce` or `fuse`; or labelled photos from `encode`.",
    )
    words: Names = argument("WORD", "The words to look up.")
    _: KW_ONLY
    number: int = option(10, "Neighbours per word.", least=1, short="-n")


@settings_class
class Similarity(Threaded, ReadsWordColumns):
    """Print the similarities of word pairs, or a matrix for a word list.

    The output is CSV. Similarity is the cosine of two vectors. A word with no vector gets empty cells.
    """

    command = "similarity"
    example = "fused.h5 stimuli.txt > matrix.csv"

    space: File = argument(
        "SPACE",
        "Word vectors: a file from `count`, `import`, `embed`, `reduce` or `fuse`; or labelled photos from `encode`.",
    )
    file: File = argument("FILE", "A table of word pairs, or a word list.")
