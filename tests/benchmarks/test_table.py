import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from tablelib import chart, heats, markdown
from tablelib.results import Results
from tablelib.rows import Heat, sections
from tablelib.targets import AtLeast, Better, Same, Under

TABLE = sections()
WIDE = next(row for row in TABLE[0].rows if row.name == "wide")
CIRCUMSTANCES = {"began": "2030-01-01 00:00", "seconds": 60, "machine": "An abacus", "version": "1"}


def add(results, heat, *rates):
    for number, rate in enumerate(rates):
        result = {"ok": rate is not None, "tasks_per_s": rate}
        results.add(heat, number, CIRCUMSTANCES | {"result": result})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.jsonl"


@pytest.mark.parametrize(
    ("target", "ours", "advantage", "is_met"),
    [
        (Better(40), 1, 40, True),
        (Better(40), 1, 39.99, False),
        (Better(40), 1, None, None),
        (Better(1), 1, 1, False),
        (Under(400), 400, None, False),
        (AtLeast(5000), 5000, None, True),
        (Same(), 1, 1 / 1.04, True),
        (Same(), 1, 1 / 1.06, False),
    ],
)
def test_a_target_is_judged_before_its_figure_is_rounded(target, ours, advantage, is_met):
    assert target.is_met(ours, advantage) is is_met


def test_a_row_has_the_median_of_its_runs(path):
    add(Results(path), WIDE.theirs, 5)
    add(Results(path), WIDE.ours, 100, 900, 210)
    text = markdown.render(TABLE, Results(path))
    times = "\N{MULTIPLICATION SIGN}"
    assert (
        f"| `wide:500`: tasks a second | 5 | 210 | 42{times} | 40{times} | met | not run |" in text
    )
    assert "An abacus" in text
    assert "5 → 210" in ElementTree.fromstring(chart.draw(TABLE[0].rows, Results(path))).itertext()


def test_a_failed_run_spoils_its_row_until_it_is_run_again(path):
    add(Results(path), WIDE.theirs, 5)
    add(Results(path), WIDE.ours, None, 900, 900)
    results = Results(path)
    assert [results.has_passed(WIDE.ours, number) for number in range(3)] == [False, True, True]
    assert "| 5 | failed |  |" in markdown.render(TABLE, results)
    add(results, WIDE.ours, 1)
    assert Results(path).read(WIDE).is_met


def test_a_real_race_gives_the_figures_that_its_rows_read():
    runner = heats.Runner(Path(sys.prefix), None, None, limit_s=90, shrink=1)
    result = runner.run(Heat("sqlite", "chain", 3))
    assert result["ok"], result
    rows = [row for row in TABLE[0].rows if row.ours.kind == "chain"]
    assert all(row.figure.read(result) > 0 for row in rows)
