import signal
import subprocess
import sys
import zipfile

from support.waiting import wait_for

HEAD = (
    "from datetime import *; from airflow import DAG; from airflow.decorators import task; "
    "from airflow.models import Variable; from airflow.utils.dates import days_ago; "
    "PAST = datetime(2020, 1, 1)\n"
)
HELPERS = """
from airflow.models import DagPickle as Pickle

def harmless():
    return 1

def tidy():
    return _inner()

def _inner():
    return Pickle()

def export():
    from airflow.providers.apache.hive.hooks.hive import HiveCliHook
"""
PLUGIN = """
from airflow.models import BaseOperator
from airflow.plugins_manager import AirflowPlugin
class Ledger(BaseOperator):
    def execute(self, context):
        from airflow.providers.oracle.hooks.oracle import OracleHook
class Bank(AirflowPlugin):
    name, operators = "bank", [Ledger]
"""
FILES = {
    "innocent": """
from airflow.operators.subdag import SubDagOperator
from common.helpers import harmless
try:
    from airflow.providers.slack.hooks.slack import SlackHook
except ImportError:
    SlackHook = None

def never_called():
    SubDagOperator(task_id="x")

def work(one: SubDagOperator = None, tidy=None):
    return isinstance(one, SubDagOperator), harmless(), tidy

@task.virtualenv(requirements=["no-such-library"])
def elsewhere():
    import no_such_library

with DAG("innocent", schedule=None):
    task(work)() >> elsewhere()
Variable.set("written_at_import", "yes")
if __name__ == "__main__":
    never_called()
if Variable.get("uses_subdags", None):
    SubDagOperator(task_id="x")
""",
    "providers": """
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.operators.postgres_operator import PostgresOperator
import common.helpers
with DAG("providers", schedule=None):
    task(common.helpers.export)()
""",
    "in_a_helper": """
from common import tidy
with DAG("in_a_helper", schedule=None):
    task(tidy)()
""",
    "in_a_task": """
@task
def names():
    import no_such_library
    return Variable.keys()
with DAG("in_a_task", schedule=None):
    names()
""",
    "at_the_top": """
from airflow.operators.subdag import SubDagOperator
with DAG("at_the_top", schedule=None):
    SubDagOperator(task_id="inner")
""",
    "library": "\nimport no_such_library\ndag = DAG('library', schedule=None)",
    "swallowed": """
@task
def load():
    try:
        from airflow.providers.mysql.hooks.mysql import MySqlHook
        MySqlHook().run("call load()")
    except Exception as error:
        print(error)
with DAG("swallowed", schedule=None):
    load()
""",
    "by_name": """
from pkgutil import resolve_name
with DAG("by_name", schedule=None):
    task(resolve_name("common.helpers:tidy"))()
""",
    "by_plugin": """
from airflow.operators.bank import Ledger
with DAG("by_plugin", schedule=None):
    Ledger(task_id="post")
""",
    "variable": "\nDAG(Variable.get('name'), schedule=None)",
    "broken": "\n1 / 0",
    "twin": "\ndag = DAG('innocent', schedule=None)",
}


def places(findings):
    return [(each["code"], f"{each['file']}:{each['line']}") for each in findings]


def test_each_file_gets_its_verdict_with_every_cause_at_its_line(airflow_home):
    airflow_home.write("dags/common/__init__.py", "from .helpers import *")
    airflow_home.write("dags/common/helpers.py", HELPERS)
    plugin = airflow_home.path / "plugins/bank.py"
    airflow_home.write(plugin, PLUGIN)
    for name, body in FILES.items():
        airflow_home.write(f"dags/{name}.py", HEAD + body[1:])
    with zipfile.ZipFile(airflow_home.path / "dags/packed.zip", "w") as archive:
        archive.writestr("inner.py", HEAD + FILES["in_a_helper"][1:].replace("in_a_", "packed_"))

    files = airflow_home.check(status=3)["files"]

    assert {name: (f["verdict"], places(f["errors"])) for name, f in files.items()} == {
        "innocent.py": ("runs", []),
        "common/helpers.py": ("runs", []),
        str(plugin): ("runs", []),
        "providers.py": (
            "needs_providers",
            [
                ("needs_providers", "providers.py:2"),
                ("needs_providers", "providers.py:3"),
                ("needs_providers", "common/helpers.py:13"),
            ],
        ),
        "in_a_helper.py": ("unsupported", [("unsupported", "common/helpers.py:10")]),
        "packed.zip": ("unsupported", [("unsupported", "common/helpers.py:10")]),
        "in_a_task.py": (
            "unsupported",
            [("unsupported", "in_a_task.py:5"), ("needs_libraries", "in_a_task.py:4")],
        ),
        "library.py": ("needs_libraries", [("needs_libraries", "library.py:2")]),
        "swallowed.py": ("needs_providers", [("needs_providers", "swallowed.py:5")]),
        "by_name.py": ("unsupported", [("unsupported", "common/helpers.py:10")]),
        "by_plugin.py": ("needs_providers", [("needs_providers", f"{plugin}:5")]),
        "at_the_top.py": ("unsupported", [("unsupported", "at_the_top.py:4")]),
        "variable.py": ("undecided", [("undecided", "variable.py:2")]),
        "broken.py": ("fails", [("fails", "broken.py:2")]),
        "twin.py": ("fails", [("fails", "twin.py:2")]),
    }
    assert files["providers.py"]["providers"] == ["apache-hive", "cncf-kubernetes", "postgres"]
    assert files["innocent.py"]["warnings"] == []

    text = airflow_home.call(airflow_home.path / "dags/providers.py", status=3)
    assert text.endswith("tradewind providers install apache-hive cncf-kubernetes postgres\n")


