import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import tradewind
from tradewind import compat
from tradewind.compat.table import table


def test_every_name_in_the_table_can_be_imported():
    for path, contents in table().paths.items():
        module = import_module(path)
        assert [name for name in contents.names if not hasattr(module, name)] == []


def test_no_name_has_two_homes():
    homes = {}
    for file in Path(compat.__file__).with_name("paths").glob("*.toml"):
        for module, names in tomllib.loads(file.read_text()).get("homes", {}).items():
            assert [
                name for name in names.split() if homes.setdefault(name, module) != module
            ] == []


@pytest.mark.parametrize("line", Path(__file__).with_name("imports.txt").read_text().splitlines())
def test_what_dag_files_import_is_there(line):
    path, *names = line.split()
    found = {}
    exec(f"from {path} import {', '.join(names)}", found)
    assert found.keys() >= set(names)


def test_loading_a_plain_dag_loads_nothing_that_is_only_borrowed():
    code = (
        "import sys; from tradewind import loader; loader.prepare_process()\n"
        "from airflow import DAG; from airflow.operators.python import PythonOperator\n"
        "print(*sys.modules)"
    )
    assert "compat.borrowed" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_every_public_name_of_ours_is_the_one_that_airflow_sdk_has():
    sdk = import_module("airflow.sdk")
    names = set(tradewind.__all__) - {"BaseTrigger", "TriggerEvent"}
    assert all(getattr(tradewind, name) is getattr(sdk, name) for name in names)


def test_isinstance_holds_across_paths():
    from airflow import DAG as OldDAG
    from airflow.sdk import DAG

    class Own(OldDAG):
        pass

    assert isinstance(DAG("d"), OldDAG)
    assert isinstance(OldDAG("d"), DAG)
    assert not isinstance(DAG("d"), Own)


def test_modules_are_reached_as_attributes():
    import airflow

    assert airflow.__version__ == "3.3.2"
    assert airflow.utils.dates.days_ago(1) < airflow.utils.timezone.utcnow()


def test_an_unknown_name_or_module_raises_import_error():
    with pytest.raises(ImportError):
        from airflow.models import Nonsense  # noqa: F401
    with pytest.raises(ImportError):
        import airflow.nonsense  # noqa: F401


def test_a_missing_variable_is_a_key_error_under_the_old_path(bench):
    from airflow.models import Variable

    with pytest.raises(KeyError):
        Variable.get("absent")


def test_ours_wins_over_an_installed_airflow_whose_providers_are_still_found(tmp_path):
    files = {
        "airflow/__init__.py": "raise SystemExit('the real one was imported')",
        "airflow/providers/standard/__init__.py": "raise SystemExit('the real one was imported')",
        "airflow/providers/acme/cloud/hooks.py": "from airflow.sdk import BaseHook",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    code = (
        "from tradewind import compat; compat.install()\n"
        "from airflow.providers.standard.operators.bash import BashOperator\n"
        "from airflow.providers.acme.cloud.hooks import BaseHook\n"
        "print(BashOperator.__module__, BaseHook.__module__)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split() == ["tradewind.operators.bash", "tradewind.sdk.hooks"]
