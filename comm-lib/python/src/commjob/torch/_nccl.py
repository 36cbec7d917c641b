"""Learns which network NCCL has chosen. It says so only in its log."""

from __future__ import annotations

import glob
import os
import re
import socket

from commjob._monitor import Monitor

_CHOICE = re.compile(rb"NCCL INFO Using network (\S[^\n]*)\n")
_SETTINGS_FILES = ("/etc/nccl.conf", "~/.nccl.conf")
_DEFAULT_RAS_PORT = "28028"
_MAX_LOG_BYTES = 1 << 20
RDMA_DEVICES = "/dev/infiniband/uverbs*"


def _find_log() -> str | None:
    """If the user has no wishes for the log, the part about start-up goes to a file in memory."""
    has_settings = "NCCL_CONF_FILE" in os.environ or any(map(os.path.exists, map(os.path.expanduser, _SETTINGS_FILES)))
    if not has_settings and not any(name.startswith("NCCL_DEBUG") for name in os.environ):
        # os.memfd_create is missing from a Python that was built for an old libc.
        path = f"/proc/{os.getpid()}/fd/{os.open('/dev/shm', os.O_TMPFILE | os.O_RDWR, 0o600)}"
        os.environ.update(NCCL_DEBUG="INFO", NCCL_DEBUG_SUBSYS="INIT", NCCL_DEBUG_FILE=path)
    pattern = os.environ.get("NCCL_DEBUG_FILE", "")
    path = pattern.replace("%h", socket.gethostname().partition(".")[0]).replace("%p", str(os.getpid()))
    return path if path and not path.startswith("/dev/std") else None


class Network:
    """Create it before NCCL's first call, which reads the variables."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._log_bytes = 0
        try:
            self._log = _find_log()
        except OSError:
            self._log = None
        self._say("unknown")

    def sample(self) -> None:
        if self._log is None or not os.path.isfile(self._log) or os.path.getsize(self._log) == self._log_bytes:
            return
        with open(self._log, "rb") as log:
            text = log.read(_MAX_LOG_BYTES)
        self._log_bytes = len(text)
        choice = _CHOICE.search(text)
        if choice:
            self._say(choice[1].decode(errors="replace").strip().replace(" ", "-"))
        if choice or len(text) == _MAX_LOG_BYTES:
            self._log = None

    def refresh(self) -> None:
        pass

    def _say(self, network: str) -> None:
        port = os.environ.get("NCCL_RAS_ADDR", _DEFAULT_RAS_PORT).rpartition(":")[2]
        self._monitor.say(f"nccl {network} {int(bool(glob.glob(RDMA_DEVICES)))} {port if port.isdigit() else 0}")
