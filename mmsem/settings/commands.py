"""The commands, in the order that the help lists them."""

from mmsem.settings.captions import Caption, TrainMlbl
from mmsem.settings.common import Settings
from mmsem.settings.embed import Embed
from mmsem.settings.evaluation import Evaluate
from mmsem.settings.exchange import DemoData, Download, Export, Import
from mmsem.settings.fusion import Fuse
from mmsem.settings.info import Info
from mmsem.settings.photos import Encode, VisualWords
from mmsem.settings.queries import Neighbours, Similarity
from mmsem.settings.report import Report
from mmsem.settings.search import Label, Search
from mmsem.settings.semantics import Mix, Reduce, Topics
from mmsem.settings.study import Study
from mmsem.settings.text import Count

# Each command's settings, and the name of its function in the Python API.
COMMANDS_BY_JOB: dict[str, dict[type[Settings], str]] = {
    "Prepare text and photos": {
        Count: "count",
        Import: "import_vectors",
        Embed: "embed",
        Encode: "encode",
        VisualWords: "visual_words",
    },
    "Test models against people": {Study: "study", Evaluate: "evaluate", Report: "write_report"},
    "Build and use word vectors": {
        Mix: "mix",
        Fuse: "fuse",
        Reduce: "reduce",
        Topics: "topics",
        Neighbours: "neighbours",
        Similarity: "similarity",
        Export: "export_vectors",
    },
    "Search and caption photos": {Search: "search", Label: "label", TrainMlbl: "train_mlbl", Caption: "caption"},
    "Get and check files": {Info: "info", Download: "download", DemoData: "demo_data"},
}
COMMANDS = {settings: function for commands in COMMANDS_BY_JOB.values() for settings, function in commands.items()}
