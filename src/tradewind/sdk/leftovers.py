"""What an attempt has changed for good, so that its process must not run another."""

noted: list[str] = []


def note(what: str) -> None:
    """`what` follows the words "as it"."""
    if what not in noted:
        noted.append(what)
