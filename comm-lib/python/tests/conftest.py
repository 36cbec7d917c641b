from collections.abc import Iterator
from pathlib import Path

import pytest

from jobs import SharedJob


@pytest.fixture(autouse=True)
def _own_state_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def job(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SharedJob]:
    shared = SharedJob(tmp_path_factory.mktemp("job"))
    yield shared
    assert shared.close() == 0
