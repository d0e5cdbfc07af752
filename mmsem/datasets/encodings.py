"""The encoding that a user names."""

import codecs

from mmsem.errors import UsageError


def codec_named(encoding: str) -> str:
    """Its standard name, such as utf-8 for UTF8."""
    try:
        "a".encode(encoding)  # Unlike a look-up, this refuses codecs that are not for text, such as hex.
    except LookupError, ValueError:
        raise UsageError(f"--encoding: '{encoding}' is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(encoding).name
