"""libcommjob: its own suite under the sanitizers, its examples, and what it needs from the system."""

import os
import re
import shutil
from pathlib import Path

import pytest

from jobs import C_FLAGS, INJECT, PYTHON, ROOT, C, SharedJob, compile_c, execute

LIBRARY = INJECT / "lib/libcommjob.so.0"
EXAMPLE = ROOT / "examples/c/pi.c"


@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_suite(job: SharedJob, tmp_path: Path, sanitizers: str) -> None:
    options = [*C_FLAGS, "-g", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-Wno-tsan"]
    sources = [*C.glob("src/*/*.c"), *C.glob("test/*.c")]
    suite = compile_c(tmp_path / "suite", *options, *sources)
    assert len(re.findall(r"\b[1-9]\d* passed", job.run(suite))) == 3


def test_the_example_builds_with_pkg_config(job: SharedJob, tmp_path: Path) -> None:
    pkg_config = Path(PYTHON).with_name("pkgconf")
    flags = execute(pkg_config, "--cflags", "--libs", "commjob", PKG_CONFIG_PATH=str(INJECT / "lib/pkgconfig"))
    program = compile_c(tmp_path / "pi", EXAMPLE, *flags.split())
    assert job.run(program).count("of 3: pi is 3.1415926536") == 3
    alone = execute(program, status=1, LD_LIBRARY_PATH=str(LIBRARY.parent))
    assert alone == "pi: This program has no CommJob sidecar: start it in a CommJob or with `commjob run`.\n"


def test_the_manuals_example(job: SharedJob, tmp_path: Path) -> None:
    examples = re.findall("^```c\n(.*?)^```", (ROOT / "docs/c.md").read_text(), re.MULTILINE | re.DOTALL)
    (source := tmp_path / "hello.c").write_text(*examples)
    program = compile_c(tmp_path / "hello", source, f"-I{INJECT}/include", INJECT / "lib/libcommjob.so")
    assert job.run(program).count("there are 3 ranks") == 3


def test_it_works_on_musl(job: SharedJob, tmp_path: Path) -> None:
    loader = shutil.which("ld-musl-x86_64.so.1", path="/lib")
    if loader is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("It needs the Debian package musl.")
    program = compile_c(tmp_path / "pi", EXAMPLE, f"-I{INJECT}/include", LIBRARY)
    assert job.run(loader, program).count("of 3: pi is 3.1415926536") == 3


def test_it_needs_only_an_old_libc() -> None:
    headers = execute("x86_64-conda-linux-gnu-readelf", "--dynamic", "--version-info", LIBRARY)
    assert set(re.findall(r"(?:Shared library|rpath|runpath): \[(.*)\]", headers)) == {"libc.so.6", "libpthread.so.0"}
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 17


def test_it_exports_what_its_header_declares() -> None:
    exported = set(re.findall(r" T (\w+)", execute("x86_64-conda-linux-gnu-nm", "--dynamic", LIBRARY)))
    declared = set(re.findall(r"^\w[\w *]*\b(commjob_\w+)\(", (INJECT / "include/commjob.h").read_text(), re.MULTILINE))
    assert {name for name in exported if not name.startswith(("commjob_binding_", "_init", "_fini"))} == declared
