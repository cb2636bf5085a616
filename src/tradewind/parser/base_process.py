"""The process from which each parse is forked. Run with `python -m`."""

import faulthandler
import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tradewind import loader
from tradewind.config import settings
from tradewind.loader import latent, places, preloading
from tradewind.loader.files import LoadedFile
from tradewind.loader.foretelling import foretold, with_answers
from tradewind.loader.warming import warm_up
from tradewind.logs.format import log_to_stderr
from tradewind.model.secrets import known
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.parser.arguments import checksums_of
from tradewind.parser.examining import examine
from tradewind.parser.messages import Enquiry, Parse, Parsed
from tradewind.processes import nursery
from tradewind.processes.inputs import InputWatch
from tradewind.processes.stamps import stamp
from tradewind.protocol.runtime import use_runtime
from tradewind.protocol.wire import ChannelRuntime
from tradewind.sdk import ambient_secrets
from tradewind.sdk.dag import DAG


def main() -> None:
    orders, scope = nursery.inherited()
    nursery.prepare_output()
    log_to_stderr()
    ambient_secrets.learn()
    loader.prepare_process()
    warm_up(_rehearse)
    channel, order, earlier = preloading.serve(orders, scope, Parse)

    # From here on, this is one parse.
    pid = os.getpid()
    places.enter(order.folder)
    if order.timeout:
        # This works whatever the file is stuck in, and shows where that is.
        faulthandler.dump_traceback_later(order.timeout, exit=True, file=2)
    runtime, examined = ChannelRuntime(channel), None
    with use_runtime(runtime), InputWatch() as watch:
        if order.examination:
            loaded, examined = examine(Path(order.path), order.source, order.examination, runtime)
        else:
            loaded = loader.load_file(Path(order.path), order.source)
        specs = _with_runs(loaded, order.enquiry)
    inputs = watch.inputs.after(earlier)
    parsed = Parsed([], list(loaded.problems), inputs, examined, checksums_of(loaded.dags))
    if settings.routing().is_remote:  # workers elsewhere hold their own copies against these
        later = latent.files_of(loaded.dags.values(), [order.path, *inputs.files])
        inputs.files.update({p: stamp(p) for p in later - {order.path, *inputs.files}})
    for spec in specs:
        _add(parsed, replace(spec, warnings=tuple(map(known.hide, spec.warnings))))
    parsed.problems[:] = map(_masked, parsed.problems)
    nursery.flush_output()
    if os.getpid() == pid:  # and not a fork that the file has made
        channel.send(parsed)
    os._exit(0)


def _rehearse(dag: DAG) -> None:
    checksums_of({dag.dag_id: dag})
    loader.describe(DAG(dag.dag_id))  # with no task, as those are asked for their plugins' links


def _with_runs(loaded: LoadedFile, enquiry: Enquiry | None) -> list[DagSpec]:
    if not enquiry:
        return [foretold(spec, loaded.dags[spec.dag_id].timetable) for spec in loaded.specs]
    return [
        with_answers(
            replace(spec, restriction=enquiry.restriction),
            loaded.dags[spec.dag_id].timetable,
            enquiry.last,
            enquiry.most,
            lambda times: bool(enquiry.until and times.interval.start > enquiry.until),
        )
        for spec in loaded.specs
        if spec.dag_id == enquiry.dag_id
    ]


def _masked(problem: ImportProblem) -> ImportProblem:
    message, traceback = known.hide(problem.message), known.hide(problem.traceback)
    return replace(problem, message=message, traceback=traceback)


def _add(parsed: Parsed, spec: DagSpec) -> None:
    """Only what can be stored and read back may reach the scheduler."""
    try:
        parsed.specs.append(msgspec.json.decode(msgspec.json.encode(spec), type=DagSpec))
    except (TypeError, ValueError, OverflowError, msgspec.ValidationError) as error:
        message = f"DAG {spec.dag_id!r} has an argument that cannot be stored: {error}"
        parsed.problems.append(ImportProblem(message, spec.line, dag_id=spec.dag_id))


if __name__ == "__main__":
    main()
