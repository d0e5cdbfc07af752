"""How a stage becomes a function of the Python API, with the signature and the help of its settings."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import cast

from mmsem.errors import UsageError, suggest
from mmsem.settings.common import Settings, Threaded
from mmsem.settings.stand_ins import StandIns
from mmsem.settings.values import Setting


def command[**P, S: Settings, R](make_settings: Callable[P, S]) -> Callable[[Callable[[S], R]], Callable[P, R]]:
    """Decorate a function of one settings object, so that it takes that class's arguments and keywords instead."""
    settings_class = cast(type[S], make_settings)

    def decorate(stage: Callable[[S], R]) -> Callable[P, R]:
        @functools.wraps(stage, assigned=("__module__", "__name__", "__qualname__"))
        def function(*arguments: P.args, **keywords: P.kwargs) -> R:
            with StandIns([*arguments, *keywords.values()]) as stand_ins:
                return run(_read_settings(settings_class, arguments, keywords, stand_ins).applicable())

        def run(settings: S) -> R:
            if not isinstance(settings, Threaded):
                return stage(settings)
            from mmsem.runtime import allowance

            allowance.reuse_freed_memory()
            with allowance.limited_to(settings.jobs), allowance.memory_errors():
                return stage(settings)

        parameters = [_parameter(setting) for setting in settings_class.declared()]
        vars(function)["__signature__"] = inspect.signature(stage).replace(parameters=parameters)
        function.__doc__ = _documentation(settings_class, stage)
        return function

    return decorate


def _read_settings[S: Settings](
    settings_class: type[S], arguments: tuple[object, ...], keywords: Mapping[str, object], stand_ins: StandIns
) -> S:
    """A keyword beats the config, which beats the default."""
    declared = {setting.name: setting for setting in settings_class.declared()}
    for name in keywords:
        if name not in declared:
            raise UsageError(f"{settings_class.command} has no option '{name}'. {suggest(name, declared)}")
    positional = [setting for setting in declared.values() if setting.declared.is_argument]
    arguments = (*map(stand_ins.replaced, positional, arguments, strict=False), *arguments[len(positional) :])
    keywords = {name: stand_ins.replaced(declared[name], value) for name, value in keywords.items()}
    make_settings: Callable[..., S] = settings_class
    settings = _configured(make_settings(*arguments, **keywords).changed(given=frozenset(keywords)))
    stand_ins.check_encoding(settings)
    return settings


def _configured[S: Settings](settings: S) -> S:
    if settings.config is None:
        return settings
    from mmsem.settings.config import read_config

    configured = read_config(settings.config).get(settings.command, {})
    return settings.changed(**{name: configured[name] for name in configured if name not in settings.given})


def _parameter(setting: Setting) -> inspect.Parameter:
    is_required = setting.default is dataclasses.MISSING
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD if setting.declared.is_argument else inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else setting.default,
        annotation=setting.given_type,
    )


def _documentation[S: Settings, R](settings_class: type[S], stage: Callable[[S], R]) -> str:
    """The command's description, what the stage says that it returns, and a line for each argument and option."""
    listed = [f"    {setting.name}: {setting.declared.help}" for setting in settings_class.declared()]
    return "\n".join([str(inspect.getdoc(settings_class)), "", str(inspect.getdoc(stage)), "", "Args:", *listed])
