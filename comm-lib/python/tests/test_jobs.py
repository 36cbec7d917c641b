"""Whole programs: the examples, the launchers, and how processes end."""

import re
from pathlib import Path

import pytest

from jobs import PYTHON, ROOT, TESTS, SharedJob, run

DDP = ROOT / "examples/python/ddp.py"
PROGRAMS = TESTS / "programs"
TORCHRUN = Path(PYTHON).with_name("torchrun")
PER_POD = "--launch per-pod --pods 2"
SIGNAL_SELF = "import signal; signal.raise_signal(signal.SIGUSR1)"


def test_the_numpy_example(job: SharedJob) -> None:
    assert job.run(PYTHON, ROOT / "examples/python/regression.py").count("the weights are [2.0, -1.0, 0.5]") == 3


def test_torchrun_forms_one_world_in_its_own_order_of_pods() -> None:
    swapped = 'test "$PET_NODE_RANK" = "$NODE_RANK" && PET_NODE_RANK=$((1 - NODE_RANK)) exec "$@"'
    output = run(f"{PER_POD} --ranks-per-pod 2", "sh", "-c", swapped, "sh", TORCHRUN, DDP)
    assert len(re.findall(r"loss \S+ over 4 ranks", output)) == 5, output


def test_torchrun_with_another_world_size() -> None:
    output = run("--launch per-pod --ranks-per-pod 2", TORCHRUN, "--nproc-per-node=1", DDP, status=1)
    assert "WORLD_SIZE is 1 but the job has 2 ranks: set ranksPerPod" in output


@pytest.mark.parametrize(
    ("action", "status"), [("exit 42", 42), (f"exec {PYTHON} -c '{SIGNAL_SELF}'", 138)], ids=["code", "signal"]
)
def test_torchrun_exits_with_its_failed_ranks_code(action: str, status: int) -> None:
    rank = f'test "$LOCAL_RANK" = 0 && exec sleep 900; {action}'
    output = run("--launch per-pod --ranks-per-pod 2", TORCHRUN, "--no-python", "sh", "-c", rank, status=status)
    assert "ChildFailedError" in output


def test_mp_spawn_exits_with_its_failed_ranks_code() -> None:
    program = "import sys, torch.multiprocessing as mp; mp.start_processes(lambda _: sys.exit(42), start_method='fork')"
    assert "ProcessExitedException" in run("--launch per-pod", PYTHON, "-c", program, status=42)


def test_an_explicit_timeout_that_equals_pytorchs_default_replaces_the_jobs() -> None:
    assert run("--timeout 300ms", PYTHON, PROGRAMS / "default_timeout.py").count("only the default timed out") == 1


def test_spawned_and_forked_children_are_the_pods_ranks() -> None:
    output = run(f"{PER_POD} --ranks-per-pod 2", PYTHON, PROGRAMS / "spawn.py")
    assert sorted(re.findall(r"rank (\d) has 1111", output)) == list("0123")


def test_ranks_add_up_ordinary_memory_to_the_sidecars_bits() -> None:
    rules = "allreduce bytes<200Ki doubling; allreduce bytes<400Ki ring"
    output = run("--pods 2 --ranks-per-pod 3", PYTHON, PROGRAMS / "ordinary_sums.py", COMMJOB_ALGORITHMS=rules)
    assert output.count("the same bits") == 6


def test_a_sidecar_stays_within_its_default_memory_limit() -> None:
    output = run("--pods 2", PYTHON, PROGRAMS / "many_calls.py")
    assert [int(kib) < 192 << 10 for kib in re.findall(r"RssAnon:\s+(\d+) kB", output)] == [True, True], output


def test_a_forked_worker_does_not_hide_its_ranks_death() -> None:
    output = run(f"{PER_POD} --timeout 2m", PYTHON, PROGRAMS / "killed_parent.py")
    assert re.search("PEER_GONE Rank 1 .* vanished with its session open", output), output


def test_an_exit_with_calls_in_flight_is_quiet() -> None:
    output = run("--pods 2", PYTHON, PROGRAMS / "exit_in_flight.py")
    assert [line for line in output.splitlines() if not line.startswith("commjob:")] == ["leaving"] * 2


@pytest.mark.parametrize(
    ("signal", "cause"), [("SIGKILL", "has gone"), ("SIGSTOP", "has shown no sign of life for 2.7 s")]
)
def test_a_lost_sidecar_ends_the_waits(signal: str, cause: str) -> None:
    output = run("--peer-timeout 3s", PYTHON, PROGRAMS / "lost_sidecar.py", signal, status=1)
    assert re.search(f"NO_SIDECAR The sidecar of pod local-worker-0 .* {cause}", output), output


def test_some_of_pytorchs_own_suite() -> None:
    names = "DistributedDataParallelCPU|all_gather_coalesced_simple|all_reduce_sum_async|barrier_timeout_full_group"
    names += "|batch_isend_irecv_gloo_tags|scatter_checks|send_recv_any_source|sparse_all_reduce_sum"
    assert "PyTorch's suite: 8 passed\n" in run("--pods 3", PYTHON, PROGRAMS / "torch_suite.py", f"^test_({names})$")


def test_torch_backend_replaces_gloo_and_no_backend() -> None:
    script = """
import torch, torch.distributed as dist
dist.init_process_group()
for group in (None, dist.new_group(backend="gloo"), dist.new_group(backend="cpu:gloo")):
    total = torch.ones(1)
    dist.all_reduce(total, group=group)
    dist.monitored_barrier(group)
    print(dist.get_backend(group), total.item())
"""
    assert run("--pods 2 --torch-backend commjob", PYTHON, "-c", script).count("commjob 2.0\n") == 6
