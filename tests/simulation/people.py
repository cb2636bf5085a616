"""What comes from outside: commands, edits to DAG files, and damage to rows."""

from datetime import timedelta

from core.specs import backfill, marking
from msgspec.structs import replace
from simulation import dags
from simulation.schedulers import stand_in
from simulation.timeline import START, TROUBLE_ENDS

from tradewind.model.assets import Emission
from tradewind.model.backfills import BackfillState, Reprocess
from tradewind.model.events import (
    AddAssetEvent,
    ClearRun,
    CreateRun,
    DagChanged,
    DeletePool,
    FailRun,
    ForceTask,
    SetBackfill,
    SetPaused,
    SetPool,
)
from tradewind.model.records import Pool, RunRecord
from tradewind.model.selection import Only, Selection
from tradewind.model.states import RunType, TaskState


class People:
    def __init__(self, sim):
        self._sim, self._timeline, self._dice = sim, sim.timeline, sim.timeline.dice
        self._store, self._commands = sim.store, sim.promises.commands

    def plan(self):
        dice = self._dice
        for spec in dags.random_dags(dice):
            self._parse(spec)
        self._send(SetPool(Pool("narrow", 2)))
        self._timeline.after(dice.uniform(0, 3), self._trigger)
        deeds = [
            *(self._trigger, self._clear, self._clear, self._mark, self._fail_run, self._pause),
            *(self._clear_some, self._force, self._backfill, self._backfill),
            *(self._change_pool, self._add_asset_event, self._edit),
            *(self._damage_run, self._damage_dag, self._post_nonsense),
        ]
        habits = dice.sample(deeds, 5)
        for _ in range(dice.randrange(9)):
            self._timeline.after(dice.triangular(0, TROUBLE_ENDS, 3), dice.choice(habits))

    # Commands

    def _send(self, command):
        key = f"key{len(self._commands)}"
        command = self._commands[key] = replace(command, key=key)
        self._post(command)
        self._timeline.after(0.1, self._await_reply, command, is_poll=True)

    def _post(self, command):
        self._timeline.note("person", "sends", command)
        with self._sim.database.transaction() as (transaction, _):
            transaction.post([(command, None)])
        self._sim.hint_leader()
        if self._timeline.strikes("doubled message", "person"):
            self._timeline.after(self._dice.uniform(0, 3), self._post, command)

    def _await_reply(self, command):
        if command.key not in self._store.replies:
            if not self._sim.database.holder():
                stand_in(self._sim)
            self._timeline.after(0.3, self._await_reply, command, is_poll=True)

    def _trigger(self):
        dice, number = self._dice, self._dice.randrange(-7, 3)
        # Some clash with each other, and some with a scheduled run.
        date = START + number * dags.PERIOD / 2 if number >= -5 else None
        run = RunRecord(
            dag_id=self._some_dag(),
            run_id=f"manual_{number}",
            run_type=RunType.MANUAL,
            logical_date=date,
            run_after=self._timeline.now + timedelta(seconds=dice.choice([0, 0, 3])),
        )
        self._send(CreateRun(run))

    def _clear(self):
        if run := self._some(self._store.runs.values()):
            self._send(ClearRun(run.dag_id, run.run_id))

    def _mark(self):
        if task := self._some_task():
            state = self._dice.choice([TaskState.SUCCESS, TaskState.FAILED, TaskState.SKIPPED])
            self._send(marking(self._store.runs[task.run], *task.key[1:], state))

    def _clear_some(self):
        if run := self._some(self._store.runs.values()):
            which = Selection(self._some_task_ids(run.dag_id), self._some([None, None, *Only]))
            self._send(ClearRun(run.dag_id, run.run_id, which))

    def _force(self):
        if task := self._some_task():
            run = self._store.runs[task.run]
            self._send(ForceTask(run.dag_id, run.run_id, *task.key[1:]))

    def _backfill(self):
        dice, dag_id = self._dice, self._some_dag()
        first = dice.randrange(-5, 0)
        dates = [START + n * dags.PERIOD for n in range(first, min(first + 3, 0))]
        wanted = backfill(
            dag_id,
            dates[:: dice.choice([1, 1, -1])],
            self._timeline.now,
            max_active_runs=dice.randint(1, 2),
            reprocess=self._some(Reprocess),
            scope=self._some_task_ids(dag_id) if dice.random() < 0.3 else (),
            marks_success=dice.random() < 0.15,
        )
        with self._sim.database.transaction() as (transaction, _):
            number = transaction.add_backfill(*wanted)
        self._send(start := SetBackfill(dag_id, number, BackfillState.RUNNING))
        if halt := self._some([None, None, BackfillState.PAUSED, BackfillState.CANCELLED]):
            self._timeline.after(dice.uniform(0, 3), self._send, replace(start, state=halt))
            self._mostly_undo(self._send, start)

    def _fail_run(self):
        if run := self._some(self._store.unfinished_runs()):
            self._send(FailRun(run.dag_id, run.run_id))

    def _pause(self):
        dag_id = self._some_dag()
        self._send(SetPaused(dag_id, True, "ada", drains=self._dice.random() < 0.3))
        self._mostly_undo(self._send, SetPaused(dag_id, False, "ada"))

    def _change_pool(self):
        pool = Pool("narrow", self._dice.randint(-1, 3), "", self._dice.random() < 0.5)
        self._send(self._dice.choice([SetPool(pool), SetPool(pool), DeletePool("narrow")]))
        self._mostly_undo(self._send, SetPool(replace(pool, slots=2)))

    def _add_asset_event(self):
        asset = self._some(dags.ASSETS.values())
        self._send(AddAssetEvent(Emission(asset, extra=f'"key{len(self._commands)}"')))

    # The parser

    def _edit(self):
        self._parse(dags.next_version(self._dice, self._store.specs[self._some_dag()]))

    def _parse(self, spec):
        self._timeline.note("parser", "stores", spec)
        with self._sim.database.transaction() as (transaction, _):
            transaction.put_dag(spec)
        self._sim.hint_leader()

    # Damage

    def _damage_run(self):
        if run := self._some(self._store.unfinished_runs()):
            self._damage(run.id)
            self._mostly_undo(self._mend, run.id)

    def _damage_dag(self):
        dag_id = self._some_dag()
        self._damage(dag_id)
        self._timeline.after(self._dice.uniform(0, 6), self._mend, dag_id)

    def _damage(self, row):
        self._timeline.note("database", "FAULT: cannot read", row)
        self._store.unreadable.add(row)
        self._sim.promises.damaged.add(row)

    def _mend(self, row):
        self._timeline.note("database", "can read again", row)
        self._store.unreadable.discard(row)
        if row in self._store.specs:
            with self._sim.database.transaction() as (transaction, _):
                transaction.post([(DagChanged(row), None)])

    def _post_nonsense(self):
        run = self._some([None, None, *self._store.runs])
        self._timeline.note("inbox", "FAULT: nonsense about run", run)
        self._sim.promises.damaged.add(run)
        with self._sim.database.transaction() as (transaction, _):
            transaction.post_bytes(b"nonsense", run)

    def _mostly_undo(self, action, argument):
        if self._dice.random() < 0.85:
            self._timeline.after(self._dice.uniform(0, 6), action, argument)

    def _some_dag(self):
        return self._some(self._store.specs)

    def _some_task(self):
        return self._some(task for rows in self._store.tasks.values() for task in rows.values())

    def _some_task_ids(self, dag_id):
        names = [task.task_id for task in self._store.specs[dag_id].tasks]
        return tuple(self._dice.sample(names, self._dice.randint(1, len(names))))

    def _some(self, things):
        things = list(things)
        return self._dice.choice(things) if things else None
