"""The base of every command's settings, and the options that many commands share."""

import copy
import dataclasses
import functools
import inspect
from dataclasses import KW_ONLY
from pathlib import Path
from typing import ClassVar, Literal, Self

from mmsem.errors import UsageError
from mmsem.records import Record
from mmsem.settings.options import option, running_option, settings_class
from mmsem.settings.values import OptionalFile, Setting

MAX_SEED = 2**32 - 1
MAX_LAYERS = 1000
OUTPUT_HELP = "The file to write."
Precision = Literal["auto", "float32", "bfloat16"]


@settings_class
class Settings:
    """The arguments and options of one command. A subclass's docstring is the command's help."""

    command: ClassVar[str]
    example: ClassVar[str]  # What follows the command's name.

    _: KW_ONLY
    config: OptionalFile = running_option(
        None,
        "Take options from this TOML file, or from a built-in one: best, pretrained, bruni2014, song2016 or demo.",
        affects=False,
    )

    # The options that the caller set, as opposed to a config or the defaults.
    given: frozenset[str] = dataclasses.field(default=frozenset(), init=False)

    def __post_init__(self) -> None:
        for setting in self.declared():
            object.__setattr__(self, setting.name, setting.checked(getattr(self, setting.name)))

    @classmethod
    def summary(cls) -> str:
        return str(cls.__doc__).partition("\n")[0]

    @classmethod
    @functools.cache
    def declared(cls) -> list[Setting]:
        """The arguments in order; then the command's own options, and those that it shares."""
        own_names = inspect.get_annotations(cls)

        def place(setting: Setting) -> tuple[bool, ...]:
            if setting.declared.is_argument:
                return ()
            return setting.name not in own_names, not setting.declared.affects, setting.name == "config"

        return sorted((Setting.of(field) for field in dataclasses.fields(cls) if field.init), key=place)

    def changed(self, **values: object) -> Self:
        """A copy with these values, which are checked already."""
        settings = copy.copy(self)
        vars(settings).update(values)
        return settings

    def applicable(self) -> Self:
        """Without the options that other options make pointless. A command that has such options overrides this."""
        return self

    def without(self, *names: str, because: str) -> Self:
        """These options do not apply to this run, so they go back to their defaults, and are recorded so.

        A caller who set one is told. A config may hold it for other runs.
        """
        defaults = {}
        for setting in self.declared():
            if setting.name not in names:
                continue
            defaults[setting.name] = setting.checked(setting.default)
            if setting.name in self.given and getattr(self, setting.name) != defaults[setting.name]:
                raise UsageError(f"{setting.flag} does not apply, because {because}. Leave it out.")
        assert defaults.keys() == set(names)
        return self.changed(**defaults)

    def recorded(self) -> Record:
        """The settings that can change the result, as JSON holds them."""
        affecting = [setting for setting in self.declared() if setting.declared.affects]
        return {setting.name: setting.recorded(getattr(self, setting.name)) for setting in affecting}

    def named_files(self) -> dict[str, list[Path]]:
        """The files that those settings name."""
        named = {}
        for name in self.recorded():
            value = getattr(self, name)
            items = value if isinstance(value, tuple) else (value,)
            named[name] = [item for item in items if isinstance(item, Path)]
        return {name: paths for name, paths in named.items() if paths}


@settings_class
class Threaded(Settings):
    _: KW_ONLY
    jobs: int | None = running_option(
        None, "Threads to use. Default: the CPUs this job is allowed.", least=1, most=4096, affects=False
    )


@settings_class
class Stage(Threaded):
    _: KW_ONLY
    force: bool = running_option(False, "Do the work even if the output is up to date.", affects=False)


@settings_class
class Seeded(Stage):
    _: KW_ONLY
    seed: int = running_option(0, "The seed of every random choice.", most=MAX_SEED)


@settings_class
class OnDevice(Threaded):
    _: KW_ONLY
    device: Literal["auto", "cpu", "cuda"] = running_option(
        "auto", "Where neural networks run. auto takes a GPU if one works.", affects=False
    )


@settings_class
class RunsModel(OnDevice):
    """The options of any pretrained model."""

    _: KW_ONLY
    revision: str | None = option(None, "The model's branch, tag or commit on Hugging Face.", metavar="NAME")
    layer: int | None = option(
        None, "Use this hidden layer of the model: 0 is its input, and -1 the last.", least=-MAX_LAYERS, most=MAX_LAYERS
    )
    precision: Precision | Literal["int16"] = running_option(
        "auto", "The number format. auto is the fastest that the hardware has."
    )


@settings_class
class OnCluster(Stage):
    _: KW_ONLY
    scheduler: str | None = running_option(
        None, "Spread the work over a Dask cluster: its scheduler's address or file.", affects=False, metavar="ADDRESS"
    )
