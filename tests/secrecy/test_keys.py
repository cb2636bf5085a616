import pytest
from cryptography.fernet import Fernet

OLD, NEW = (Fernet.generate_key().decode() for _ in range(2))


def test_a_rotation_frees_the_old_key(home):
    home.call("db", "migrate")
    home.configure("core", fernet_key=OLD)
    home.call("variables", "set", "v", "text")
    home.call("connections", "add", "c", "--conn-uri", "ftp://me:hunter2@host")
    home.configure("core", fernet_key=f"{NEW}, {OLD}")

    assert "1 Connections and 1 Variables" in home.call("rotate-fernet-key").stderr

    home.configure("core", fernet_key=NEW)
    assert home.rows("connections", "get", "c")[0]["password"] == "hunter2"
    assert Fernet(NEW).decrypt(bytes(home.sql("SELECT value FROM tw_variable")[0][0])) == b"text"
    assert not (home.path / "fernet.key").exists()


def test_a_generated_key_is_its_owners_and_gets_a_successor(sqlite_home):
    home, file = sqlite_home, sqlite_home.path / "fernet.key"
    home.call("variables", "set", "v", "text")
    first = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600

    home.call("rotate-fernet-key")

    second, kept = file.read_text().split()
    assert (kept, file.stat().st_mode & 0o777) == (first, 0o600)
    file.write_text(second)
    assert home.call("variables", "get", "v").stdout == "text\n"


@pytest.mark.parametrize(
    ("key", "cause"), [("", "has no key"), (NEW, "another key")], ids=["none", "wrong"]
)
def test_a_machine_without_the_key_says_so_and_stores_nothing(sqlite_home, key, cause):
    home = sqlite_home
    home.call("connections", "add", "c", "--conn-type", "ftp")
    (home.path / "fernet.key").unlink()
    home.configure("core", fernet_key=key)

    for command in ("connections get c", "variables set v text", "rotate-fernet-key"):
        assert cause in home.refusal(*command.split())
    assert not (home.path / "fernet.key").exists()
    home.call("connections", "delete", "c")
    home.call("variables", "set", "v", "text")


def test_a_key_that_is_none_is_refused_unquoted(sqlite_home):
    sqlite_home.configure("core", fernet_key="hunter2")
    refusal = sqlite_home.refusal("variables", "set", "v", "text")
    assert "openssl rand" in refusal and "hunter2" not in refusal
