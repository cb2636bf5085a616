from collections import Counter

import typer

from tradewind.cli.root import app


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def test_no_command_gives_a_flag_two_meanings():
    every = list(commands(typer.main.get_command(app)))
    assert len(every) > 60
    for command in every:
        flags = Counter(flag for each in command.params for flag in each.opts)
        assert set(flags.values()) == {1}, command.name
