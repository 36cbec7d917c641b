"""Has torchrun and mp.spawn exit with their failed rank's code. They would exit with 1, which hides a fatal one."""

from __future__ import annotations

import contextlib
import os
import sys
from types import TracebackType
from typing import Any

_SIGNAL_BASE = 128


def _is_instance(error: BaseException, module: str, name: str) -> bool:
    """Imports nothing: a module that was never loaded has raised no error."""
    return isinstance(error, getattr(sys.modules.get(module), name, ()))


def _first_code(error: Any) -> int:
    """torchrun's times are in whole seconds. In a tie a code that a rank chose wins, since its peers fail with 1."""
    _, first = error.get_first_failure()
    tied = (failure.exitcode for failure in error.failures.values() if failure.timestamp == first.timestamp)
    return int(next((code for code in tied if 1 < code < _SIGNAL_BASE), first.exitcode))


def _rank_code(error: Any) -> int | None:
    """It is -N for signal N."""
    if _is_instance(error, "torch.distributed.elastic.multiprocessing.errors", "ChildFailedError"):
        return _first_code(error)
    if _is_instance(error, "torch.multiprocessing.spawn", "ProcessExitedException"):
        return int(error.exit_code)
    return None


def install() -> None:
    """Does nothing outside a job."""
    previous = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        code = _rank_code(error)
        if not code:
            previous(kind, error, traceback)
            return
        # The hook of a process group wraps this one, and would lose the text that it has captured.
        with contextlib.redirect_stderr(sys.__stderr__):
            previous(kind, error, traceback)
        sys.exit(code if code > 0 else _SIGNAL_BASE - code)

    if "COMMJOB_ATTEMPT" in os.environ:
        sys.excepthook = hook
