"""Times torch.distributed on float32 as `commjob bench` times ours; docs/performance.md gives the method.

    torch_bench.py BACKEND GAP_MS TURNS_FOLDER

It runs as each rank. Rank 0 prints one JSON object when it is ready, and one after each turn.
"""

import importlib
import itertools
import json
import statistics
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import torch
import torch.distributed as dist

PERIOD = 8191
RANK_STRIDE = 2503
OVERLAP_SLEEP_SECONDS = 0.5
DDP_WIDTH = 512
DDP_SAMPLES = 8
DDP_STEPS_PER_TURN = 4
MAX_BATCH = 50
MAX_BATCH_WITH_GAP = 10


class Work(Protocol):
    """Call number `call` uses the buffers of `slot`."""

    def fill(self, slot: int, call: int) -> None: ...

    def run(self, slot: int) -> float:
        """Returns the seconds that do not count."""

    def count_wrong(self, slot: int, call: int) -> int: ...


class Collective:
    """PyTorch's allreduce and broadcast are in place."""

    def __init__(self, name: str, size: int, batch: int) -> None:
        self.name, self.rank, self.ranks = name, dist.get_rank(), dist.get_world_size()
        self.block = max(1, size // 4 // self.ranks)
        in_place = name in ("allreduce", "overlap", "broadcast")
        total = size // 4 if in_place else self.block * self.ranks
        self.inputs = [torch.empty(self.block if name == "allgather" else total) for _ in range(batch)]
        output_count = self.block if name == "reducescatter" else total
        self.outputs = self.inputs if in_place else [torch.empty(output_count) for _ in range(batch)]
        # Whole numbers small enough for their sum to be exact in any order.
        self.values = (torch.arange(PERIOD) ** 2 * 2654435761 % (2**24 // self.ranks)).float()
        self.sums = torch.stack([self.values.roll(-rank * RANK_STRIDE) for rank in range(self.ranks)]).sum(0)

    def fill(self, slot: int, call: int) -> None:
        for actual, expected in periods(self.inputs[slot], self.values, self.rank * RANK_STRIDE + call):
            actual.copy_(expected)

    def run(self, slot: int) -> float:
        source, target = self.inputs[slot], self.outputs[slot]
        match self.name:
            case "allreduce":
                dist.all_reduce(source)
            case "broadcast":
                dist.broadcast(source, 0)
            case "allgather":
                dist.all_gather_single(target, source)
            case "reducescatter":
                dist.reduce_scatter_single(target, source)
            case "alltoall":
                dist.all_to_all_single(target, source)
            case "overlap":
                return sleep_beside_allreduce(source)
            case _:
                sys.exit(f"torch_bench.py: cannot time {self.name!r}")
        return 0

    def count_wrong(self, slot: int, call: int) -> int:
        output = self.outputs[slot]
        start = call + (self.rank * self.block if self.name in ("reducescatter", "alltoall") else 0)
        if self.name in ("allgather", "alltoall"):
            blocks = enumerate(output.split(self.block))
            pairs = [pair for rank, block in blocks for pair in periods(block, self.values, rank * RANK_STRIDE + start)]
        else:
            pairs = periods(output, self.values if self.name == "broadcast" else self.sums, start)
        return sum(int(torch.count_nonzero(actual != expected)) for actual, expected in pairs)


class TrainingStep:
    """One step of DDP on a model of about this size. The ranks see different data, and must keep equal weights."""

    def __init__(self, size: int) -> None:
        layers = max(1, size // (4 * DDP_WIDTH**2))
        model = torch.nn.Sequential(*(torch.nn.Linear(DDP_WIDTH, DDP_WIDTH, bias=False) for _ in range(layers)))
        for weights in model.parameters():
            torch.nn.init.orthogonal_(weights)
        self.model = torch.nn.parallel.DistributedDataParallel(model)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.01)
        self.samples = torch.empty(DDP_SAMPLES, DDP_WIDTH)

    def fill(self, slot: int, call: int) -> None:
        self.samples.normal_(generator=torch.Generator().manual_seed(dist.get_rank() * PERIOD + call))

    def run(self, slot: int) -> float:
        self.optimizer.zero_grad()
        self.model(self.samples).square().mean().backward()
        self.optimizer.step()
        return 0

    def count_wrong(self, slot: int, call: int) -> int:
        own = torch.stack([weights.detach().double().sum() for weights in self.model.parameters()])
        first = own.clone()
        dist.broadcast(first, 0)
        return int(torch.count_nonzero(own != first))


def periods(tensor: torch.Tensor, pattern: torch.Tensor, start: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Pairs the tensor's whole periods, and its rest, with what the pattern has there."""
    period = pattern.roll(-start)
    whole = len(tensor) // PERIOD * PERIOD
    return [(tensor[:whole].view(-1, PERIOD), period), (tensor[whole:], period[: len(tensor) - whole])]


def sleep_beside_allreduce(tensor: torch.Tensor) -> float:
    pending = dist.all_reduce(tensor, async_op=True)
    asleep_at = time.perf_counter()
    time.sleep(OVERLAP_SLEEP_SECONDS)
    slept = time.perf_counter() - asleep_at
    pending.wait()
    return slept


def compute(seconds: float) -> float:
    """Keeps the core busy, and returns how long that took."""
    start = now = time.perf_counter()
    while now < start + seconds:
        now = time.perf_counter()
    return now - start


class Rounds:
    def __init__(self, work: Work, gap_seconds: float) -> None:
        self.work, self.gap_seconds, self.calls_made, self.wrong = work, gap_seconds, 0, 0

    def run(self, calls: int) -> float:
        """Returns this rank's microseconds for each call."""
        for slot in range(calls):
            self.work.fill(slot, self.calls_made + slot)
        dist.barrier()
        start = time.perf_counter()
        for slot in range(calls):
            start += (compute(self.gap_seconds) if self.gap_seconds else 0) + self.work.run(slot)
        seconds = time.perf_counter() - start
        dist.barrier()
        self.wrong += sum(self.work.count_wrong(slot, self.calls_made + slot) for slot in range(calls))
        self.calls_made += calls
        return seconds * 1e6 / calls


def over_all_ranks(values: list[float], op: dist.ReduceOp.RedOpType) -> list[float]:
    tensor = torch.tensor(values, dtype=torch.float64)
    dist.all_reduce(tensor, op)
    return tensor.tolist()


def any_rank_is_before(seconds: float) -> bool:
    return over_all_ranks([seconds - time.perf_counter()], dist.ReduceOp.MAX)[0] > 0


def take_turn(rounds: Rounds, batch: int, seconds: float) -> float:
    end_at = time.perf_counter() + seconds
    micros = [rounds.run(batch)]
    while any_rank_is_before(end_at):
        micros.append(rounds.run(batch))
    return statistics.median(over_all_ranks(micros, dist.ReduceOp.MAX))


def take_training_turn(rounds: Rounds) -> float:
    """The mean, since every step of a job counts."""
    return statistics.mean(over_all_ranks([rounds.run(1) for _ in range(DDP_STEPS_PER_TURN)], dist.ReduceOp.MAX))


def report(fields: dict[str, float]) -> None:
    if dist.get_rank() == 0:
        print(json.dumps(fields), flush=True)


def serve(turns: Iterable[str], gap_seconds: float) -> None:
    for (name, size), lines in itertools.groupby(map(str.split, turns), lambda words: (words[0], int(words[1]))):
        batch = max(1, min((256 << 10) // size, MAX_BATCH_WITH_GAP if gap_seconds else MAX_BATCH))
        rounds = Rounds(TrainingStep(size) if name == "ddp" else Collective(name, size, batch), gap_seconds)
        for *_, milliseconds in lines:
            micros = (
                take_training_turn(rounds) if name == "ddp" else take_turn(rounds, batch, float(milliseconds) / 1e3)
            )
            wrong = max(rounds.wrong, int(over_all_ranks([rounds.wrong], dist.ReduceOp.SUM)[0]))
            report({"medianMicros": micros, "wrong": wrong})


def main() -> None:
    backend, gap_ms, folder = sys.argv[1:]
    if backend == "commjob":
        importlib.import_module("commjob")
    torch.set_num_threads(1)
    dist.init_process_group(backend)
    dist.barrier()
    with Path(folder, str(dist.get_rank())).open() as turns:
        report({})
        serve(turns, float(gap_ms) / 1e3)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
