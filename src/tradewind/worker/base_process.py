"""The base process, and the templates that are forked from it. Run with `python -m`."""

import os
from pathlib import Path

from tradewind import loader
from tradewind.loader import extensions, places, preloading
from tradewind.loader.warming import warm_up
from tradewind.model.secrets import known
from tradewind.processes import fork_safety, kernel, nursery
from tradewind.processes.framing import Channel
from tradewind.processes.inputs import Inputs, InputWatch
from tradewind.processes.memory import own_memory
from tradewind.protocol.runtime import use_runtime
from tradewind.protocol.wire import ChannelRuntime
from tradewind.worker import attempt_process, rehearsal
from tradewind.worker.messages import Import, Imported

_TEMPLATE_OVERHEAD = 2 * 2**20  # its spare, and the page tables of both


def main() -> None:
    orders, scope = nursery.inherited()
    attempt_process.prepare()
    warm_up(rehearsal.in_base)
    channel, order, inputs = preloading.serve(orders, scope, Import, nested=True)

    # From here on, this is a template.
    places.enter(order.folder)
    dags = {} if order.source is None else _import(channel, Path(order.path), order.source, inputs)
    nursery.serve(channel.connection, scope)

    # From here on, this is an attempt, and the channel is its own.
    if order.source is None and attempt_process.needs_new_interpreter():
        nursery.restart(attempt_process.__name__, channel.connection)
    attempt_process.run(channel, dags)


def _import(channel: Channel, path: Path, source: bytes, earlier: Inputs) -> attempt_process.Dags:
    kernel.die_with_parent()
    baseline = fork_safety.Baseline()
    with use_runtime(ChannelRuntime(channel)), InputWatch() as watch:
        extensions.load()
        hazard = baseline.hazard("a plugin or a policy")
        loaded = loader.load_file(path, source)
    unforkable = loaded.import_per_attempt or hazard or baseline.hazard("it")
    if attempt_process.needs_new_interpreter():
        unforkable = "every attempt gets a new interpreter here"
    channel.send(
        Imported(
            tasks={dag_id: frozenset(dag.task_ids) for dag_id, dag in loaded.dags.items()},
            problems=[known.hide(problem.summary()) for problem in loaded.import_problems],
            inputs=watch.inputs.after(earlier),
            unforkable=unforkable,
            memory=own_memory() + _TEMPLATE_OVERHEAD,
        )
    )
    if unforkable or not loaded.dags:
        os._exit(0)
    kernel.die_with_parent(False)  # a nursery outlives its parent just long enough to clear up
    return loaded.dags


if __name__ == "__main__":
    main()
