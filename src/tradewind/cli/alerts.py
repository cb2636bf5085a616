"""`tradewind alerts ...`"""

from typing import Annotated

import typer

from tradewind.cli.common import Group, Limit, Output, database
from tradewind.cli.output import Format, printable, say, show
from tradewind.model.alert_states import AlertKind, Channel, DeliveryState

app = Group("See the mails and webhook calls that were sent, and how each went.")


@app.command("list")
def list_alerts(
    dag_id: Annotated[str | None, typer.Option("--dag-id", "-d", help="Only this DAG's.")] = None,
    run_id: Annotated[str | None, typer.Option("--run-id", "-r", help="Only this run's.")] = None,
    kind: Annotated[AlertKind | None, typer.Option(help="Only of this kind.")] = None,
    channel: Annotated[Channel | None, typer.Option(help="Only on this channel.")] = None,
    state: Annotated[DeliveryState | None, typer.Option(help="Only in this state.")] = None,
    limit: Limit = 50,
    output: Output = Format.TABLE,
) -> None:
    """List the alerts, newest first, once for each channel."""
    from tradewind.operations import alerts

    found = alerts.listed(
        database(),
        dag_id=dag_id,
        run_id=run_id,
        kind=kind,
        channel=channel,
        state=state,
        most=limit or None,
    )
    subject = () if output is Format.TABLE else ("kind", "dag_id", "run_id")  # all in the title
    rows = [
        {
            "id": each.id,
            "at": each.alert.at.replace(microsecond=0),
            "alert": alerts.title_of(each),
            "channel": each.channel,
            "state": each.state,
            "tries": each.tries,
            "error": each.error,
        }
        | {name: getattr(each.alert, name) for name in subject}
        for each in found
    ]
    show(rows, output)
    if limit and len(rows) == limit:
        say(f"These are the latest {limit}. For all, give --limit 0.")


@app.command("show")
def show_alert(
    alert_id: Annotated[int, typer.Argument(metavar="ID", help="From `alerts list`.")],
) -> None:
    """Print how an alert went, and what it says."""
    from tradewind.operations import alerts

    found = alerts.get(database(), alert_id)
    facts = {
        "Channel": found.channel,
        "To": found.channel is Channel.EMAIL and ", ".join(found.alert.emails),
        "State": found.state,
        "Tries": found.tries,
        "Next try": found.next_try and f"{found.next_try:%Y-%m-%d %H:%M:%S} UTC",
        "Ended": found.ended_at and f"{found.ended_at:%Y-%m-%d %H:%M:%S} UTC",
        "Message id": found.message,
        "Error": found.error,
    }
    outcome = "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
    text = f"{alerts.title_of(found)}\n{outcome}\n\n{alerts.text_of(found)}"
    print(printable(text, kept="\n\t"))


@app.command()
def retry(
    alert_ids: Annotated[
        list[int] | None, typer.Argument(metavar="[ID]...", help="From `alerts list`.")
    ] = None,
    failed: Annotated[bool, typer.Option("--failed", help="All that have failed.")] = False,
) -> None:
    """Have alerts that were given up sent again."""
    from tradewind.operations import alerts

    if failed == bool(alert_ids):
        raise typer.BadParameter("Give either the ids of alerts or --failed.")
    count = alerts.retry(database(), alert_ids) if alert_ids else alerts.retry_failed(database())
    print(f"Alerts queued for the running services to send: {count}")


@app.command()
def test(
    to: Annotated[list[str] | None, typer.Option(help="An address for the mail.")] = None,
    output: Output = Format.TABLE,
) -> None:
    """Send a trial through each channel. Exits with 1 if one fails, or if none is sent."""
    from tradewind.operations import alerts

    trials = alerts.try_channels(to or ())
    show([each._asdict() | {"state": each.state or "skipped"} for each in trials], output)
    states = {each.channel: each.state for each in trials}
    has_failed = DeliveryState.FAILED in states.values() or (
        to and states[Channel.EMAIL] is not DeliveryState.SENT
    )
    raise typer.Exit(1 if has_failed or DeliveryState.SENT not in states.values() else 0)
