"""Runs real jobs with the `commjob run` of dist/."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent
ROOT = TESTS.parents[2]
DIST = ROOT / "dist"
INJECT = DIST / "inject"
TOOLS = Path(os.environ["COMMJOB_TOOLS"])
PYTHON = sys.executable
OLDEST_PYTHON = TOOLS / "python-oldest/bin/python"
DEADLINE_SECONDS = 900


def execute(*command: object, given: str = "", status: int = 0, **variables: str) -> str:
    """Returns what it printed. The variables are added to the environment."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "GLOO_SOCKET_IFNAME": "lo", **variables}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), text=True, env=environment, **pipes) as process:
        try:
            output, _ = process.communicate(given, DEADLINE_SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()
            output, _ = process.communicate()
    assert process.returncode == status, output
    return output


def run(flags: str, *command: object, status: int = 0, **variables: str) -> str:
    job = (DIST / "bin/commjob", "run", "--shared-memory", "16Mi", *flags.split())
    return execute(*job, "--", *command, status=status, **variables)


def run_three_ranks(*command: object, **variables: str) -> str:
    manifest = (TESTS / "three-ranks.yaml").read_text().replace("COMMAND", json.dumps(list(map(str, command))))
    return execute(DIST / "bin/commjob", "run", "--prefix", "-f", "-", given=manifest, **variables)


def compile_c(target: Path, *arguments: object) -> Path:
    execute("x86_64-conda-linux-gnu-gcc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-o", target, *arguments)
    return target
