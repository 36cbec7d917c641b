"""Runs the suites of ranks/, in which every rank of one job goes through the same tests."""

import re

from jobs import OLDEST_PYTHON, PYTHON, TESTS, run_three_ranks

NUMPY_SUITES = ("test_collectives.py", "test_messages.py", "test_one_sided.py", "test_sessions.py", "test_refusals.py")


def run_suites(python: object, *names: str) -> None:
    suites = (TESTS / "ranks" / name for name in names)
    output = run_three_ranks(python, "-m", "pytest", *suites)
    assert len(re.findall(r"\b\d+ passed(, \d+ warnings?)? in ", output)) == 3, output


def test_numpy() -> None:
    run_suites(PYTHON, *NUMPY_SUITES)


def test_numpy_on_the_oldest_python() -> None:
    run_suites(OLDEST_PYTHON, *NUMPY_SUITES)


def test_torch() -> None:
    run_suites(PYTHON, "test_torch_calls.py", "test_torch_groups.py", "test_torch_training.py")
