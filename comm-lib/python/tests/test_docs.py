"""Runs the examples of the manual."""

import re
from pathlib import Path

from jobs import INJECT, PYTHON, ROOT, compile_c, run


def examples(page: str, language: str) -> list[str]:
    return re.findall(f"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def test_python() -> None:
    script = "\n".join([*examples("python.md", "python"), "print('total', total.item(), names.decode())"])
    assert run("--pods 2", PYTHON, "-c", script).count("total 2.0 r0r1") == 2


def test_c(tmp_path: Path) -> None:
    (source := tmp_path / "hello.c").write_text(*examples("c.md", "c"))
    program = compile_c(tmp_path / "hello", source, f"-I{INJECT}/include", INJECT / "lib/libcommjob.so")
    assert run("--pods 2", program).count("there are 2 ranks") == 2
