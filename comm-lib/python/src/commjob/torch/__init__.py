"""Importing this registers the torch.distributed backend "commjob". From PyTorch 2.5 on, `import torch` does it."""

from __future__ import annotations

import sys
from typing import Any

import torch.distributed as dist

from commjob.torch import _exit_code

__all__: list[str] = []


def _create(options: Any, _: object) -> dist.ProcessGroup:
    from commjob.torch._factory import create_group  # noqa: PLC0415

    # PyTorch tells a backend neither which others were requested, nor whether the timeout is only its default.
    caller = sys._getframe(1).f_locals
    timeout = None if caller.get("timeout") is dist.default_pg_timeout else options.timeout
    return create_group(options, caller.get("backend_config"), timeout)


class _Plugins(dict[str, Any]):
    """Hides our plugin: if keys() lists any, PyTorch leaves a "cpu:gloo" group without a default backend."""

    def keys(self) -> Any:
        return [name for name in self if name != "COMMJOB"]


_exit_code.install()
if dist.is_available():
    dist.Backend._plugins = _Plugins(dist.Backend._plugins)
    dist.Backend.register_backend("commjob", _create, extended_api=True, devices=["cpu"])
