import textwrap

import pytest


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


@pytest.fixture
def put(home):
    """Writes a file in the home, all at once."""

    def write(name, text):
        (path := home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / "draft").write_text(textwrap.dedent(text).lstrip("\n"))
        return (home.path / "draft").rename(path)

    return write


@pytest.fixture
def import_errors(home):
    def by_file_name():
        found = {}
        for row in home.rows("dags", "list-import-errors"):
            name = row["filepath"].rpartition("/")[2]
            found[name] = found.get(name, "") + row["error"]
        return found

    return by_file_name
