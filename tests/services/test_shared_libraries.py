"""Libraries that many DAG files import are imported once, and no file can tell."""

import pytest
from support.waiting import wait_for

from tradewind.store import dags

FILES = 5
LIBRARY = """
import os
IMPORTER, MODE, VERSION = os.getpid(), os.environ.get("MODE"), {version}
"""
REPORT = """
import os, sys
from probe import note
from tradewind import DAG, task

@task
def report(dag=None):
    library = vars(sys.modules.get("heavy", os))
    note(dag.dag_id, **{name: library.get(name) for name in ("IMPORTER", "MODE", "VERSION")})

with DAG(os.path.basename(__file__)[:-3], description=str(getattr(heavy, "IMPORTER", ""))):
    report()
"""


@pytest.fixture
def home(sqlite_home):
    (sqlite_home.path / "installed").mkdir()
    sqlite_home.env["PYTHONPATH"] = str(sqlite_home.path / "installed")
    for number in range(FILES):
        sqlite_home.write(REPORT, f"d{number}.py", prelude="import heavy\n")
    return sqlite_home


def install(home, source):
    (home.path / "installed" / "heavy.py").write_text(source)


def seen_by(home, dag_id):
    assert home.trigger(dag_id).await_end() == "success"
    return home.notes(dag_id)[-1]


def test_files_share_what_they_all_import_first_until_it_changes(home):
    install(home, LIBRARY.format(version=1))
    prepared = "import os\nos.environ['MODE'] = 'own'\nimport heavy\n"
    home.write(REPORT, "prepared.py", prelude=prepared)
    home.write(REPORT, "without.py", prelude="heavy = None\n")
    home.start()
    wait_for(lambda: home.sql("SELECT count(*) FROM tw_dag")[0][0] == FILES + 2)

    seen = [seen_by(home, f"d{number}") for number in range(FILES)]

    # The first two did not know of the others, and a quarter of an hour may have begun.
    assert len({each["IMPORTER"] for each in seen}) in (3, 4)
    assert len({each["pid"] for each in seen}) == FILES
    with home.database.read() as connection:
        specs = [dags.get(connection, f"d{number}").spec for number in range(FILES)]
    assert len({spec.description for spec in specs}) < FILES
    assert seen_by(home, "prepared")["MODE"] == "own"
    assert seen_by(home, "without")["VERSION"] is None

    install(home, LIBRARY.format(version=22))
    assert seen_by(home, f"d{FILES - 1}")["VERSION"] == 22


def test_a_library_that_cannot_be_forked_is_not_shared_and_the_log_says_why(home):
    thread = (
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    )
    install(home, LIBRARY.format(version=1) + thread)
    standalone = home.start()

    standalone.await_line(
        "Each DAG file imports heavy for itself, as one of them, or a plugin, leaves"
    )
    wait_for(lambda: home.sql("SELECT count(*) FROM tw_dag")[0][0] == FILES)

    seen = seen_by(home, "d4")
    assert seen["IMPORTER"] == seen["pid"]


def descriptions(home):
    with home.database.read() as connection:
        found = (dags.get(connection, f"d{number}") for number in range(FILES))
        return [dag.spec.description for dag in found if dag]


def test_a_new_policy_reaches_the_files_that_share_libraries_and_so_does_its_mending(home):
    install(home, LIBRARY.format(version=1))
    home.configure("dag_processor", min_file_process_interval=1)
    home.start()
    wait_for(lambda: len(descriptions(home)) == FILES)

    home.write("from rules import dag_policy", "airflow_local_settings.py", prelude="")
    wait_for(lambda: len(home.sql("SELECT 1 FROM tw_file WHERE length(problems) > 2")) >= FILES)
    home.write("def dag_policy(dag):\n    dag.description = 'mended'", "rules.py", prelude="")

    wait_for(lambda: descriptions(home) == ["mended"] * FILES)


def test_a_module_of_the_users_that_asks_a_program_is_asked_again_each_interval(home):
    (answer := home.path / "answer").write_text("old")
    asks = f"import subprocess\nIMPORTER = subprocess.getoutput('cat {answer}')"
    install(home, asks)
    home.configure("dag_processor", min_file_process_interval=1)
    home.start()
    wait_for(lambda: descriptions(home) == ["old"] * FILES)

    answer.write_text("new")

    wait_for(lambda: descriptions(home) == ["new"] * FILES)
