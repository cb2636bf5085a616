"""Hiding what looks like a secret in a command, and in output that repeats it."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from tradewind.model.secrets import MASK, known
from tradewind.sdk.masking import mask_exactly

_NAME = r"(?:secret|passw(?:or)?d|pwd|token|(?:access|account|api|private).?key)"
_ASSIGNED = re.compile(rf"""(?i)({_NAME}[\w.-]*["']?[=:] ?)("[^"]*"|'[^']*'|\S+)""")
_WHOLLY_ASSIGNED = re.compile(rf"(?is)([\w.-]*{_NAME}[\w.-]*=)(.+)")
_FLAG = re.compile(rf"(?i)--?[\w.-]*{_NAME}[\w.-]*")
_IN_URL = re.compile(r"(://[^/\s:@]*:)([^/\s]+)(?=@)")
# A shorter value would be found in innocent words.
_SHORTEST = 4
_SHORTEST_TO_SHARE = 8  # with the other tasks' logs, as a triggerer's process masks for all


def masked(text: str) -> str:
    return _IN_URL.sub(rf"\1{MASK}", _ASSIGNED.sub(rf"\1{MASK}", known.hide(text)))


def learn_secrets(words: Sequence[str]) -> list[str]:
    """Has those that look like secrets masked from now on, and gives all that are among `words`."""
    mask_exactly(v for v in CommandSecrets(words).values if len(v) >= _SHORTEST_TO_SHARE)
    return known.found_in("\n".join(words).encode(errors="surrogatepass"))


class CommandSecrets:
    def __init__(self, command: Sequence[str]) -> None:
        shown, values = [command[0]], set()
        for before, word in pairwise(command):
            if _FLAG.fullmatch(before):
                shown.append(MASK)
                values.add(word)
            elif whole := _WHOLLY_ASSIGNED.fullmatch(word):
                shown.append(whole[1] + MASK)
                values.add(whole[2])
            else:
                shown.append(masked(word))
                found = (*_ASSIGNED.findall(word), *_IN_URL.findall(word))
                values.update(value.strip("\"'") for _, value in found)
        self.shown = shlex.join(shown)
        telling = (v for v in values if len(v) >= _SHORTEST and v.lower() not in ("true", "false"))
        self.values = sorted(telling, key=len, reverse=True)

    def hide(self, line: str) -> str:
        for value in self.values:
            line = line.replace(value, MASK)
        return line
