"""Importing this registers the torch.distributed backend "commjob". From PyTorch 2.5 on, `import torch` does it."""

from __future__ import annotations

import sys
from typing import Any

import torch.distributed as dist

__all__: list[str] = []


def _create(options: Any, _: object) -> dist.ProcessGroup:
    from commjob.torch._joining import create_group  # noqa: PLC0415

    # PyTorch tells a backend nothing about the others that were asked for, and would drop them without a word.
    return create_group(options, sys._getframe(1).f_locals.get("backend_config"))


class _Plugins(dict[str, Any]):
    """Once keys() shows a plugin, PyTorch leaves a "cpu:gloo" group with no default backend. So ours is hidden."""

    def keys(self) -> Any:
        return [name for name in self if name != "COMMJOB"]


if dist.is_available():
    dist.Backend._plugins = _Plugins(dist.Backend._plugins)
    dist.Backend.register_backend("commjob", _create, extended_api=True, devices=["cpu"])
