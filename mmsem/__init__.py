"""Word meaning grounded in photos. docs/python.md describes this API."""

import importlib
from typing import TYPE_CHECKING, Any

from mmsem.errors import MmsemError, UsageError
from mmsem.version import VERSION as __version__

if TYPE_CHECKING:
    from mmsem.space import Space as Space
    from mmsem.stages.captioning import caption as caption
    from mmsem.stages.captioning import search as search
    from mmsem.stages.count import count as count
    from mmsem.stages.data import demo_data as demo_data
    from mmsem.stages.data import download as download
    from mmsem.stages.encode import encode as encode
    from mmsem.stages.evaluate import evaluate as evaluate
    from mmsem.stages.exchange import export_vectors as export_vectors
    from mmsem.stages.exchange import import_vectors as import_vectors
    from mmsem.stages.fuse import fuse as fuse
    from mmsem.stages.info import info as info
    from mmsem.stages.mix import mix as mix
    from mmsem.stages.queries import neighbours as neighbours
    from mmsem.stages.queries import similarity as similarity
    from mmsem.stages.reduce import reduce as reduce
    from mmsem.stages.reduce import topics as topics
    from mmsem.stages.report import write_report as write_report
    from mmsem.stages.spaces import load_space as load_space
    from mmsem.stages.train_mlbl import train_mlbl as train_mlbl
    from mmsem.stages.visual_words import visual_words as visual_words

# Loaded on first use, so that importing mmsem costs nothing.
_MODULES = {
    "space": ["Space"],
    "stages.captioning": ["caption", "search"],
    "stages.count": ["count"],
    "stages.data": ["demo_data", "download"],
    "stages.encode": ["encode"],
    "stages.evaluate": ["evaluate"],
    "stages.exchange": ["export_vectors", "import_vectors"],
    "stages.fuse": ["fuse"],
    "stages.info": ["info"],
    "stages.mix": ["mix"],
    "stages.queries": ["neighbours", "similarity"],
    "stages.reduce": ["reduce", "topics"],
    "stages.report": ["write_report"],
    "stages.spaces": ["load_space"],
    "stages.train_mlbl": ["train_mlbl"],
    "stages.visual_words": ["visual_words"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
__all__ = ["MmsemError", "UsageError", "__version__"]
__all__ += _MODULE_OF


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mmsem' has no attribute '{name}'")
    return getattr(importlib.import_module(f"mmsem.{_MODULE_OF[name]}"), name)
