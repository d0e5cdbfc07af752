"""The log, and progress as a bar on a terminal or an occasional line elsewhere."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator

log = logging.getLogger("mmsem")
_SECONDS_BETWEEN_LINES = 30  # Shows that a batch job is alive, without flooding its log.
_SECONDS_BEFORE_BAR = 0.5  # A bar for quicker work would only flicker.


def shows_bars() -> bool:
    return log.isEnabledFor(logging.INFO) and sys.stderr.isatty()


def progress[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """The items, unchanged, while the user is told how many are done."""
    if shows_bars():
        yield from _with_bar(items, label, total)
    else:
        yield from _with_log_lines(items, label, total)


def _with_bar[T](items: Iterable[T], label: str, total: int) -> Iterable[T]:
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, delay=_SECONDS_BEFORE_BAR)


def _with_log_lines[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    last_logged = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_logged > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d of %d", label, done, total)
            last_logged = time.monotonic()
