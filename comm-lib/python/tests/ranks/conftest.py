from collections.abc import Iterator

import pytest

import commjob


@pytest.fixture
def comm(request: pytest.FixtureRequest) -> Iterator[commjob.Communicator]:
    """All three ranks, on a communicator that the test may leave failed."""
    session = commjob.session()
    with session.communicator(session.process_set("mpi://WORLD"), request.node.name) as communicator:
        yield communicator
        commjob.world().barrier()


@pytest.fixture(scope="module")
def process_group() -> Iterator[None]:
    import torch.distributed as dist  # noqa: PLC0415

    dist.init_process_group("commjob")
    yield
    dist.barrier()
    dist.destroy_process_group()
