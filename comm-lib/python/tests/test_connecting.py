"""How libcommjob finds its sidecar and rank, and agrees on a channel version."""

import concurrent.futures
import socket
import struct
from pathlib import Path

import pytest

import commjob
from jobs import C_FLAGS, INJECT, PYTHON, ROOT, TIMEOUT_SECONDS, C, channel_constants, compile_c, execute

TABLE = ROOT / "comm-lib/channel/src/test/resources/discovery-cases.tsv"
CASES = [line.split("\t") for line in TABLE.read_text().splitlines() if line and not line.startswith("#")]


@pytest.fixture(scope="module")
def print_environment(tmp_path_factory: pytest.TempPathFactory) -> Path:
    sources = (C / "test/programs/print_environment.c", C / "src/channel/environment.c", C / "src/base/error.c")
    return compile_c(tmp_path_factory.mktemp("c") / "print_environment", *C_FLAGS, *sources)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_the_table_shared_with_the_java_client(print_environment: Path, case: list[str]) -> None:
    _, variables, *found, error, message = case
    output = execute("env", "-i", *([] if variables == "-" else variables.split()), print_environment)
    if error == "-":
        assert output.split() == found
    else:
        assert output.startswith(f"error {commjob.Reason[error].value}: {message}")


def test_a_sidecar_that_answers_with_another_version(tmp_path: Path) -> None:
    """A real sidecar never does that, so a socket and a file play its part."""
    channel = channel_constants()
    magic, version = channel["HANDSHAKE_MAGIC"], channel["HANDSHAKE_VERSION"]
    session = bytearray(channel["SESSION_LAYOUT_FILE_BYTES"])
    struct.pack_into("i", session, channel["SESSION_LAYOUT_VERSION_AT"], version + 1)
    (tmp_path / "attempt-0").mkdir()
    (tmp_path / "attempt-0/session-7").write_bytes(session)
    variables = {"PYTHONPATH": str(INJECT / "python"), "COMMJOB_DIR": str(tmp_path), "COMMJOB_ATTEMPT": "0"}
    with socket.socket(socket.AF_UNIX) as listener, concurrent.futures.ThreadPoolExecutor() as pool:
        listener.bind(str(tmp_path / "channel.sock"))
        listener.listen()
        listener.settimeout(TIMEOUT_SECONDS)
        client = pool.submit(execute, PYTHON, "-c", "import commjob; commjob.Session(5)", status=1, **variables)
        with listener.accept()[0] as connection:
            hello = struct.unpack("4i", connection.recv(16, socket.MSG_WAITALL))
            connection.sendall(struct.pack("4i", magic, 7, 0, 0))
    assert hello == (magic, version, 5, 0)
    assert (
        f"asked for channel version {version}, but the sidecar answered with version {version + 1}" in client.result()
    )
