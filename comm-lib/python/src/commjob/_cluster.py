"""The job's pods, with their roles, nodes and ranks."""

from __future__ import annotations

import bisect
import dataclasses
import functools

from commjob import _native
from commjob._errors import invalid


@dataclasses.dataclass(frozen=True)
class Pod:
    name: str
    role: str
    node: str
    address: str
    ranks: range


@dataclasses.dataclass(frozen=True)
class Cluster:
    """The job's attempt as one rank sees it. Its pods are in the order of their ranks."""

    rank: int
    size: int
    local_rank: int
    attempt: int
    pods: tuple[Pod, ...]

    @property
    def pod(self) -> Pod:
        """This rank's pod."""
        return self.pod_of(self.rank)

    @property
    def roles(self) -> dict[str, list[int]]:
        """The ranks of each role."""
        return self._ranks_by("role")

    @property
    def nodes(self) -> dict[str, list[int]]:
        """The ranks on each node."""
        return self._ranks_by("node")

    def pod_of(self, rank: int) -> Pod:
        if not 0 <= rank < self.size:
            raise invalid(f"Rank {rank} is out of range for a job of {self.size}.")
        return self.pods[bisect.bisect_right(self._ends, rank)]

    @functools.cached_property
    def _ends(self) -> list[int]:
        return [pod.ranks.stop for pod in self.pods]

    def _ranks_by(self, field: str) -> dict[str, list[int]]:
        ranks: dict[str, list[int]] = {}
        for pod in self.pods:
            ranks.setdefault(getattr(pod, field), []).extend(pod.ranks)
        return ranks


def _pod(line: _native.Pod) -> Pod:
    name, role, node, address = map(_native.text, (line.name, line.role, line.node, line.address))
    return Pod(name, role, node, address, range(line.first_rank, line.first_rank + line.ranks))


def describe(job: _native.Job) -> Cluster:
    pods = tuple(_pod(line.contents) for line in job.pods[: job.pod_count])
    return Cluster(job.rank, job.size, job.local_rank, job.attempt, pods)
