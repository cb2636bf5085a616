"""What a `Forker` and its nursery say to each other: pairs of numbers."""

import struct

# A child's name, then FORK or a signal to send it. The answer is its name and its exit code.
RECORD = struct.Struct("=qi")
FORK = 0
DESCRIPTORS = struct.Struct("=ii")  # come with a FORK: the child's socket, and its output
PING = -1  # is sent back as it came, under the name `NOBODY`
NOBODY = -(2**63)

# The variable by which a child's descendants can be told from other processes.
MARK = "TRADEWIND_ATTEMPT"


def mark_of(scope: str, name: int) -> str:
    return f"{scope}/{name}"
