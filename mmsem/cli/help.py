"""The layout of the help: the commands by job, and a command's options by subject."""

from collections import defaultdict

import click

from mmsem.settings.commands import COMMANDS_BY_JOB
from mmsem.settings.common import Settings
from mmsem.settings.options import MAIN_GROUP, READING_GROUP, RUNNING_GROUP

_PRINTING_GROUP = "Printing"
_GROUP_OF_UNDECLARED = {"as_json": _PRINTING_GROUP, "layout": _PRINTING_GROUP, "list_changes": _PRINTING_GROUP}
_LAST_GROUPS = [_PRINTING_GROUP, READING_GROUP, RUNNING_GROUP]


def write_commands(formatter: click.HelpFormatter) -> None:
    for job, commands in COMMANDS_BY_JOB.items():
        with formatter.section(job):
            formatter.write_dl([(settings.command, settings.summary()) for settings in commands])


def write_parameters(
    settings: type[Settings], parameters: list[click.Parameter], context: click.Context, formatter: click.HelpFormatter
) -> None:
    declarations = {setting.name: setting.declared for setting in settings.declared()}
    groups: dict[str, list[tuple[str, str]]] = defaultdict(list, {"Arguments": [], MAIN_GROUP: []})
    for parameter in parameters:
        name = str(parameter.name)
        if isinstance(parameter, click.Argument):
            groups["Arguments"].append((str(declarations[name].metavar), declarations[name].help))
            continue
        group = declarations[name].group if name in declarations else _GROUP_OF_UNDECLARED.get(name, RUNNING_GROUP)
        record = parameter.get_help_record(context)
        assert record
        groups[group].append(record)
    own_groups = [group for group in groups if group not in _LAST_GROUPS]
    for group in own_groups + _LAST_GROUPS:
        if groups[group]:
            with formatter.section(group):
                formatter.write_dl(groups[group])