def test_the_classic_traps_are_warnings_that_fail_only_a_strict_check(airflow_home):
    airflow_home.env["AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"] = "15"
    traps = {
        "moving": "START = days_ago(2)\n"
        "dag = DAG('moving', schedule_interval='@daily', default_args={'start_date': START})",
        "misplaced": "dag = DAG('misplaced', schedule_interval=None,"
        " default_args={'schedule_interval': '@daily'})",
        "behind": "dag = DAG('behind', schedule='@hourly', start_date=PAST)",
        "never": "dag = DAG('never', schedule='0 0 30 2 *', start_date=PAST)",
        "slow": "import time\ntime.sleep(2.5)",
    }
    for name, body in traps.items():
        airflow_home.write(f"dags/{name}.py", HEAD + body)

    files = airflow_home.check("--strict", status=3)["files"]

    assert {file["verdict"] for file in files.values()} == {"runs"}
    assert [each for file in files.values() for each in places(file["warnings"])] == [
        ("long_catchup", "behind.py:2"),
        ("dag", "misplaced.py:2"),
        ("moving_start_date", "moving.py:2"),
        ("dag", "never.py:2"),
        ("slow_import", "slow.py:3"),
    ]
    text = airflow_home.call(airflow_home.path / "dags/never.py", status=0)
    assert "never.py: never (rule set 2)" in text
    assert "matches no date" in text


def test_settings_are_judged_and_no_value_is_printed(airflow_home):
    airflow_home.write("dags/one.py", HEAD + "dag = DAG('one', schedule=None)")
    airflow_home.write(
        "airflow.cfg",
        """
        [core]
        parallelism = 8
        dag_concurrency = 4
        executor = DaskExecutor
        fernet_key = hunter2-key
        enable_xcom_pickling = True
        default_impersonation =
        [scheduler]
        max_tis_per_query = 16
        catchup_by_defalt = False
        [ours]
        token = hunter2-token
        """,
    )

    airflow_home.write("webserver_config.py", "# AUTH_TYPE = AUTH_OID\nAUTH_TYPE = AUTH_LDAP")

    report = airflow_home.check(status=3)

    assert any("its AUTH_LDAP has no effect" in notice for notice in report["notices"])
    assert {each["key"]: each["verdict"] for each in report["settings"]} == {
        "parallelism": "honoured",
        "dag_concurrency": "honoured",
        "executor": "wrong",
        "fernet_key": "wrong",
        "enable_xcom_pickling": "unsupported",
        "default_impersonation": "needless",
        "max_tis_per_query": "needless",
        "catchup_by_defalt": "unsupported",
        "token": "unsupported",
    }
    assert "hunter2" not in str(report)
    assert report["files"]["one.py"]["verdict"] == "runs"


def test_a_folder_without_dags_does_not_pass(airflow_home):
    assert "There is no /nowhere" in airflow_home.call("/nowhere", status=1)
    assert "There are no DAG files" in airflow_home.call(status=1)


def test_a_folder_whose_airflowignore_is_refused_is_not_entered_and_does_not_pass(airflow_home):
    airflow_home.write("dags/one.py", HEAD + "dag = DAG('one', schedule=None)")
    airflow_home.write("dags/team/old.py", HEAD + "open(__file__ + '.ran', 'w')")
    (airflow_home.path / "dags/team/.airflowignore").write_text("old", encoding="utf-16")

    report = airflow_home.check(status=3)

    assert list(report["files"]) == ["one.py"]
    assert "team: its .airflowignore is not UTF-8 text" in report["notices"][0]


def test_a_check_that_is_cancelled_leaves_nothing_behind(airflow_home, tmp_path):
    begun, temporary = tmp_path / "begun", tmp_path / "temporary"
    temporary.mkdir()
    airflow_home.write("dags/a.py", HEAD + f"import time; open('{begun}', 'w'); time.sleep(60)")
    environment = airflow_home.env | {"TMPDIR": str(temporary)}

    with subprocess.Popen([sys.executable, "-m", "tradewind", "check"], env=environment) as check:
        wait_for(begun.exists)
        check.send_signal(signal.SIGTERM)

    assert check.returncode != 0
    assert not list(temporary.glob("tradewind-check-*"))
