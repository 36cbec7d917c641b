"""Sends its own sidecar a signal in the middle of a wait."""

import atexit
import os
import signal
import socket
import struct
import sys
from pathlib import Path

import commjob

signal.signal(signal.SIGTERM, signal.SIG_IGN)
with socket.socket(socket.AF_UNIX) as channel:
    channel.connect(os.environ["COMMJOB_DIR"] + "/channel.sock")
    sidecar, _, _ = struct.unpack("3i", channel.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))

request = commjob.world().start.receive(bytearray(1 << 20))
# `commjob run` is stopped too, or it might kill a frozen sidecar before the library's heartbeat timeout.
runner = int(Path(f"/proc/{sidecar}/stat").read_text().rpartition(")")[2].split()[1])
os.kill(runner, signal.SIGSTOP)
atexit.register(os.kill, runner, signal.SIGCONT)
os.kill(sidecar, signal.Signals[sys.argv[1]])
error = request.future().exception(120)
print(error.reason.name, error)
if sys.argv[1] == "SIGSTOP":
    os.kill(sidecar, signal.SIGCONT)
sys.exit(1)
