"""The words of a search."""

from collections.abc import Callable

from mmsem.errors import MmsemError, some
from mmsem.runtime.progress import log
from mmsem.text.stop_words import english_stop_words
from mmsem.words import fold


def content_words(words: list[str], knows: Callable[[str], bool], model: str) -> list[str]:
    """Those that a model knows, but for function words. With none, the search would rank photos by chance."""
    function_words = set(english_stop_words())
    unknown = sorted({word for word in words if not knows(word)})
    content = [word for word in words if word not in unknown and fold(word) not in function_words]
    if len(unknown) == len(set(words)):
        raise MmsemError(f"{model} knows none of these words: {some(unknown) or '(none given)'}.")
    if not content:
        known = list(dict.fromkeys(word for word in words if word not in unknown))
        lacking = f"{model} does not know {some(unknown)}. " if unknown else ""
        raise MmsemError(f"{lacking}That leaves only function words, which say nothing of a photo: {some(known)}.")
    if unknown:
        log.warning("Words that the model does not know: %s.", some(unknown))
    return content
