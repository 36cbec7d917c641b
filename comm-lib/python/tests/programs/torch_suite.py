"""Runs PyTorch's own backend suite, from the installed package, on the commjob backend at world size 3.

    commjob run --pods 3 -- python torch_suite.py [PATTERN]

The tests are those that the suite selects for Gloo. One that does not pass is run on Gloo too, and counts as a failure
if it passes there, unless torch_suite_exceptions.txt has it.
"""

from __future__ import annotations

import collections
import importlib
import importlib.util
import multiprocessing
import os
import re
import sys
import time
import types
import unittest
from pathlib import Path
from typing import Any

import commjob

RANKS = 3
EXCEPTIONS = Path(__file__).with_name("torch_suite_exceptions.txt")


class AlsoGloo(str):
    """Some tests build their model only if the backend's name equals Gloo's."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return other in ("gloo", str(self))


def load_suite() -> Any:
    if importlib.util.find_spec("expecttest") is None:
        # conda-forge lacks it, and this suite needs only its name as a base class.
        stand_in = sys.modules["expecttest"] = types.ModuleType("expecttest")
        stand_in.TestCase = unittest.TestCase
    os.environ.update(BACKEND="gloo", GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")
    suite = importlib.import_module("torch.testing._internal.distributed.distributed_test")
    for backends in suite.DistTestCases.backend_feature.values():
        if "gloo" in backends:
            backends.add("commjob")
    return suite


def define_case(suite: Any, directories: list[str]) -> type[unittest.TestCase]:
    class Case(suite.TestDistBackend, suite.DistributedTest._DistTestBase):
        def setUp(self) -> None:
            super().setUp()
            # A fork saves each process the seconds that importing the suite takes.
            self._start_processes(multiprocessing.get_context("fork").Process)

        @classmethod
        def _run(cls, rank: int, *arguments: Any, **options: Any) -> None:
            os.environ.update(COMMJOB_DIR=directories[rank], COMMJOB_FIRST_RANK=str(rank), RANK=str(rank))
            super()._run(rank, *arguments, **options)

        def run_test(self, *arguments: Any) -> None:
            assert suite.dist.group.WORLD.name() == os.environ["BACKEND"]
            super().run_test(*arguments)

    return Case


def run_case(suite: Any, case: type[unittest.TestCase], name: str, backend: str) -> tuple[str, str]:
    os.environ["BACKEND"] = backend
    suite.BACKEND = AlsoGloo(backend)
    result = unittest.TestResult()
    case(name).run(result)
    for outcome, reports in (("failed", result.errors + result.failures), ("skipped", result.skipped)):
        if reports:
            return outcome, reports[0][1]
    return "passed", ""


def verdict_of(suite: Any, case: type[unittest.TestCase], name: str, excepted: bool) -> str:
    outcome, report = run_case(suite, case, name, "commjob")
    if outcome == "passed":
        return "FAILED to need its exception" if excepted else "passed"
    on_gloo, _ = run_case(suite, case, name, "gloo")
    if outcome == "skipped":
        print(f"The suite skips {name}: {report}")
    if on_gloo != "passed":
        return f"{on_gloo} on Gloo too" if on_gloo == outcome else f"{outcome}, and {on_gloo} on Gloo"
    if excepted:
        return "excepted"
    print(report)
    return "FAILED"


def run_suite(directories: list[str], pattern: str) -> int:
    suite = load_suite()
    case = define_case(suite, directories)
    exceptions = set(re.findall(r"^test_\w+", EXCEPTIONS.read_text(), re.MULTILINE))
    verdicts: collections.Counter[str] = collections.Counter()
    for name in unittest.TestLoader().getTestCaseNames(case):
        if re.search(pattern, name):
            verdict = verdict_of(suite, case, name, name in exceptions)
            verdicts[verdict] += 1
            print(f"{name}: {verdict}")
    print("PyTorch's suite:", "; ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return int(not verdicts["passed"] or any(verdict.startswith("FAILED") for verdict in verdicts))


def main() -> int:
    """The suite starts all its ranks itself, so pod 0 runs it, and the other pods only provide their sidecars."""
    with commjob.Session() as session:
        world = session.world()
        everyone = bytearray(RANKS * 256)
        world.allgather(os.environ["COMMJOB_DIR"].encode().ljust(256), everyone)
        if world.rank > 0:
            while world.try_probe() is None:
                time.sleep(0.5)
            return 0
        directories = [everyone[256 * rank : 256 * (rank + 1)].decode().rstrip() for rank in range(RANKS)]
        status = run_suite(directories, sys.argv[1] if len(sys.argv) > 1 else "")
        for rank in range(1, RANKS):
            world.send(b"", rank)
        return status


if __name__ == "__main__":
    sys.exit(main())
