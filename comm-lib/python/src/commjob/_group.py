"""Ordered sets of ranks."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator

from commjob._errors import int32, invalid


class Group:
    """An immutable, ordered set of job ranks. A member's rank in the group is its position."""

    __module__ = "commjob"
    __slots__ = ("_job_ranks",)

    def __init__(self, job_ranks: Iterable[int]) -> None:
        self._job_ranks = tuple(int32(operator.index(rank), "rank") for rank in job_ranks)
        if len(set(self._job_ranks)) != len(self._job_ranks):
            raise invalid(f"A rank is named twice in {list(self._job_ranks)}.")

    @property
    def job_ranks(self) -> tuple[int, ...]:
        return self._job_ranks

    def job_rank(self, rank: int) -> int:
        """The job's rank for a rank of this group."""
        if not 0 <= rank < len(self):
            raise invalid(f"Rank {rank} is out of range for a group of {len(self)}.")
        return self._job_ranks[rank]

    def rank_of(self, job_rank: int) -> int | None:
        """This group's rank for a rank of the job, if it is a member."""
        return self._job_ranks.index(job_rank) if job_rank in self else None

    def union(self, other: Group) -> Group:
        """This group's members, then those of the other that are new."""
        return Group([*self, *other.difference(self)])

    def intersection(self, other: Group) -> Group:
        """The members that the other has too, in this group's order."""
        return self.difference(self.difference(other))

    def difference(self, other: Group) -> Group:
        """The members that the other lacks, in this group's order."""
        others = set(other)
        return Group(rank for rank in self if rank not in others)

    def include(self, ranks: Iterable[int]) -> Group:
        """The members with these ranks in this group, in the order given."""
        return Group(map(self.job_rank, ranks))

    def exclude(self, ranks: Iterable[int]) -> Group:
        """The members other than those with these ranks in this group."""
        return self.difference(self.include(ranks))

    def __len__(self) -> int:
        return len(self._job_ranks)

    def __iter__(self) -> Iterator[int]:
        return iter(self._job_ranks)

    def __contains__(self, job_rank: object) -> bool:
        return job_rank in self._job_ranks

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Group) and self._job_ranks == other._job_ranks

    def __hash__(self) -> int:
        return hash(self._job_ranks)

    def __repr__(self) -> str:
        return f"Group({list(self._job_ranks)})"
