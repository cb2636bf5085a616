import subprocess
import sys

import pytest

from tradewind.processes.inputs import Inputs, InputWatch, rest_together


def test_what_is_read_or_listed_is_watched_even_if_it_is_missing(tmp_path):
    (tmp_path / "read").write_text("x")

    with InputWatch() as watch:
        (tmp_path / "read").read_text()
        list(tmp_path.iterdir())
        with pytest.raises(FileNotFoundError):
            (tmp_path / "missing").read_text()

    assert set(watch.inputs.files) == {str(tmp_path / name) for name in ("read", "", "missing")}


def test_a_file_that_the_import_writes_is_not_watched(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("1")

    with InputWatch() as watch:
        counter.write_text(counter.read_text() + "1")
        (tmp_path / "log").write_text("imported")

    assert watch.inputs.files == {}
    assert not watch.inputs.is_complete


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_module_edited_during_the_import_lets_it_not_rest(tmp_path, monkeypatch, is_edited):
    (module := tmp_path / "edited.py").write_text("REGION = 'north'")
    monkeypatch.syspath_prepend(tmp_path)

    with InputWatch() as watch:
        __import__("edited")
        if is_edited:
            module.write_text("REGION = 'north-east'")
    del sys.modules["edited"]

    assert (list(watch.inputs.files), watch.inputs.is_complete) == ([str(module)], not is_edited)


def test_an_import_that_asks_a_program_may_depend_on_anything():
    with InputWatch() as watch:
        subprocess.check_output([sys.executable, "-c", "print()"])

    assert not watch.inputs.is_complete


@pytest.mark.parametrize(("library", "is_complete"), [("yaml", True), ("psycopg", False)])
def test_a_native_library_may_have_asked_unless_it_is_known_only_to_compute(library, is_complete):
    program = f"""
from tradewind.processes.inputs import InputWatch
with InputWatch() as watch:
    import {library}
print(watch.inputs.is_complete)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{is_complete}\n"


@pytest.mark.parametrize(
    ("cost", "is_complete", "rest"),
    [(0.01, True, 30), (0.3, True, 300), (9, True, 900), (9, False, 30)],
)
def test_a_dear_import_rests_longer_if_all_its_inputs_are_watched(cost, is_complete, rest):
    assert Inputs(cost=cost, is_complete=is_complete).rest(30) == pytest.approx(rest)


@pytest.mark.parametrize(("count", "rest"), [(3, 3), (300, 300), (3000, 900)])
def test_many_cheap_imports_rest_by_what_they_cost_together(count, rest):
    assert rest_together([Inputs(cost=0.01)] * count, 30) == pytest.approx(rest)
