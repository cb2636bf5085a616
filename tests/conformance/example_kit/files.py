"""Finding the example DAG files of an Airflow installation, and laying them out as a project."""

import ast
import re
import shutil

FOLDERS = ("airflow/example_dags", "airflow/providers/standard/example_dags")
# The examples' own helpers. A project keeps such modules in its DAG and plugins folders.
_OWN_PACKAGE = re.compile(r"\bairflow\.example_dags\.(plugins\.)?")
_OWN_PLUGIN = re.compile(r"\bairflow\.example_dags\.plugins\.(\w+)")

# Matched against a file's code, without its comments and docstrings. Too wide is the safe side.
_REASONS_NOT_TO_RUN = {
    "contacts an outside host": re.compile(
        r"\b(requests|httpx|urllib\d?|aiohttp|socket|smtplib|boto3|kubernetes|curl|wget"
        r"|ObjectStoragePath|EmailOperator)\b"
    ),
    "waits for a person": re.compile(r"HITL"),
}
_INSTALLS = re.compile(r"(?i)virtualenv|\bpip\b")
_READS_THE_CLOCK = re.compile(r"BranchDateTimeOperator|DayOfWeek")


def site_packages(venv):
    return next(venv.glob("lib/python*/site-packages"), None)


def lay_out(venv, dags, plugins):
    """Copy the examples into `dags`, and the plugins that they import into `plugins`."""
    plugins.mkdir(parents=True)
    folders = [site_packages(venv) / name for name in FOLDERS]
    left_out = shutil.ignore_patterns("__pycache__", "__init__.py", "plugins")
    for folder in filter(lambda folder: folder.is_dir(), folders):
        shutil.copytree(folder, dags, ignore=left_out, dirs_exist_ok=True)
    for path in dags.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for name in _OWN_PLUGIN.findall(source):
            shutil.copy(folders[0] / "plugins" / f"{name}.py", plugins)
        path.write_text(_OWN_PACKAGE.sub("", source), encoding="utf-8")
    return sorted(dags.glob("*.py"))


def reason_not_to_run(path, may_install):
    code = _code_of(path)
    if not may_install and _INSTALLS.search(code):
        return "installs packages"
    return next((why for why, sign in _REASONS_NOT_TO_RUN.items() if sign.search(code)), None)


def reads_the_clock(path):
    return bool(_READS_THE_CLOCK.search(_code_of(path)))


def _code_of(path):
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)
