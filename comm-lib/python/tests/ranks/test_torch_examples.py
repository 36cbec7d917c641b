"""The DDP example and the examples of the manual. They run here, where PyTorch is already imported."""

import gc
import re
import runpy
import sys
from pathlib import Path

import pytest
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import commjob

ROOT = Path(__file__).parents[4]


def models() -> set[int]:
    return {id(found) for found in gc.get_objects() if type(found) is DistributedDataParallel}


def test_the_ddp_example_matches_gloo(capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch) -> None:
    """Gloo must be the process's first backend: it would find an earlier group's keys in the store at MASTER_PORT."""
    losses = {}
    destroy = dist.destroy_process_group

    def destroy_once_the_model_is_freed() -> None:
        # Otherwise the model frees Gloo's group with the GIL held, and joins threads that may need the GIL.
        assert models() <= earlier_models
        destroy()

    earlier_models = models()
    monkeypatch.setattr(dist, "destroy_process_group", destroy_once_the_model_is_freed)
    for backend in ("gloo", "commjob"):
        monkeypatch.setattr(sys, "argv", ["ddp.py", "--backend", backend])
        runpy.run_path(str(ROOT / "examples/python/ddp.py"), run_name="__main__")
        losses[backend] = [float(loss) for loss in re.findall(r"loss (\S+) over 3 ranks", capsys.readouterr().out)]
        commjob.world().barrier()
    if commjob.world().rank == 0:
        assert len(losses["commjob"]) == 5
        assert losses["commjob"] == pytest.approx(losses["gloo"], abs=2e-4)
        assert losses["commjob"][-1] < losses["commjob"][0] / 2


def test_the_manuals_examples() -> None:
    examples = re.findall("^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
    exec("\n".join(examples), variables := {})
    assert (variables["total"], variables["names"]) == (3, b"r0r1r2")
    commjob.world().barrier()
