"""An unchanged Gloo script on 2 pods of 2 ranks is explained when it hangs."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import pytest

from jobs import DIST, PYTHON, TESTS, execute, start

COMMJOB = DIST / "bin/commjob"
SCRIPT = TESTS / "programs/hang.py"
CULPRIT = r"for rank 2 \(pod \S+-worker-1, node localhost\); "
_Value = TypeVar("_Value")


def line_of(comment: str) -> str:
    """How a report names the script's line that ends with this comment."""
    (number,) = (i for i, line in enumerate(SCRIPT.read_text().splitlines(), 1) if line.endswith(f"# {comment}"))
    return f"{SCRIPT}:{number} in "


def wait_for(find: Callable[[], _Value | None], describe: Callable[[], object]) -> _Value:
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.05)
    return found


class Job:
    def __init__(self, folder: Path, first_fault: str, flags: str) -> None:
        self.name = "hang" + uuid.uuid4().hex[:8]
        self._faults, self._log = folder / "faults", folder / "log"
        self._faults.write_text(first_fault + "\n")
        self._log.touch()
        self._read = 0
        shape = f"--name {self.name} --pods 2 --ranks-per-pod 2 --shared-memory 1Mi {flags} --"
        command = (COMMJOB, "run", *shape.split(), PYTHON, SCRIPT, self._faults)
        self.process = start("sh", "-c", 'exec "$@" >"$0" 2>&1', self._log, *command)

    def next_fault(self, name: str) -> None:
        with self._faults.open("a") as faults:
            faults.write(name + "\n")

    def begin(self, name: str) -> int:
        """Returns the culprit's process id."""
        self.next_fault(name)
        return int(self.expect(rf"rank 2, process (\d+): {name} begins")[1])

    def expect(self, pattern: str) -> re.Match[str]:
        """Waits for output after that of the last call."""
        match = wait_for(lambda: re.compile(pattern).search(self.output(), self._read), self.output)
        self._read = match.end()
        return match

    def output(self) -> str:
        return self._log.read_text()

    def ask(self, command: str, *flags: str) -> str:
        return execute(COMMJOB, command, self.name, *flags)

    def get(self, path: str) -> str:
        entries = (json.loads(file.read_text()) for file in Path("/dev/shm").glob("commjob-*/job.json"))
        (port,) = (entry["httpPort"] for entry in entries if entry["name"] == self.name)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=30) as reply:
            return reply.read().decode()


@contextlib.contextmanager
def running(folder: Path, first_fault: str, flags: str) -> Iterator[Job]:
    job = Job(folder, first_fault, flags)
    with job.process:
        try:
            yield job
        finally:
            job.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.process.wait(60)


def test_each_kind_of_hang_names_its_rank(tmp_path: Path) -> None:
    with running(tmp_path, "init", "--stall-warning 1s") as job:
        job.expect(f"stalled: init_process_group #1 .*{CULPRIT}.*has not called that; it is at {line_of('waits here')}")

        job.begin("slow")
        job.expect("slow steps ended")
        assert re.search(r"STRAGGLER.*\n2 ", job.ask("status"))

        job.begin("loader")
        job.expect(rf"stalled: gloo:all_reduce #\d+ on default_pg .*{CULPRIT}.*it is at {line_of('loads here')}")
        stacks = job.ask("stacks")
        assert re.search(f"\n\nrank 2\n  {line_of('loads here')}(?s:.*)\n\n3 ranks: 0-1,3\n.* in all_reduce\n", stacks)
        trace = json.loads(job.ask("trace", "-o", "-").rpartition("commjob: wrote")[0])
        assert {"ok", "pending"} == {it["args"]["outcome"] for it in trace["traceEvents"] if it["ph"] == "X"}
        assert re.search(r'commjob_group_collectives\{group="default_pg",rank="0"\} \d\d\d', job.get("/metrics"))
        assert "in all_reduce" not in job.get("/ranks") + job.get("/trace")
        with pytest.raises(urllib.error.HTTPError, match="403"):
            job.get("/stacks")

        job.begin("gil")
        job.expect(f"stalled: .*{CULPRIT}its process holds the GIL at {line_of('holds here')}")

        culprit = job.begin("stop")
        job.expect(f"stalled: .*{CULPRIT}its process does not answer, so it is stopped")
        os.kill(culprit, signal.SIGCONT)

        job.begin("subgroup")
        job.expect(f"stalled: .*{CULPRIT}")
        wait_for(lambda: re.search(r"\n1 .* gloo:broadcast #1 on tensor_parallel ", job.ask("status")), job.output)

        job.begin("skip")
        job.expect(
            f"stalled: .*{CULPRIT}.* gloo:barrier .* instead of gloo:all_reduce; it is at {line_of('skips here')}"
        )


def test_an_even_pause_is_no_stall_and_a_failure_is_kept(tmp_path: Path) -> None:
    with running(tmp_path, "healthy", "--stall-warning 1s") as job:
        job.begin("pause")
        paused_at = job.output().rindex("pause begins")
        for _ in range(4):
            job.ask("stacks")  # each waits for its turn, so together they outlast the stall warning
        wait_for(lambda: "Stalled" not in job.ask("status"), job.output)
        job.next_fault("raise")
        assert job.process.wait(120) == 1
        assert "stalled: gloo" not in job.output()[paused_at:]

        status = job.ask("status")
        assert re.search(rf"attempt 0: failed\n(?s:.*)\nrank 2\n  {line_of('raises here')}", status)
        assert len(re.findall(r"(?m)^\d .* gloo:all_reduce #\d+ on default_pg$", status)) == 4
        assert '"gloo:all_reduce"' in job.ask("trace", "-o", "-")


def test_a_stall_timeout_restarts_the_job(tmp_path: Path) -> None:
    with running(tmp_path, "loader", "--stall-timeout 8s --backoff-limit 1") as job:
        job.expect(f"attempt 0 failed: gloo:all_reduce .*{CULPRIT}.*it is at {line_of('loads here')}")
        job.expect("restarting as attempt 1")
        assert line_of("loads here") in job.ask("stacks", "--last-failure")
