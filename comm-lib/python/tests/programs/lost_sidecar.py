"""Sends its own sidecar a signal in the middle of a wait."""

import os
import signal
import socket
import struct
import sys

import commjob

signal.signal(signal.SIGTERM, signal.SIG_IGN)
with socket.socket(socket.AF_UNIX) as channel:
    channel.connect(os.environ["COMMJOB_DIR"] + "/channel.sock")
    sidecar, _, _ = struct.unpack("3i", channel.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))

request = commjob.world().start.receive(bytearray(1 << 20))
os.kill(sidecar, signal.Signals[sys.argv[1]])
error = request.future().exception()
print(error.reason.name, error)
if sys.argv[1] == "SIGSTOP":
    os.kill(sidecar, signal.SIGCONT)
sys.exit(1)
