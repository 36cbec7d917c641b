"""libcommjob: its own suite under the sanitizers, and what it asks of a system."""

import os
import re
import shutil
from pathlib import Path

import pytest

from jobs import INJECT, PYTHON, ROOT, compile_c, execute, run, run_three_ranks

C = ROOT / "comm-lib/c"
LIBRARY = INJECT / "lib/libcommjob.so.0"
EXAMPLE = ROOT / "examples/c/pi.c"


@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_suite(tmp_path: Path, sanitizers: str) -> None:
    options = ["-D_GNU_SOURCE", "-g", "-pthread", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-Wno-tsan"]
    sources = [*C.glob("src/*.c"), *C.glob("test/*.c")]
    suite = compile_c(tmp_path / "suite", *options, f"-I{C}/include", f"-I{ROOT}/build/c", *sources)
    assert len(re.findall(r"\b[1-9]\d* passed", run_three_ranks(suite))) == 3


def test_the_example_builds_with_pkg_config(tmp_path: Path) -> None:
    pkg_config = Path(PYTHON).with_name("pkgconf")
    flags = execute(pkg_config, "--cflags", "--libs", "commjob", PKG_CONFIG_PATH=str(INJECT / "lib/pkgconfig"))
    program = compile_c(tmp_path / "pi", EXAMPLE, *flags.split())
    assert run("--pods 2 --ranks-per-pod 2", program).count("of 4: pi is 3.1415926536") == 4
    alone = execute(program, status=1, LD_LIBRARY_PATH=str(LIBRARY.parent))
    assert alone == "pi: This program has no CommJob sidecar: start it in a CommJob or with `commjob run`.\n"


def test_it_works_on_musl(tmp_path: Path) -> None:
    loader = shutil.which("ld-musl-x86_64.so.1", path="/lib")
    if loader is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("It needs the Debian package musl.")
    program = compile_c(tmp_path / "pi", EXAMPLE, f"-I{INJECT}/include", LIBRARY)
    assert run("--pods 2", loader, program).count("of 2: pi is 3.1415926536") == 2


def test_it_needs_only_an_old_libc() -> None:
    headers = execute("x86_64-conda-linux-gnu-readelf", "--dynamic", "--version-info", LIBRARY)
    assert set(re.findall(r"(?:Shared library|rpath|runpath): \[(.*)\]", headers)) == {"libc.so.6", "libpthread.so.0"}
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 17


def test_it_exports_what_its_header_declares() -> None:
    exported = set(re.findall(r" T (\w+)", execute("x86_64-conda-linux-gnu-nm", "--dynamic", LIBRARY)))
    declared = set(re.findall(r"^\w[\w *]*\b(commjob_\w+)\(", (INJECT / "include/commjob.h").read_text(), re.MULTILINE))
    assert {name for name in exported if not name.startswith(("commjob_binding_", "_init", "_fini"))} == declared
