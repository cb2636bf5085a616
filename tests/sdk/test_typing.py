import subprocess
import sys
from pathlib import Path

SAMPLE = Path(__file__).with_name("typed_dag.py")


def test_a_dag_file_passes_strict_type_checking():
    # From the project's root, to share the cache of `make lint`.
    command = [sys.executable, "-m", "mypy", "--strict", SAMPLE]
    done = subprocess.run(command, cwd=SAMPLE.parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_same_file_loads(bench):
    loaded = bench.load(SAMPLE.read_bytes())
    assert (loaded.problems, sorted(loaded.dags)) == ([], ["decorated", "typed"])
