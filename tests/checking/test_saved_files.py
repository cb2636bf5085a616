"""Files as Windows editors save them, and as people type them."""

import pytest

from tradewind.config import settings
from tradewind.loader import finding
from tradewind.operations import configuration, inputs
from tradewind.sdk import secret_files


@pytest.fixture(params=["utf-8", "utf-8-sig"])
def save(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))

    def save(name, text, encoding=request.param):
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
        return tmp_path / name

    return save


def test_settings(save):
    save(
        "airflow.cfg",
        "; Größe\n[Core] \nParallelism: 12  # checked\ndags_are_paused_at_creation = 'False'\n"
        'dags_folder = /srv/données \n\n[smtp]\nsmtp_password = "pa #ss"',
    )
    assert settings.PARALLELISM.get() == 12
    assert configuration.value("core", "parallelism") == "12"
    assert settings.PAUSED_AT_CREATION.get() is False
    assert str(settings.DAGS_FOLDER.get()) == "/srv/données"
    assert configuration.value("smtp", "smtp_password") == '"pa #ss"'
    (doubt,) = configuration.of_quotes_and_comments()
    assert "[smtp] smtp_password" in doubt
    assert "pa #ss" not in doubt


def test_airflowignore(save, tmp_path):
    save(".airflowignore", "entwürfe \n\n# old ones\n.*_old\\.py  # really")
    for name in ("entwürfe.py", "a_old.py", "kept.py"):
        save(name, "")
    assert [path.name for path in finding.walk(tmp_path, [])] == ["kept.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{\n"db": "http://zürich:80"\n}\n\n'),
        ("a.YAML", "# ours\ndb: http://zürich:80 \n"),
        ("a.env", '# ours\n\nexport db = "http://zürich:80"  # checked'),
    ],
)
def test_variables_and_connections(save, name, text):
    assert secret_files.load_variables(save(name, text)) == {"db": "http://zürich:80"}
    assert secret_files.load_connections_dict(save(name, text))["db"].host == "zürich"


def test_json_also_as_powershell_redirects_it(save):
    pools = {"Zürich": {"slots": 4}}
    for encoding in ({}, {"encoding": "utf-16"}):
        path = save("pools.json", '{"Zürich":\n {"slots": 4}}\n', **encoding)
        assert inputs.json_file(path) == secret_files.load_variables(path) == pools
