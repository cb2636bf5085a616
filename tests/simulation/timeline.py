"""Simulated time, the dice, and the history of one seed."""

import itertools
import random
from datetime import timedelta
from heapq import heappop, heappush

from core.specs import april

START = april(10, 12)
TROUBLE_ENDS = 25.0

# How often each fault strikes, where it has the chance to.
RATES = {
    "crash": 0.01,
    "freeze": 0.01,
    "clean stop": 0.015,
    "database error": 0.03,
    "lost hint": 0.4,
    "late message": 0.2,
    "doubled message": 0.15,
    "lost report": 0.04,
    "refused value": 0.03,
    "false start": 0.08,
    "worker loss": 0.05,
}


class Broken(BaseException):
    """A promise is. Not an `Exception`, which the scheduler would catch and set aside."""


class Timeline:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.seconds, self.now = 0.0, START
        self.history = []
        self.pending = 0  # actions, not counting polls
        # Each seed has only some of the faults, or the frequent ones would mask the others.
        self._rates = {fault: rate for fault, rate in RATES.items() if self.dice.random() < 0.5}
        self._agenda, self._order = [], itertools.count()

    def note(self, who, what, *details):
        """`details` must never change: they are formatted only if the history is asked for."""
        self.history.append((self.seconds, who, what, details))

    def story(self):
        lines = (
            " ".join([f"{at:8.3f} {who:<12} {what}", *map(str, details)])
            for at, who, what, details in self.history
        )
        return "\n".join(lines)

    def strikes(self, fault, who):
        rate = self._rates.get(fault)
        if not rate or self.seconds >= TROUBLE_ENDS or self.dice.random() >= rate:
            return False
        self.note(who, "FAULT:", fault)
        return True

    def after(self, delay, action, *arguments, is_poll=False):
        self.pending += not is_poll
        at = self.seconds + max(delay, 0.001)
        heappush(self._agenda, (at, next(self._order), is_poll, action, arguments))

    def run_for(self, seconds):
        """An action may call this too. Its own process is then frozen while the others go on."""
        end = self.seconds + seconds
        while self._agenda and self._agenda[0][0] <= end:
            at, _, is_poll, action, arguments = heappop(self._agenda)
            self._move_to(at)
            action(*arguments)
            self.pending -= not is_poll
        self._move_to(end)

    def _move_to(self, seconds):
        if seconds > self.seconds:
            self.seconds, self.now = seconds, START + timedelta(seconds=seconds)
