"""Runs real jobs with the `commjob run` of dist/."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).parent
ROOT = TESTS.parents[2]
C = ROOT / "comm-lib/c"
C_FLAGS = ("-D_GNU_SOURCE", "-pthread", f"-I{C}/include", f"-I{C}/src", f"-I{ROOT}/build/c")
DIST = ROOT / "dist"
INJECT = DIST / "inject"
TOOLS = Path(os.environ["COMMJOB_TOOLS"])
PYTHON = sys.executable
OLDEST_PYTHON = TOOLS / "python-oldest/bin/python"
TIMEOUT_SECONDS = 900


def start(*command: object, **variables: str) -> subprocess.Popen[str]:
    """The variables are added to the environment."""
    defaults = {"PYTHONDONTWRITEBYTECODE": "1", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(list(map(str, command)), text=True, env={**os.environ, **defaults, **variables}, **pipes)


@contextlib.contextmanager
def deadline(process: subprocess.Popen[str]) -> Iterator[None]:
    timer = threading.Timer(TIMEOUT_SECONDS, process.terminate)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def execute(*command: object, status: int = 0, **variables: str) -> str:
    """Returns what it printed."""
    with start(*command, **variables) as process, deadline(process):
        output, _ = process.communicate()
    assert process.returncode == status, output
    return output


def run(flags: str, *command: object, status: int = 0, **variables: str) -> str:
    """Runs a job of its own, for a test that needs a certain shape or kills something."""
    job = (DIST / "bin/commjob", "run", "--shared-memory", "16Mi", *flags.split())
    return execute(*job, "--", *command, status=status, **variables)


class SharedJob:
    """The job of three-ranks.yaml, which runs one program after another, since starting a job takes seconds.

    Each rank is a shell that reads commands from a named pipe. After a failed command, a new job starts.
    """

    RANKS = 3
    SHELL = 'while read -r line; do (eval "$line") </dev/null 2>&1 || exit; printf "\\nfinished\\n"; done <"$0/$RANK"'

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[str] | None = None
        self._pipes: list[int] = []
        manifest = (TESTS / "three-ranks.yaml").read_text()
        (folder / "job.yaml").write_text(manifest.replace("COMMAND", json.dumps(["sh", "-c", self.SHELL, str(folder)])))
        for rank in range(self.RANKS):
            os.mkfifo(folder / str(rank))

    def run(self, *command: object) -> str:
        """Runs the command as every rank, and returns what they printed."""
        if self._process is None:
            self._pipes = [os.open(self._folder / str(rank), os.O_RDWR) for rank in range(self.RANKS)]
            self._process = start(DIST / "bin/commjob", "run", "--prefix", "-f", self._folder / "job.yaml")
        for pipe in self._pipes:
            os.write(pipe, f"{shlex.join(map(str, command))}\n".encode())
        output, finished = "", 0
        with deadline(self._process):
            for line in self._process.stdout:
                output += line
                finished += bool(re.fullmatch(r"\[\d\] finished\n", line))
                if finished == self.RANKS:
                    return output
        self.close()
        raise AssertionError(output)

    def close(self) -> int:
        """Returns the job's exit status."""
        process, self._process = self._process, None
        if process is None:
            return 0
        for pipe in self._pipes:
            os.close(pipe)
        with deadline(process):
            print(process.communicate()[0])
        return process.returncode


def compile_c(target: Path, *arguments: object) -> Path:
    execute("x86_64-conda-linux-gnu-gcc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-o", target, *arguments)
    return target


def channel_constants() -> dict[str, int]:
    """The numbers that the build generates from io.commjob.channel."""
    defines = re.findall(r"#define (\w+) \((-?\d+)\)", (ROOT / "build/c/channel.h").read_text())
    return {name: int(value) for name, value in defines}
