import zipfile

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
    "variable": "\nDAG(Variable.get('name'), schedule=None)",
    "broken": "\n1 / 0",
    "twin": "\ndag = DAG('innocent', schedule=None)",
}


def places(findings):
    return [(each["code"], f"{each['file']}:{each['line']}") for each in findings]


def test_each_file_gets_its_verdict_with_every_cause_at_its_line(airflow_home):
    airflow_home.write("dags/common/__init__.py", "from .helpers import *")
    airflow_home.write("dags/common/helpers.py", HELPERS)
    airflow_home.write("plugins/macros.py", "from airflow.plugins_manager import AirflowPlugin")
    for name, body in FILES.items():
        airflow_home.write(f"dags/{name}.py", HEAD + body[1:])
    with zipfile.ZipFile(airflow_home.path / "dags/packed.zip", "w") as archive:
        archive.writestr("inner.py", HEAD + FILES["in_a_helper"][1:].replace("in_a_", "packed_"))

    files = airflow_home.check(status=3)["files"]

    assert {name: (f["verdict"], places(f["errors"])) for name, f in files.items()} == {
        "innocent.py": ("runs", []),
        "common/helpers.py": ("runs", []),
        f"{airflow_home.path}/plugins/macros.py": ("runs", []),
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
        "in_a_task.py": ("unsupported", [("unsupported", "in_a_task.py:5")]),
        "at_the_top.py": ("unsupported", [("unsupported", "at_the_top.py:4")]),
        "variable.py": ("undecided", [("undecided", "variable.py:2")]),
        "broken.py": ("fails", [("fails", "broken.py:2")]),
        "twin.py": ("fails", [("fails", "twin.py:2")]),
    }
    assert files["providers.py"]["providers"] == ["apache-hive", "cncf-kubernetes", "postgres"]
    assert files["innocent.py"]["warnings"] == []
    assert places(files["in_a_task.py"]["warnings"]) == [("missing_library", "in_a_task.py:4")]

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
        ("moving_start_date", "moving.py:3"),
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

    report = airflow_home.check(status=3)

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
