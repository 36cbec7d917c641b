"""Runs the suites of ranks/, in which every rank of one job goes through the same tests."""

import re

from jobs import OLDEST_PYTHON, PYTHON, TESTS, SharedJob

NUMPY_SUITES = ("test_collectives.py", "test_messages.py", "test_one_sided.py", "test_sessions.py", "test_refusals.py")
TORCH_SUITES = ("test_torch_examples.py", "test_torch_calls.py", "test_torch_groups.py", "test_torch_training.py")
TORCH_SUITES += ("test_torch_exit_code.py", "test_torch_integration.py")


def run_suites(job: SharedJob, python: object, *names: str) -> None:
    suites = (TESTS / "ranks" / name for name in names)
    output = job.run(python, "-m", "pytest", *suites)
    assert len(re.findall(r"\b\d+ passed(, \d+ warnings?)? in ", output)) == 3, output


def test_numpy(job: SharedJob) -> None:
    run_suites(job, PYTHON, *NUMPY_SUITES)


def test_numpy_on_the_oldest_python(job: SharedJob) -> None:
    run_suites(job, OLDEST_PYTHON, *NUMPY_SUITES)


def test_torch(job: SharedJob) -> None:
    run_suites(job, PYTHON, *TORCH_SUITES)
