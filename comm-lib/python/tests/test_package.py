"""The wheel, and the package outside a job."""

import importlib.metadata
import re
import shutil
from pathlib import Path

import pytest

import commjob
from commjob import _elements, _operations
from jobs import DIST, INJECT, OLDEST_PYTHON, PYTHON, ROOT, channel_constants, compile_c, execute, run

VERSION = re.findall(r"^  <version>(.*)<", (ROOT / "pom.xml").read_text(), re.MULTILINE)[0]
OPEN = """
import commjob
try:
    commjob.world()
except commjob.Error as error:
    print(error.reason.name, error)
"""


def test_the_codes_are_the_channels() -> None:
    constants = channel_constants()

    def family(prefix: str) -> dict[str, int]:
        return {name.removeprefix(prefix): value for name, value in constants.items() if name.startswith(prefix)}

    assert family("CODES_KIND_") == _operations.Kind.__members__
    assert family("CODES_ELEMENT_") == {name.upper(): code for code, name in enumerate(_elements.TYPES)}
    assert family("CODES_OPERATOR_") == {name.upper(): code for code, name in enumerate(_elements.OPS)}
    assert family("ERRORS_") == {"NONE": 0, **commjob.Reason.__members__}
    numbers = {name: value for name, value in vars(_operations).items() if isinstance(value, int)}
    numbers |= {"ANY_SOURCE": commjob.ANY_SOURCE, "ANY_TAG": commjob.ANY_TAG}
    assert numbers.items() <= family("SUBMISSION_").items()


def test_the_header_and_the_wheel_have_the_projects_version(tmp_path: Path) -> None:
    (source := tmp_path / "version.c").write_text(r"""
#include <commjob.h>
#include <stdio.h>
#if COMMJOB_VERSION >= COMMJOB_MAKE_VERSION(0, 1, 0)
int main(void) {
    printf("%d.%d.%d %d", COMMJOB_VERSION_MAJOR, COMMJOB_VERSION_MINOR, COMMJOB_VERSION_PATCH, COMMJOB_VERSION);
}
#endif
""")
    major, minor, patch = map(int, VERSION.split("."))
    printed = execute(compile_c(tmp_path / "version", source, f"-I{INJECT}/include"))
    assert printed == f"{VERSION} {major * 1_000_000 + minor * 1_000 + patch}"
    (wheel,) = importlib.metadata.distributions(path=[str(path) for path in DIST.glob("wheel/*.whl")])
    assert wheel.version == VERSION


def test_an_installed_wheel_wins_over_the_injected_package(tmp_path: Path) -> None:
    wheel = DIST / f"wheel/commjob-{VERSION}-py3-none-manylinux_2_17_x86_64.whl"
    execute(OLDEST_PYTHON, "-m", "pip", "install", "--no-index", "--no-cache-dir", "--target", tmp_path, wheel)
    script = "import commjob; commjob.world().barrier(); print(commjob.__file__)"
    assert f"{tmp_path}/commjob/__init__.py" in run("", OLDEST_PYTHON, "-c", script, PYTHONPATH=str(tmp_path))


@pytest.mark.parametrize(
    ("variables", "sentence"),
    [
        ({}, "NO_SIDECAR This program has no CommJob sidecar: "),
        ({"COMMJOB_ATTEMPT": "0", "RANK": "0", "LOCAL_RANK": "-1"}, "NO_SIDECAR No CommJob sidecar answers at "),
        ({"COMMJOB_ATTEMPT": "0"}, "INVALID_ARGUMENT Neither RANK nor LOCAL_RANK is set: "),
        ({"COMMJOB_ATTEMPT": "0", "RANK": "one"}, 'INVALID_ARGUMENT RANK must be a whole number, but is "one".'),
    ],
)
def test_without_a_sidecar(tmp_path: Path, variables: dict[str, str], sentence: str) -> None:
    output = execute(PYTHON, "-c", OPEN, PYTHONPATH=str(INJECT / "python"), COMMJOB_DIR=str(tmp_path), **variables)
    assert output.startswith(sentence)
    assert output.count("\n") == 1


def test_a_library_that_cannot_be_loaded(tmp_path: Path) -> None:
    shutil.copytree(INJECT / "python", tmp_path, dirs_exist_ok=True)
    (tmp_path / "commjob/libcommjob.so.0").write_text("For another system.")
    output = execute(PYTHON, "-c", OPEN, PYTHONPATH=str(tmp_path))
    assert re.fullmatch(r"NO_SIDECAR This Python .* cannot load libcommjob, which needs .*\n", output)


def test_registering_the_backend_leaves_a_gloo_group_its_default_backend() -> None:
    """It needs a new process: the other suites load PyTorch's "fake" backend, which takes the default away too."""
    script = """
import torch.distributed as dist
dist.init_process_group("cpu:gloo", store=dist.HashStore(), rank=0, world_size=1)
print(dist.Backend.COMMJOB, dist.group.WORLD.name())
"""
    assert execute(PYTHON, "-c", script, PYTHONPATH=str(INJECT / "python")) == "commjob gloo\n"
