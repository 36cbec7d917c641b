"""A rank with a made-up NCCL: its flight recorder, log and RAS service. Each hang lasts until it is reported."""

import json
import os
import socket
import sys
import threading
import time
import urllib.request
from pathlib import Path

from commjob.torch import _nccl, _private, _watch

RANK = int(os.environ["RANK"])
FOLDER = Path(sys.argv[1])
RAS_REPORT = b"""OK
Job summary
===========

Errors
======

Warnings
========

#0-0 (27a079b828ff1a75) MISMATCH
  Communicator ranks have different AllReduce operation counts
"""
# Each process has its own ids for the groups.
GROUPS = {"data": (10 + RANK, "0"), "pipeline": (20 - RANK, "1")}
entries = []


def enqueue(group: str, name: str, number: int, elements: int = 256, *, done: bool = False) -> None:
    local_id, group_name = GROUPS[group]
    message = name.startswith(("send", "recv", "coalesced"))
    numbers = {"collective_seq_id": 0 if message else number, "p2p_seq_id": number if message else 0}
    call = {"profiling_name": f"nccl:{name}", "input_sizes": [[elements]], "input_dtypes": ["Float"], "is_p2p": message}
    state = {"state": "completed" if done else "scheduled", "retired": done, "time_created_ns": time.time_ns()}
    entries.append({"pg_id": local_id, "process_group": [group_name, group], **numbers, **call, **state})


def dump(with_entries: bool, _only_active: bool) -> bytes:
    status = {}
    for entry in entries.copy():
        number = entry["collective_seq_id"] or entry["p2p_seq_id"]
        counters = status.setdefault(entry["pg_id"], {"last_completed_collective": "-1"})
        counters["last_enqueued_collective"] = str(number)
        if entry["retired"]:
            counters["last_completed_collective"] = str(number)
    return json.dumps(
        {"version": "2.10", "pg_status": status, **({"entries": entries} if with_entries else {})}
    ).encode()


def serve_ras(server: socket.socket) -> None:
    while True:
        with server.accept()[0] as client:
            assert client.recv(100).endswith(b"STATUS\n")
            client.sendall(RAS_REPORT)


def hang_until(text: str, *more: str) -> None:
    """Rank 0 watches the status, and then lets all go on."""
    ended = FOLDER / text
    deadline = time.monotonic() + 100
    while not ended.exists():
        assert time.monotonic() < deadline, text
        if RANK == 0:
            port = json.loads(Path(os.environ["COMMJOB_DIR"], "ports.json").read_text())["http"]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            status = opener.open(f"http://127.0.0.1:{port}/status", timeout=30).read().decode()
            if all(part in status for part in (text, *more)):
                ended.touch()
        time.sleep(0.1)
    for entry in entries:
        if "send" not in entry["profiling_name"]:
            entry.update(state="completed", retired=True)


ras = socket.create_server(("127.0.0.1", 0))
threading.Thread(target=serve_ras, args=[ras], daemon=True).start()
os.environ["NCCL_RAS_ADDR"] = f"localhost:{ras.getsockname()[1]}"
(FOLDER / "uverbs0").touch()
_nccl.RDMA_DEVICES = str(FOLDER / "uverbs*")
_private.flight_recorder = lambda _: dump

with _watch.joining(RANK, 4):
    _watch.before_group(["nccl"])
    _watch.after_group(["nccl"], "0", "data", range(4))
    if RANK % 2:
        _watch.after_group(["nccl"], "1", "pipeline", [1, 3])
Path(os.environ["NCCL_DEBUG_FILE"]).write_text("node:7:7 [0] NCCL INFO Using network Socket\n")

(FOLDER / f"ready{RANK}").touch()
while len(list(FOLDER.glob("ready*"))) < 4:
    time.sleep(0.05)

enqueue("data", "all_reduce", 1, done=True)
enqueue("data", "all_reduce", 2, done=True)
if RANK % 2:
    # A message of a batch never gets a state of its own.
    enqueue("pipeline", f"send {RANK // 2}->{1 - RANK // 2}", 1)
    enqueue("pipeline", "coalesced", 1, done=True)
if RANK != 2:
    enqueue("data", "all_reduce", 3)
hang_until("for rank 2", "MISMATCH", "uses sockets")

enqueue("data", "all_reduce", 4, 512 if RANK == 3 else 256)
hang_until("2048 bytes")

if RANK % 2:
    enqueue("pipeline", f"recv {RANK // 2}<-{1 - RANK // 2}", 2)
hang_until("waits in nccl:recv")
