"""Importing this registers the torch.distributed backend "commjob". From PyTorch 2.5 on, `import torch` does it."""

from __future__ import annotations

import torch.distributed as dist

from commjob.torch import _exit_code

__all__: list[str] = []

_exit_code.install()
if dist.is_available():
    from commjob.torch import _hooks

    _hooks.install()
