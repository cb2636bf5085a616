"""`tradewind profile`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import Output, database
from tradewind.cli.output import Format, say, show, show_whole

if TYPE_CHECKING:
    from tradewind.operations.profile import Profile


def profile(
    seconds: Annotated[int, typer.Option("--seconds", "-s", min=1, help="For how long.")] = 10,
    output: Output = Format.TABLE,
) -> None:
    """Sample the leading scheduler, and show where its time and its tasks' time goes."""
    from tradewind.operations.profile import sample

    opened = database()
    say(f"Sampling for about {seconds} s.")
    found = sample(opened, seconds)
    if output.is_structured:
        show_whole(found, output)
    else:
        _print(found, output)


def _print(found: "Profile", output: Format) -> None:
    print(
        f"In {found.seconds:.1f} s, the scheduler on {found.host} (pid {found.pid}) read "
        f"{found.messages:,} messages in {found.batches:,} batches.\n"
        f"It was in a batch for {sum(each.share for each in found.steps):.1%} of the time, and "
        f"used {found.cpu_seconds / found.seconds:.1%} of a core.\n"
    )
    steps = [
        {
            "step": each.step,
            "time": _in_words(each.seconds),
            "share": f"{each.share:.1%}",
            "per_batch": _in_words(each.seconds_per_batch),
        }
        for each in found.steps
    ]
    show(steps, output)
    print()
    phases = [
        {"phase": each.phase, "attempts": each.attempts, "mean": _in_words(each.mean_seconds)}
        for each in found.phases
        if each.attempts
    ]
    if phases:
        show(phases, output)
    else:
        print("No attempt began or ended. To see why a task waits, run: tradewind why DAG_ID")


def _in_words(seconds: float) -> str:
    return f"{seconds * 1000:.2f} ms" if seconds < 1 else f"{seconds:,.2f} s"
