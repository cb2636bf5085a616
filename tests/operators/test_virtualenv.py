"""Real environments, which install tiny wheels from a folder or from an index on this machine."""

import base64
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tradewind import DAG, task
from tradewind.operators import EmptyOperator
from tradewind.operators.interpreters.borrowed import is_venv_installed, prepare_virtualenv
from tradewind.operators.interpreters.operators import PythonVirtualenvOperator
from tradewind.operators.interpreters.package_index import PackageIndexHook
from tradewind.operators.interpreters.virtualenvs import Recipe

PASSWORD = "p@ss/word"
METHOD = "AIRFLOW__STANDARD__VENV_INSTALL_METHOD"

# pip takes seconds to put itself into each environment, so most of these tests use uv.
needs_uv = pytest.mark.skipif(
    not (shutil.which("uv") or Path(sys.executable).with_name("uv").exists()), reason="needs uv"
)


def build_wheel(folder, name, version):
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"VERSION = {version!r}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture(autouse=True)
def no_outside_index(bench, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    os.environ.update(
        PIP_CONFIG_FILE=os.devnull,
        PIP_NO_CACHE_DIR="1",
        UV_NO_CONFIG="1",
        UV_NO_CACHE="1",
        UV_PYTHON_DOWNLOADS="never",
        NO_PROXY="127.0.0.1",
        no_proxy="127.0.0.1",
    )


@pytest.fixture
def local(tmp_path):
    """The options that install from a folder alone."""
    for name, version in [("tiny", "1.0"), ("tiny", "2.0"), ("yaml", "0.1")]:
        build_wheel(tmp_path / "wheels", name, version)
    return {"index_urls": [], "pip_install_options": ["--find-links", str(tmp_path / "wheels")]}


class Index(SimpleHTTPRequestHandler):
    def do_GET(self):
        expected = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if self.path.startswith("/private") and self.headers["Authorization"] != expected:
            self.send_error(401)
        else:
            super().do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def index(tmp_path):
    """The address of two indexes: `/open` has `other`, and `/private` has `tiny`."""
    build_wheel(tmp_path / "open" / "other", "other", "1.0")
    build_wheel(tmp_path / "private" / "tiny", "tiny", "3.0")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for conn_id, password in [("private", PASSWORD), ("stale", "old")]:
            connection = {"host": f"{address}/private/", "login": "me", "password": password}
            os.environ[f"AIRFLOW_CONN_{conn_id.upper()}"] = json.dumps(connection)
        yield address
        server.shutdown()


def look():
    import importlib.util
    import sys

    import tiny

    has_ours = importlib.util.find_spec("jinja2") is not None
    return {"version": tiny.VERSION, "prefix": sys.prefix, "has_ours": has_ours}


def building(function=look, dag_options=(), **options):
    options = {"system_site_packages": False} | options
    with DAG("d", params={"version": "1.0"}, **dict(dag_options)) as dag:
        PythonVirtualenvOperator(task_id="t", python_callable=function, **options)
    return dag


@needs_uv
@pytest.mark.parametrize(
    "requirements",
    [["tiny==1.0"], "tiny=={{ params.version }}", "# pinned\ntiny<2", "pins.txt", ["pins.txt"]],
)
def test_requirements_are_installed_for_one_attempt(bench, local, requirements):
    (bench.folder / "pins.txt").write_text("# pinned\ntiny=={{ params.version }}\n")
    dag_options = {"template_searchpath": bench.folder}
    seen = bench.value(building(look, dag_options, requirements=requirements, **local), "t")
    assert (seen["version"], seen["has_ours"]) == ("1.0", False)
    assert not Path(seen["prefix"]).exists()


@needs_uv
def test_the_workers_packages_are_shared_and_requirements_come_first(bench, local):
    def use():
        import yaml
        from airflow.sdk import Variable

        return [yaml.VERSION, Variable.get("bucket")]

    bench.variables["bucket"] = b"lake"
    dag = building(use, requirements=["yaml"], system_site_packages=True, **local)
    assert bench.value(dag, "t") == ["0.1", "lake"]


@needs_uv
def test_requirements_can_come_from_another_task(bench, local):
    with DAG("d") as dag:
        pins = task(lambda: None, task_id="pins")()
        task.virtualenv(look, requirements=pins, **local)()
    bench.push("pins", ["tiny==1.0"])
    assert dag.get_task("look").upstream_task_ids == {"pins"}
    assert bench.value(dag, "look")["version"] == "1.0"


@needs_uv
def test_a_branch_can_use_its_requirements(bench, local):
    with DAG("d") as dag:

        @task.branch_virtualenv(requirements=["tiny"], **local)
        def choose():
            import tiny

            return f"v{tiny.VERSION}"

        choose() >> [EmptyOperator(task_id="v1.0"), EmptyOperator(task_id="v2.0")]
    assert bench.run(dag, "choose").skips == ("v1.0",)


@pytest.mark.parametrize(
    ("rules", "installer"), [(2, "pip"), pytest.param(3, "uv", marks=needs_uv)]
)
def test_each_installer_uses_the_indexes_and_logs_no_password(
    bench, index, caplog, rules, installer
):
    def use():
        from importlib.metadata import distribution

        found = map(distribution, ["other", "tiny"])
        return [[package.version, package.read_text("INSTALLER").strip()] for package in found]

    caplog.set_level("INFO")
    dag = building(
        use,
        {"airflow_rules": rules},
        requirements=["other", "tiny"],
        index_urls=f"{index}/open",
        index_urls_from_connection_ids="private",
    )
    assert bench.value(dag, "t") == [["1.0", installer], ["3.0", installer]]
    assert "tiny" in caplog.text
    assert "p%40ss" not in caplog.text
    assert PASSWORD not in caplog.text


@needs_uv
def test_an_isolated_environment_is_asked_to_install_the_serializer(bench, local, caplog):
    pytest.importorskip("dill")
    caplog.set_level("INFO")
    error = bench.run(building(requirements=["tiny"], use_dill=True, **local), "t").error
    assert "Installing the requirements failed" in error  # the folder has no such wheel
    assert "dill was not found" in caplog.text


def test_the_hook_gives_a_url_and_tests_it(index):
    url = PackageIndexHook("private").get_connection_url()
    assert url == index.replace("//", "//me:p%40ss%2Fword@") + "/private/"
    assert PackageIndexHook("private").test_connection()[0] is True
    works, why = PackageIndexHook("stale").test_connection()
    assert (works, "401" in why, "old" in why) == (False, True, False)


@needs_uv
def test_a_cached_environment_lasts_until_its_recipe_or_the_key_changes(bench, local, tmp_path):
    def prefix(requirement):
        dag = building(requirements=[requirement], venv_cache_path=tmp_path / "cache", **local)
        return bench.value(dag, "t")["prefix"]

    first = prefix("tiny==1.0")
    (mark := Path(first, "mark")).touch()
    assert prefix("tiny==1.0") == first
    assert mark.exists()
    others = {prefix("tiny==2.0")}
    for name in ("PythonVirtualenvOperator.cache_key", "python_virtualenv_operator_cache_key"):
        bench.variables[name] = b"again"
        others.add(prefix("tiny==1.0"))
    assert len(others - {first}) == 3


@needs_uv
def test_a_failed_build_is_not_cached(bench, local, tmp_path):
    dag = building(requirements=["tiny==9.0"], venv_cache_path=tmp_path / "cache", **local)
    assert "Installing the requirements failed" in bench.run(dag, "t").error
    build_wheel(tmp_path / "wheels", "tiny", "9.0")
    assert bench.value(dag, "t")["version"] == "9.0"


@needs_uv
def test_tasks_that_ask_at_once_share_one_build(tmp_path, caplog):
    caplog.set_level("INFO")
    recipe = Recipe(python=sys.executable, system_site_packages=False)
    with ThreadPoolExecutor(3) as pool:
        (python,) = set(pool.map(lambda _: recipe.cached(tmp_path / "cache", []), range(3)))
    assert Path(python).exists()
    assert caplog.text.count("Creating virtual environment") == 1


@needs_uv
def test_the_workers_own_version_needs_nothing_on_the_path(bench):
    def version():
        import sys

        return sys.version

    ours = "{}.{}".format(*sys.version_info)
    assert bench.value(building(version, python_version=ours), "t") == sys.version


@pytest.mark.parametrize(
    ("method", "said"),
    [
        ("pip", "python3.99 is not on the worker's PATH"),
        pytest.param("uv", "Creating an environment of python3.99 failed", marks=needs_uv),
        ("conda", "must be auto, pip or uv"),
    ],
)
def test_an_environment_that_cannot_be_made_says_why(bench, method, said):
    os.environ[METHOD] = method
    assert said in bench.run(building(python_version="3.99"), "t").error


@pytest.mark.parametrize("version", ["2.7", 3.10, "latest"])
def test_a_version_that_cannot_work_is_refused_at_import(version):
    with pytest.raises(ValueError, match=r"must be 3\.6 or newer"):
        building(python_version=version)


@needs_uv
def test_prepare_virtualenv_builds_from_a_file(local, tmp_path):
    (listing := tmp_path / "my pins.txt").write_text("tiny==1.0")
    python = prepare_virtualenv(
        str(tmp_path / "env"), sys.executable, False, requirements_file_path=str(listing), **local
    )
    assert is_venv_installed()
    assert subprocess.check_output([python, "-c", "import tiny; print(tiny.VERSION)"]) == b"1.0\n"
