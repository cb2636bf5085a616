"""`tradewind users ...`"""

from typing import Annotated

import typer

from tradewind.cli.common import Group, Output, database
from tradewind.cli.output import Format, say, show_as_airflow

app = Group("Say who may use the API.")

Username = Annotated[str, typer.Option("--username", "-u", show_default=False)]
Roles = Annotated[
    list[str],
    typer.Option(
        "--role",
        "-r",
        help="Viewer, User, Op, Admin, or one that a DAG's access_control names. May be repeated.",
        show_default=False,
    ),
]
Password = Annotated[
    str | None,
    typer.Option("--password", "-p", help="- to read it from stdin. By default, it is asked for."),
]
Random = Annotated[bool, typer.Option("--use-random-password", help="Generate one, and print it.")]


@app.command()
def create(
    username: Username,
    role: Roles,
    password: Password = None,
    random: Random = False,
    firstname: Annotated[str, typer.Option("--firstname", "-f")] = "",
    lastname: Annotated[str, typer.Option("--lastname", "-l")] = "",
    email: Annotated[str, typer.Option("--email", "-e")] = "",
) -> None:
    """Create a user."""
    from tradewind.operations import users

    password, full_name = _password(password, random), f"{firstname} {lastname}".strip()
    user = users.create(database(), username, password, role, full_name=full_name, email=email)
    say(f"Created {user.name}, as {', '.join(user.roles)}.")
    if random:
        print(password)


@app.command("list")
def list_users(output: Output = Format.TABLE) -> None:
    """List the users."""
    from tradewind.operations import users

    rows = [
        {
            "username": user.name,
            "roles": user.roles,
            "name": user.full_name,
            "email": user.email,
            "signs_in_by": "single sign-on" if user.subject else "password",
        }
        for user in users.listed(database())
    ]
    show_as_airflow(rows, output)


@app.command()
def delete(username: Username) -> None:
    """Delete a user, with its sign-ins and its API tokens."""
    from tradewind.operations import users

    users.delete(database(), username)
    say(f"Deleted {username}.")


@app.command()
def reset_password(username: Username, password: Password = None, random: Random = False) -> None:
    """Give a user a new password, and end its sign-ins."""
    from tradewind.operations import users

    users.reset_password(database(), username, password := _password(password, random))
    say(f"{username} has a new password.")
    if random:
        print(password)


@app.command()
def add_role(username: Username, role: Roles) -> None:
    """Give a user another role."""
    from tradewind.operations import users

    user = users.change_roles(database(), username, add=role)
    say(f"{user.name} is now {', '.join(user.roles)}.")


@app.command()
def remove_role(username: Username, role: Roles) -> None:
    """Take a role from a user."""
    from tradewind.operations import users

    user = users.change_roles(database(), username, remove=role)
    say(f"{user.name} is now {', '.join(user.roles) or 'without a role'}.")


def _password(given: str | None, is_random: bool) -> str:
    from tradewind.operations import inputs, users

    if is_random and given is not None:
        raise typer.BadParameter("Give --password or --use-random-password, not both.")
    if is_random:
        return users.random_password()
    if given is None:
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return inputs.stdin().rstrip("\r\n") if given == "-" else given
