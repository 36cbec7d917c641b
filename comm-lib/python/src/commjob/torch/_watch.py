"""Keeps this rank's record up to date with its calls of init_process_group, NCCL and Gloo."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence

from commjob import _monitor, _record
from commjob._flight_recorder import FlightRecorder, Group
from commjob._record import Call, Record
from commjob.torch import _nccl, _private

_INIT_GROUP_ID = 1
_LIBRARIES = ("gloo", "nccl")
# The modules of each. Trainer also imports Accelerate, so it comes first.
_FRAMEWORKS = {
    "lightning": ("lightning.pytorch", "lightning.fabric", "pytorch_lightning"),
    "transformers": ("transformers.trainer",),
    "accelerate": ("accelerate.accelerator",),
    "deepspeed": ("deepspeed",),
}


class _Frameworks:
    """Tells the sidecar which training framework the process has imported, and whether that ignores the other ranks."""

    def __init__(self, monitor: _monitor.Monitor) -> None:
        self._monitor = monitor
        self._said = ""
        self._alone = False

    def sample(self) -> None:
        found = next((name for name, modules in _FRAMEWORKS.items() if any(map(sys.modules.get, modules))), "")
        if found != self._said:
            self._said = found
            self._monitor.say(f"framework {found}")
        if not self._alone and _private.accelerate_trains_alone():
            self._alone = True
            self._monitor.say("alone")

    def refresh(self) -> None:
        pass


class _Calls:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._lock = threading.Lock()
        self._recorders: dict[str, FlightRecorder | None] = {}
        self._inits = 0
        self._world_size = 0
        self._init: Call | None = None
        self._waited_ns = 0
        self._uncounted_ns = 0
        self._sampled_at_ns = time.monotonic_ns()

    def begin_init(self, rank: int, world_size: int) -> None:
        with self._lock:
            self._inits += 1
            self._world_size = world_size
            now = time.monotonic_ns()
            self._init = Call("init_process_group", _record.KIND_COLLECTIVE, _INIT_GROUP_ID, self._inits, now)
            self._record.set_rank(rank)
            self._write()

    def end_init(self) -> None:
        with self._lock:
            if self._init is not None:
                self._init = self._init._replace(end_ns=time.monotonic_ns())
                self._record.set_finished([self._init])
            self._write()

    def add_group(self, library: str, name: str, label: str, ranks: Sequence[int]) -> bool:
        """Returns False if this is the first group of a library whose recorder this PyTorch lacks."""
        with self._lock:
            known = library in self._recorders
            if not known:
                dump = _private.flight_recorder(library)
                self._recorders[library] = FlightRecorder(library, dump) if dump else None
            recorder = self._recorders[library]
            if recorder is None:
                return known
            digest = hashlib.sha256(repr((self._inits, library, name, list(ranks))).encode()).digest()
            recorder.groups[name] = Group(int.from_bytes(digest[:7], "little"), label, ranks)
            self._write()
            return True

    def sample(self) -> None:
        with self._lock:
            changes = [recorder.sample() for recorder in self._active()]
            now = time.monotonic_ns()
            # The share of samples that find a call in flight is the share of time in collectives. The sidecar adds the
            # wait of a pending call itself, so that counts here only once it has ended.
            if any(recorder.is_waiting() for recorder in self._active()):
                self._uncounted_ns += now - self._sampled_at_ns
            self._sampled_at_ns = now
            if any(changes):
                self._waited_ns += self._uncounted_ns
                self._uncounted_ns = 0
                self._write()

    def refresh(self) -> None:
        with self._lock:
            finished = [self._init] if self._init and self._init.end_ns else []
            for recorder in self._active():
                recorder.refresh()
                finished += recorder.finished
            self._record.set_finished(sorted(finished, key=lambda call: call.start_ns))
            self._write()

    def _active(self) -> list[FlightRecorder]:
        return [recorder for recorder in self._recorders.values() if recorder]

    def _write(self) -> None:
        pending = [self._init] if self._init and not self._init.end_ns else []
        pending += sorted((call for it in self._active() for call in it.pending()), key=lambda call: call.start_ns)
        groups = [_record.Group(_INIT_GROUP_ID, self._inits, self._world_size, "")]
        for recorder in self._active():
            groups += [_record.Group(it.id, it.entered, len(it.ranks), it.label) for it in recorder.groups.values()]
        waiting = {call.group for call in pending}
        self._record.set_groups(sorted(groups, key=lambda group: group.id not in waiting))
        self._record.set_pending(pending)
        self._record.set_collective_ns(self._waited_ns)


class _Process:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.monitor: _monitor.Monitor | None = None
        self.calls: _Calls | None = None
        self.rank = 0
        self.watches_nccl = False

    def start(self, job_rank: int) -> _monitor.Monitor | None:
        monitor = _monitor.start(job_rank)
        if monitor is not None and self.monitor is None:
            self.monitor = monitor
            monitor.sources.append(_Frameworks(monitor))
        return monitor


_process = _Process()
os.register_at_fork(after_in_child=_process.forget)


def start_if_rank() -> None:
    """So that a rank which never reaches init_process_group has a stack too. A worker process is no rank."""
    job_rank = _monitor.rank_from_environment()
    if job_rank is not None and "--multiprocessing-fork" not in getattr(sys, "orig_argv", sys.argv):
        _process.start(job_rank)


@contextlib.contextmanager
def joining(rank: int, world_size: int) -> Iterator[None]:
    """Around init_process_group. A world of another size than the job's has ranks that a report could not name."""
    in_pod = _monitor.rank_from_environment()
    # The children of mp.spawn have only the rank that they pass.
    job_rank = in_pod if in_pod is not None and os.environ.get("RANK", str(rank)) == str(rank) else rank
    monitor = _process.start(job_rank) if rank >= 0 else None
    calls = None
    if monitor is not None:
        monitor.say("joined")
        calls = _calls_of(monitor, job_rank, rank) if os.environ.get("WORLD_SIZE") == str(world_size) else None
    if calls is not None:
        calls.begin_init(rank, world_size)
    try:
        yield
    finally:
        if calls is not None:
            calls.end_init()
    if monitor is not None:
        monitor.say(f"world {world_size}")


def _calls_of(monitor: _monitor.Monitor, job_rank: int, rank: int) -> _Calls | None:
    if _process.calls is None:
        path = os.path.join(_monitor.attempt_directory(), f"record-{job_rank - _monitor.first_rank()}")
        with contextlib.suppress(OSError):
            _process.calls, _process.rank = _Calls(Record(path, rank)), rank
            monitor.sources.append(_process.calls)
    return _process.calls


def before_group(libraries: Sequence[str]) -> None:
    if _process.calls is None or _process.monitor is None:
        return
    # The default of later releases. Earlier ones record nothing unless told to.
    if not {"TORCH_FR_BUFFER_SIZE", "TORCH_NCCL_TRACE_BUFFER_SIZE"} & os.environ.keys():
        os.environ[_private.recorder_size_variable()] = "2000"
    if "nccl" in libraries and not _process.watches_nccl:
        _process.watches_nccl = True
        _process.monitor.sources.append(_nccl.Network(_process.monitor))


def after_group(libraries: Sequence[str], name: str, label: str, ranks: Sequence[int]) -> None:
    if _process.calls is None:
        return
    for library in filter(libraries.__contains__, _LIBRARIES):
        if not _process.calls.add_group(library, name, label, ranks) and _process.rank == 0:
            sys.stderr.write(f"commjob: stalls in {library} cannot be seen: {_private.why_no_recorder(library)}\n")
