from collections.abc import Iterator

import pytest

from jobs import SharedJob


@pytest.fixture(scope="session")
def job(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SharedJob]:
    shared = SharedJob(tmp_path_factory.mktemp("job"))
    yield shared
    assert shared.close() == 0
