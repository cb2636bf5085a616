import json

import pytest

from tradewind import Connection
from tradewind.cli.spellings import translate
from tradewind.sdk.secret_files import BadFile, load_connections_dict, load_variables
from tradewind.sdk.written_connections import connection_from

FIELDS = {
    "conn_type": "postgres",
    "host": "db",
    "login": "me",
    "password": "p@ss #é'\"",
    "schema": "s",
    "port": 5432,
    "extra": '{"ssl": {"verify": true}}',
}


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


@pytest.mark.parametrize(
    "export", ["a.json", "a.yaml", "a.env", "a.env --serialization-format json"]
)
def test_a_connection_comes_back_from_its_export(home, export):
    name, *flags = export.split()
    home.call("connections", "add", "c", "--conn-json", json.dumps(FIELDS))
    home.call("connections", "export", file := home.path / name, *flags)
    home.call("connections", "delete", "c")
    home.call("connections", "import", file)

    exported = json.loads(home.call("connections", "export", "-").stdout)
    assert exported == {"c": FIELDS | {"description": None}}
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["a.yaml", "a.env"])
def test_variables_come_back_from_their_export(home, name):
    given = {"a": "1.10", "b": ' "two"\nlines #\\n ', "c": {"n": [1.5, None]}, "d": "", "e": True}
    given |= {"f": "/é", "g": "#1", "h": "'q'"}
    (home.path / "given.json").write_text(json.dumps(given))
    home.call("variables", "import", home.path / "given.json")
    home.call("variables", "export", home.path / name)
    home.sql("DELETE FROM tw_variable")
    home.call("variables", "import", home.path / name)

    assert json.loads(home.call("variables", "export", "-").stdout) == given


def test_changes_are_audited_and_listed_without_values(home):
    flags = "--conn-type", "ftp", "--conn-password", "hunter2"
    home.call("connections", "add", "sftp", *flags)
    assert "exists" in home.refusal("connections", "add", "sftp", *flags)
    (file := home.path / "more.env").write_text("sftp=ftp://other\nweb=http://host")
    assert "need --overwrite" in home.call("connections", "import", file).stderr

    assert home.rows("connections", "list")[0] == {"conn_id": "sftp", "conn_type": "ftp"}
    assert "hunter2" in home.call("connections", "list", "--show-values").stdout
    assert "hunter2" not in home.call("connections", "list", "--hide-sensitive").stdout
    assert "Did you mean 'sftp'?" in home.refusal("connections", "delete", "sftpp")
    home.call("connections", "delete", "sftp")
    assert [(row["action"], row["details"]) for row in home.rows("audit", "list")] == [
        ("delete_connection", "sftp"), ("set_connection", "web"), ("set_connection", "sftp")
    ]  # fmt: skip


def test_a_variable_with_a_field_named_value_is_exported_as_text(home):
    home.call("variables", "set", "v", text := json.dumps({"value": 1, "unit": "kg"}, indent=2))
    assert json.loads(home.call("variables", "export", "-").stdout) == {"v": text}
    hidden = home.rows("variables", "list", "--show-values", "--hide-sensitive")
    assert hidden == [{"key": "v", "val": "***"}]


@pytest.mark.parametrize(
    ("host", "uri"),
    [
        ("mongodb+srv://cluster", "db://mongodb+srv://me:pw@cluster"),
        ("jdbc:postgresql://h:5432/x", "db://jdbc:postgresql://me:pw@h%3A5432%2Fx"),
        ("k8s://https://kube", "DB://k8s://me:pw@https%3A%2F%2Fkube"),
    ],
)
def test_a_host_keeps_its_protocol_in_a_uri(host, uri):
    """The hosts are written as Airflow exports them."""
    expected = Connection("c", "db", host=host, login="me", password="pw", schema="")
    assert connection_from(uri, "c") == expected
    assert connection_from(expected.get_uri(), "c") == expected


def test_a_protocol_that_repeats_the_type_is_encoded_as_airflow_demands():
    uri = Connection("c", "spark", host="spark://m", port=7).get_uri()
    assert uri == "spark://spark%3A%2F%2Fm:7"
    assert connection_from(uri, "c").host == "spark://m"


def test_a_missing_default_names_the_command_that_creates_it(home):
    home.call("connections", "add", "aws_default", "--conn-type", "AWS", "--conn-login", "mine")
    assert "create-default-connections" in home.refusal("connections", "test", "spark_default")

    home.call("connections", "create-default-connections")

    stored = json.loads(home.call("connections", "export", "-").stdout)
    assert stored["spark_default"]["host"] == "yarn"
    assert (stored["aws_default"]["conn_type"], stored["aws_default"]["login"]) == ("aws", "mine")


def test_the_flags_of_airflow_1_choose_the_command():
    words = translate(["connections", "-a", "--conn_id", "c", "--conn_uri=ftp://a_b"])
    assert words == ["connections", "add", "--conn-uri=ftp://a_b", "--", "c"]
    assert translate(["connections", "--list"]) == ["connections", "list"]


def test_yaml_changes_no_value(tmp_path):
    (file := tmp_path / "a.yml").write_text("pin: 0123\nland: NO\nv: 1.10\nd: {at: 12:30, ok: yes}")
    expected = {"pin": "0123", "land": "NO", "v": "1.10", "d": {"at": "12:30", "ok": True}}
    assert load_variables(file) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.env", "a=ftp://me:hunter2/x@host", "percent-encode"),
        ("a.env", "a=ftp://me:12#hunter2@host", "percent-encode"),
        ("a.env", "a=ftp://h\n\nhunter2 x", "line 3"),
        ("a.env", "a=ftp://h\na=ftp://h", "'a' twice"),
        ("a.yaml", "a:\n  password: 'hunter2", "not valid YAML at line 2"),
        ("a.yaml", "a: {conn_type: ftp, pasword: hunter2}", "Did you mean 'password'"),
        ("a.yaml", "a: {conn_type: ftp, port: hunter2}", "must have a port"),
        ("a.yaml", "a: &a [*a]", "nested too deeply"),
        ("a.json", '{"a": {"password": "hunter2"}}', "has no conn_type"),
        ("a.json", '{"a": {"conn_type": "ftp", "extra": "hunter2"}}', "JSON object as its extra"),
    ],
)
def test_a_slip_in_a_file_is_named_and_not_quoted(tmp_path, name, text, cause):
    (file := tmp_path / name).write_text(text)
    with pytest.raises(BadFile, match=cause) as raised:
        load_connections_dict(file)
    assert "hunter2" not in str(raised.value)
