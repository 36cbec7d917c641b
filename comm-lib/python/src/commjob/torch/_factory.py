"""Creates a process group and its communicator."""

from __future__ import annotations

import datetime as dt
import os
import uuid
from typing import Any

import torch.distributed as dist

from commjob._default import session_as
from commjob._errors import invalid
from commjob._group import Group
from commjob._session import Session
from commjob.torch import _arena
from commjob.torch._process_group import ProcessGroup


def _check_size(world_size: int, session: Session) -> None:
    if world_size != session.size:
        pods = len(session.cluster().pods)
        raise invalid(
            f"world_size is {world_size} but the job has {session.size} ranks in {pods} pods: leave world_size to the "
            "environment, and set ranksPerPod to the number of processes that each pod starts."
        )


def _exchange_job_ranks(store: Any, session: Session, rank: int, size: int) -> list[int]:
    store.set(f"commjob/job-rank/{rank}", str(session.rank))
    return [int(store.get(f"commjob/job-rank/{member}")) for member in range(size)]


def _open_session(rank: int | None, world_size: int) -> Session:
    # A wrong world size also produces ranks that belong to other pods, so it is checked first.
    first_rank = os.environ.get("COMMJOB_FIRST_RANK", "")
    if first_rank.isdigit() and os.environ.get("WORLD_SIZE") != str(world_size):
        with Session(int(first_rank)) as temporary:
            _check_size(world_size, temporary)
    session = session_as(rank)
    _check_size(world_size, session)
    return session


def create_group(options: Any, timeout: dt.timedelta | None, description: str | None, others: Any) -> ProcessGroup:
    store, rank, size = options.store, options.group_rank, options.group_size
    members = options.global_ranks_in_group or range(size)
    world_size = dist.get_world_size() if options.global_ranks_in_group else size
    if "TORCHELASTIC_RUN_ID" in os.environ:
        # torchrun may number the pods differently from the job.
        session = _open_session(None, world_size)
        members = _exchange_job_ranks(store, session, rank, size)
    else:
        session = _open_session(members[rank], world_size)

    # A token from the store matches the members, even if they have created different numbers of groups before.
    token = store.compare_set("commjob/token", "", uuid.uuid4().hex[:8]).decode()
    tag = f"{description[:48]} ({token})" if description else f"torch-{options.group_id[:64]}-{token}"
    communicator = session.communicator(Group(members), tag)
    _arena.serve_ddp(ProcessGroup)
    group = ProcessGroup(store, communicator, others)
    if timeout is not None:
        group.set_timeout(timeout)
    return group
