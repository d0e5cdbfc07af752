"""The settings of the commands that go from words to photos, and from photos to words."""

from dataclasses import KW_ONLY

from mmsem.errors import UsageError
from mmsem.settings.captions import Ranking
from mmsem.settings.common import OnDevice
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.tables import ReadsTerms
from mmsem.settings.values import File, Files, OptionalFile, Parsed, PathLike, WordInputs

WORD_MARK = "{}"


@settings_class
class Search(Ranking):
    """Find the photos that a word or a sentence describes.

    Photos that were encoded with `--config pretrained` can be searched as they are. For any others, first name a model
    that links words to photos.
    """

    command = "search"
    example = 'images.h5 "a dog in the snow"'

    model: OptionalFile = argument(
        "[MODEL]", "The output of `train-mlbl` or `mix`. Leave it out to use the model that encoded the photos."
    )
    images: File = argument("IMAGES", "The photos, from `encode`. With a MODEL, a folder of photos works too.")
    text: Parsed[str | None, str] = argument("TEXT", "What to look for.", default=None)
    _: KW_ONLY
    number: int = option(10, "Photos to list.", least=1, short="-n")

    def __post_init__(self) -> None:
        if self.text is None:  # Of two arguments, it is the first that was left out.
            vars(self).update(model=None, images=self.model, text=self.images)
        super().__post_init__()


@settings_class
class Label(ReadsTerms, OnDevice):
    """List the words that best fit each photo.

    With the output of `mix`, even a word that had no photos can be chosen. With an image-text model, list the words to
    choose among with --words.
    """

    command = "label"
    example = "mixed.h5 holiday/ --words objects.txt"

    model: Parsed[PathLike, str] = argument(
        "MODEL", "The output of `mix`; or the name or folder of an image-text model, such as SigLIP."
    )
    photos: Files = argument("PHOTO", "Photo files, folders, tar shards or Parquet files; or outputs of `encode`.")
    _: KW_ONLY
    words: WordInputs = option((), "Choose among the words of this list, or of these judgements. Repeatable.")
    number: int = option(5, "Words per photo.", least=1, short="-n")
    prompt: str = option("a photo of a {}", "Image-text models: the text for a word, which takes the place of {}.")
    revision: str | None = option(None, "Image-text models: the branch, tag or commit.", metavar="NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        if WORD_MARK not in self.prompt:
            raise UsageError(f"--prompt must have {WORD_MARK} where the word goes, as in 'a photo of a {WORD_MARK}'.")
