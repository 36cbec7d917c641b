"""`make torch-frameworks`: Lightning, Accelerate and Trainer, and other releases of PyTorch than the newest."""

import json
import re

import pytest

from jobs import DIST, TESTS, TOOLS, SharedJob, run, start
from test_ranks import run_suites

FRAMEWORKS = (TOOLS / "frameworks/bin/python", TESTS / "programs/frameworks.py")
OLDEST_TORCH = TOOLS / "torch-oldest/bin/python"


def weights(flags: str, *arguments: str, backend: str) -> list[float]:
    output = run(f"--pods 2 {flags}", *FRAMEWORKS, *arguments)
    first, second = re.findall(rf"weights (\[.*\]) with {backend}\n", output)
    assert first == second
    assert "one world" not in output
    return json.loads(first)


@pytest.mark.parametrize("framework", ["lightning", "accelerate", "trainer"])
def test_an_unchanged_script_gets_gloos_weights(framework: str) -> None:
    expected = weights("", framework, backend="gloo")
    assert weights("--torch-backend commjob", framework, backend="commjob") == pytest.approx(expected)
    if framework != "lightning":
        assert weights("", framework, "commjob", backend="commjob") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("framework", "remedy"),
    [("lightning", "devices=1 and num_nodes=2"), ("accelerate", "Accelerator(cpu=True)"), ("trainer", "use_cpu=True")],
)
def test_ranks_that_train_alone_are_told_the_remedy(framework: str, remedy: str) -> None:
    with start(DIST / "bin/commjob", "run", "--pods", 2, "--", *FRAMEWORKS, framework, "defaults") as job:
        output, _ = job.communicate(timeout=300)
    assert re.search(f"commjob: warning: .* have not formed one world.*{re.escape(remedy)}", output), output


def test_the_oldest_pytorch(job: SharedJob) -> None:
    run_suites(job, OLDEST_TORCH, "test_torch_examples.py", "test_torch_integration.py")


def test_a_pytorch_without_a_recorder_says_so_once() -> None:
    script = "import torch.distributed as dist; dist.init_process_group('gloo'); dist.new_group(); dist.barrier()"
    output = run("--pods 2", OLDEST_TORCH, "-c", script)
    assert output.count("stalls in gloo cannot be seen: PyTorch 2.7.1 has no flight recorder") == 1


def test_an_older_pytorch_is_told_which_one_works() -> None:
    python, script = TOOLS / "torch-refused/bin/python", "import torch.distributed as d; d.init_process_group('{}')"
    assert "needs PyTorch 2.7 or later, and this is 2.6" in run("", python, "-c", script.format("commjob"), status=1)
    run("--pods 2", python, "-c", script.format("gloo") + "; d.barrier()")
