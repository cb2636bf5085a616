"""`tradewind tokens ...`"""

from typing import Annotated

import typer

from tradewind.cli.common import Group, Output, database
from tradewind.cli.output import Format, say, show
from tradewind.cli.users import Username

app = Group("Give jobs their own keys to the API.")


@app.command("create")
def create_token(
    username: Username,
    label: Annotated[str, typer.Option(help="What it is for.", show_default=False)],
    days: Annotated[int, typer.Option(help="How long it lasts.")] = 90,
) -> None:
    """Print a new API token, which acts as the user. It cannot be shown again."""
    from tradewind.operations import tokens

    token, secret = tokens.create(database(), username, label, days)
    say(f"Token {token.id} lasts until {token.expires_at:%F %R} UTC.")
    print(secret)


@app.command("list")
def list_tokens(
    username: Annotated[str | None, typer.Option("--username", "-u", help="Only its own.")] = None,
    output: Output = Format.TABLE,
) -> None:
    """List the API tokens."""
    from msgspec.structs import asdict

    from tradewind.operations import tokens

    show([asdict(token) for token in tokens.listed(database(), username)], output)


@app.command()
def revoke(token_id: Annotated[str, typer.Argument(help="From `tokens list`.")]) -> None:
    """End an API token at once."""
    from tradewind.operations import tokens

    tokens.revoke(db := database(), token := tokens.find(db, token_id))
    say(f"Revoked {token.id} ({token.label}), of {token.owner}.")
