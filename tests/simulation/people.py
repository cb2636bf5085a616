"""What comes from outside: commands, edits to DAG files, and damage to rows."""

from datetime import timedelta

from msgspec.structs import replace
from simulation import dags
from simulation.schedulers import stand_in
from simulation.timeline import START, TROUBLE_ENDS

from tradewind.model.assets import Emission
from tradewind.model.events import (
    AddAssetEvent,
    ClearRun,
    CreateRun,
    DagChanged,
    DeletePool,
    FailRun,
    MarkTask,
    SetPaused,
    SetPool,
)
from tradewind.model.records import Pool, RunRecord
from tradewind.model.states import FINISHED_STATES, RunType, TaskState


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
            *(self._change_pool, self._add_asset_event, self._edit),
            *(self._damage_run, self._damage_dag, self._post_nonsense),
        ]
        habits = dice.sample(deeds, 4)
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
        tasks = (task for rows in self._store.tasks.values() for task in rows.values())
        if task := self._some(task for task in tasks if task.state not in FINISHED_STATES):
            state = self._dice.choice([TaskState.SUCCESS, TaskState.FAILED, TaskState.SKIPPED])
            self._send(MarkTask(*task.key, state))

    def _fail_run(self):
        if run := self._some(self._store.unfinished_runs()):
            self._send(FailRun(run.id, "marked_failed"))

    def _pause(self):
        dag_id = self._some_dag()
        self._send(SetPaused(dag_id, True, "ada"))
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

    def _some(self, things):
        things = list(things)
        return self._dice.choice(things) if things else None
