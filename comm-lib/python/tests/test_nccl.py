"""The NCCL path, without a GPU: dumps and logs in NCCL's form go through a real job's monitors and sidecars."""

import re
from pathlib import Path

from commjob import _record
from jobs import OLDEST_PYTHON, PYTHON, TESTS, channel_constants, run

RANK = TESTS / "programs/nccl_dumps.py"


def test_the_record_has_the_channels_layout() -> None:
    ours = {f"RANK_RECORD_{name}": value for name, value in vars(_record).items() if isinstance(value, int)}
    assert ours.items() <= channel_constants().items()


def test_each_hang_names_its_rank_with_nccls_own_verdict(tmp_path: Path) -> None:
    flags = "--pods 2 --ranks-per-pod 2 --stall-warning 1s"
    output = run(flags, PYTHON, RANK, tmp_path)
    stalls = "\n".join(re.findall("commjob: stalled: (.*)", output))

    assert re.search(r"nccl:all_reduce #3 on data .* for rank 2 .*its last call was nccl:all_reduce #2 on data", stalls)
    assert re.search(r"for rank 3 .* in nccl:all_reduce #4 on data with 2048 bytes instead of 1024", stalls)
    assert re.search(r"rank [13] waits in nccl:recv for rank [13], which is in nccl:recv", stalls)
    assert "NCCL reports: #0-0 (27a079b828ff1a75) MISMATCH; Communicator ranks have different" in stalls
    assert "transport: nccl/Socket" in output
    assert re.search(r"degraded: NCCL uses sockets although pod local-worker-0 .* has an RDMA device", output)


def test_the_monitor_can_be_turned_off() -> None:
    script = "import commjob, sys, threading; commjob.world().barrier(); "
    script += "print(sys._current_frames(), threading.active_count())"
    assert re.search(r"_monitor\.py.*} 1\n", run("", OLDEST_PYTHON, "-c", script))  # the app does not see the thread
    assert "_monitor.py" not in run("", OLDEST_PYTHON, "-c", script, COMMJOB_MONITOR="false")
