"""Workers and the triggerer, as the database sees them: claims, and some time later results."""

from datetime import timedelta

from core.sim import name_of
from msgspec.structs import replace
from simulation.dags import emissions_of
from simulation.memory import REFUSED_LABEL

from tradewind.model.events import AttemptEnded
from tradewind.model.records import UNMAPPED
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind, Outcome
from tradewind.store.hints import POLL_INTERVAL

OUTCOMES = {
    AttemptKind.TASK: [Outcome.SUCCESS] * 14
    + [Outcome.FAILED] * 3
    + [Outcome.FAILED_FOR_GOOD, Outcome.SKIPPED, Outcome.RESCHEDULED, Outcome.DEFERRED],
    AttemptKind.TRIGGER: [Outcome.TRIGGERED] * 4 + [Outcome.FAILED],
    AttemptKind.CALLBACK: [Outcome.SUCCESS],
}
NOT_STARTED, KILLED = Report(Outcome.NOT_STARTED), Report.failure("killed")


class Worker:
    def __init__(self, sim, name, kinds):
        self._sim, self._timeline, self._dice = sim, sim.timeline, sim.timeline.dice
        self.name, self._kinds = name, kinds
        self._running = {}
        self._will_poll = False

    def poll_soon(self):
        """Polls that would find nothing are left out, as they would take most of the time."""
        if not self._will_poll and self._has_errands():
            self._will_poll = True
            self._timeline.after(self._dice.uniform(0, POLL_INTERVAL), self._poll)

    def ring(self):
        self._timeline.after(self._dice.uniform(0, 0.05), self._claim)

    def _has_errands(self):
        store = self._sim.store
        return any(
            stopper in (None, self.name) and store.attempts[attempt].kind in self._kinds
            for attempt, stopper in store.errands.items()
        )

    def _poll(self):
        self._will_poll = False
        self._claim()

    def _claim(self):
        if not self._has_errands():
            return
        with self._sim.database.transaction() as (transaction, _):
            most = self._dice.choice([2, 64])
            starts, stops = transaction.claim(self.name, self._kinds, most, self._timeline.now)
        for attempt in starts:
            self._start(self._sim.store.attempts[attempt])
        for attempt in stops:
            self._timeline.after(self._dice.uniform(0, 3), self._exit, attempt, KILLED)
        if self._timeline.strikes("worker loss", self.name):
            self._timeline.after(self._dice.random(), self._die)
        if starts and self._dice.random() < 0.3:  # else the news travels with the next
            self._sim.hint_leader()
        self.poll_soon()

    def _start(self, record):
        if self._timeline.strikes("false start", self.name):
            self._timeline.after(self._dice.random(), self._store, record, NOT_STARTED)
            return
        self._timeline.note(
            self.name, "starts", record.kind, record.run, name_of(record), record.id
        )
        self._sim.promises.check_start(record)
        self._running[record.id] = record
        duration = self._dice.uniform(0, self._dice.choice([0.05, 1, 1, 5]))
        self._timeline.after(duration, self._exit, record.id, None)

    def _exit(self, attempt, report, delay=0):
        if record := self._running.pop(attempt, None):
            self._sim.promises.note_exit(record)
            self._timeline.after(delay, self._store, record, report or self._result(record))

    def _die(self):
        """Its successor finds what it held. A wait begins again, and anything else has failed."""
        for record in list(self._running.values()):
            report = NOT_STARTED if record.kind is AttemptKind.TRIGGER else KILLED
            self._exit(record.id, report, delay=self._dice.uniform(1, 3))

    def _result(self, record):
        dice, outcome = self._dice, self._dice.choice(OUTCOMES[record.kind])
        if outcome is Outcome.RESCHEDULED:
            wake_at = self._timeline.now + timedelta(seconds=dice.uniform(0, 3))
            return Report(outcome, wake_at=wake_at, has_handoff=dice.random() < 0.5)
        if outcome is not Outcome.SUCCESS or record.kind is not AttemptKind.TASK:
            return Report(outcome)
        store = self._sim.store
        spec = store.specs[store.runs[record.run].dag_id]
        below = [task.task_id for task in spec.tasks if record.task_id in task.upstream]
        return Report(
            outcome,
            skips=tuple(task_id for task_id in below if dice.random() < 0.12),
            map_length=dice.randrange(4 if record.map_index == UNMAPPED else 2),
            emissions=emissions_of(spec.dag_id, record),
            callbacks_ran=dice.random() < 0.7,
        )

    def _store(self, record, report):
        sim, now = self._sim, self._timeline.now
        is_news = record.kind is not AttemptKind.CALLBACK
        if is_news and self._timeline.strikes("refused value", self.name):
            report = replace(report, label=REFUSED_LABEL)
            sim.promises.damaged.add(record.run)
        self._timeline.note(self.name, "stores", record.id, report)
        with sim.database.transaction() as (transaction, _):
            transaction.end(record, report, now)
            if is_news and self._timeline.strikes("lost report", self.name):
                transaction.delete([sim.store.inbox[sim.store.last_letter][0]])
                report = KILLED  # which is all that the audit can make of it
            elif is_news and self._timeline.strikes("doubled message", self.name):
                transaction.post([(AttemptEnded(record.id, now, report), record.run)])
        sim.promises.reports[record.id] = report
        sim.hint_leader()
        sim.wake_workers()
