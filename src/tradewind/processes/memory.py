"""How much memory a forked process has to itself."""

import resource
import sys
from pathlib import Path


def own_memory() -> int:
    """In bytes: the pages that it has made, and those of its parent's that it has copied."""
    if sys.platform == "linux":
        totals = Path("/proc/self/smaps_rollup")
        if totals.exists():
            return int(totals.read_text().partition("Private_Dirty:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt * resource.getpagesize()
