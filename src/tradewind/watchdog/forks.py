"""Forks of the watchdog, which has one thread and no connection. They share its imports."""

import fcntl
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from tradewind.processes.nursery import flush_output

EXTRA, LISTENER = 3, 4

_HANDLED = (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def fork(
    work: Callable[[], object], stdin: int, extra: int | None = None, listener: int | None = None
) -> int:
    """Of our descriptors, the child has our output, `stdin`, `EXTRA` and perhaps `LISTENER`."""
    flush_output()
    gc.freeze()  # a collection in the child would otherwise copy every page
    # Or a signal for the child could reach one of our handlers in it, and be lost.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)
    try:
        if pid := os.fork():
            return pid
        for number in _HANDLED:
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    status = 1
    try:
        os.setsid()  # so that Ctrl-C reaches only us, and the services stop in order
        os.dup2(stdin, 0)
        if listener is not None:  # out of the way, as it may have the number of `EXTRA`
            listener = fcntl.fcntl(listener, fcntl.F_DUPFD, LISTENER + 1)
        os.dup2(2 if extra is None else extra, EXTRA)
        last = EXTRA if listener is None else os.dup2(listener, LISTENER)
        os.closerange(last + 1, 1 + max(int(each.name) for each in Path("/dev/fd").iterdir()))
        work()
        status = 0
    except SystemExit as exit:
        status = 1 if exit.code else 0
    except BaseException:
        traceback.print_exc()
        if extra is not None:
            os.write(EXTRA, traceback.format_exc().encode(errors="replace"))
    finally:
        flush_output()
        os._exit(status)


def restart_if_unsafe(module: str, *arguments: str) -> None:
    """In a fork, run `module` anew where system libraries may not be used in one."""
    if sys.platform != "linux":
        os.execv(sys.executable, [sys.executable, "-P", "-m", module, *arguments])


def exit_code(pid: int) -> int | None:
    """None while the child lives. It can be asked only once after that."""
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None
