"""Has far more data in flight than a sidecar has memory for, and prints how much its sidecar has taken."""

import os
import re
import socket
import struct
from pathlib import Path

import numpy as np

import commjob

with socket.socket(socket.AF_UNIX) as channel:
    channel.connect(os.environ["COMMJOB_DIR"] + "/channel.sock")
    sidecar, _, _ = struct.unpack("3i", channel.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))

world = commjob.world()
calls = [(world.duplicate(), np.ones(1 << 18, "int32")) for _ in range(200)]
commjob.wait_all([group.start.allreduce(array) for group, array in (calls[::-1] if world.rank else calls)])
assert all((array == world.size).all() for _, array in calls)
print(re.findall(r"RssAnon:.*", Path(f"/proc/{sidecar}/status").read_text())[0])
