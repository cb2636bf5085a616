"""Run by an engine's own Python: `probe.py ENGINE OUTPUT FILE...` writes what each file defines."""

import json
import sys
from pathlib import Path


def by_airflow(path):
    from airflow.models import DagBag

    sys.path.append(str(path.parent))  # Airflow 3 leaves that to whoever makes the bag
    bag = DagBag(str(path), safe_mode=False)
    errors = [text.strip().splitlines()[-1] for text in bag.import_errors.values()]
    return bag.dags.values(), errors


def by_tradewind(path):
    from tradewind import loader

    loader.prepare_process()
    loaded = loader.load_file(path, path.read_bytes())
    sound = {spec.dag_id for spec in loaded.specs}
    dags = [dag for dag in loaded.dags.values() if dag.dag_id in sound]
    return dags, [problem.message for problem in loaded.problems]


def described(dags, errors):
    graphs = {
        dag.dag_id: {task.task_id: sorted(task.downstream_task_ids) for task in dag.tasks}
        for dag in dags
    }
    return {"dags": graphs, "errors": errors}


if __name__ == "__main__":
    engine, output, *files = sys.argv[1:]
    load = {"airflow": by_airflow, "tradewind": by_tradewind}[engine]
    found = {Path(file).name: described(*load(Path(file))) for file in files}
    Path(output).write_text(json.dumps(found))
