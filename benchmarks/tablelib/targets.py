"""The kinds of target that a row can have."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Better:
    """At least so many times better than the other side. Once means merely ahead."""

    times: float

    def text(self, unit: str, more_is_better: bool) -> str:
        if self.times == 1:
            return "ahead"
        return f"{self.times:g}\N{MULTIPLICATION SIGN}" if more_is_better else f"1/{self.times:g}"

    def is_met(self, ours: float, advantage: float | None) -> bool | None:
        return None if advantage is None else advantage >= self.times and advantage > 1


@dataclass(frozen=True)
class Same:
    """No worse than the other side, when their ratio is rounded to a tenth."""

    def text(self, unit: str, more_is_better: bool) -> str:
        return "the same"

    def is_met(self, ours: float, advantage: float | None) -> bool | None:
        return None if advantage is None else advantage * 1.05 > 1


@dataclass(frozen=True)
class Under:
    limit: float

    def text(self, unit: str, more_is_better: bool) -> str:
        return f"under {self.limit:,g}{unit}"

    def is_met(self, ours: float, advantage: float | None) -> bool | None:
        return ours < self.limit


@dataclass(frozen=True)
class AtLeast:
    limit: float

    def text(self, unit: str, more_is_better: bool) -> str:
        return f"{self.limit:,g}{unit}"

    def is_met(self, ours: float, advantage: float | None) -> bool | None:
        return ours >= self.limit


Target = Better | Same | Under | AtLeast
