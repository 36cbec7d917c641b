"""Stands between a script and the functions with which PyTorch makes process groups."""

from __future__ import annotations

import datetime as dt
import functools
import inspect
import os
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch.distributed import distributed_c10d

from commjob import _imports
from commjob._errors import invalid
from commjob.torch import _private, _watch

NAME = "commjob"
_OLDEST_TORCH = "2.7"


class Wishes(NamedTuple):
    """What our backend's hook gets in place of a script's options."""

    timeout: dt.timedelta | None = None
    description: str | None = None
    # PyTorch's own group for the tensors of other devices.
    others: Any = None


def _replaces_gloo() -> bool:
    return os.environ.get("COMMJOB_TORCH_BACKEND") == NAME


def _create_backend(options: Any, wishes: object) -> dist.ProcessGroup:
    from commjob.torch._factory import create_group  # noqa: PLC0415

    known = wishes if isinstance(wishes, Wishes) else Wishes(options.timeout)
    return create_group(options, known.timeout, known.description, known.others)


def _require_supported() -> None:
    if not _private.supports_python_groups():
        raise invalid(f"The commjob backend needs PyTorch {_OLDEST_TORCH} or later, and this is {torch.__version__}.")


def _devices_of(backend: str) -> dict[str, str]:
    """The backend of each device that the group will have."""
    devices = _private.backends_by_device(backend)
    if _replaces_gloo() and devices.get("cpu") == "gloo":
        usable = torch.cuda.is_available() or ":" in backend
        return {**{device: name for device, name in devices.items() if usable}, "cpu": NAME}
    return devices


def _create_ours(create: _private.CreateGroup, arguments: dict[str, Any], devices: dict[str, str]) -> tuple[Any, Any]:
    _require_supported()
    other_devices = {device: name for device, name in devices.items() if device != "cpu"}
    if NAME in other_devices.values():
        raise invalid(f'The backend "{arguments["backend"]}" is not supported: commjob serves only the CPU.')
    others = None
    if other_devices:
        config = ",".join(f"{device}:{name}" for device, name in other_devices.items())
        others, store = create({**arguments, "backend": dist.Backend(config)})
        if store is None:
            return others, store  # this rank is no member
        _private.unregister(others)
    timeout = None if arguments["timeout"] is dist.default_pg_timeout else arguments["timeout"]
    wishes = Wishes(timeout, arguments["group_desc"], others)
    group, store = create({**arguments, "backend": dist.Backend(NAME), "backend_options": wishes, "device_id": None})
    if others is not None:
        _private.share_backends(group, others, other_devices)
        _private.register_as(group, ",".join(f"{device}:{name}" for device, name in devices.items()), devices)
        group.bound_device_id = others.bound_device_id
    return group, store


def _create_group(create: _private.CreateGroup, arguments: dict[str, Any]) -> tuple[Any, Any]:
    devices = _devices_of(str(arguments["backend"]))
    libraries = list(devices.values())
    _watch.before_group(libraries)
    group, store = _create_ours(create, arguments, devices) if NAME in libraries else create(arguments)
    if store is not None:
        if NAME not in libraries:
            _private.restore_default_backend(group)
        name, description = arguments["group_name"], arguments["group_desc"]
        ranks = arguments["global_ranks_in_group"] or range(arguments["group_size"])
        _watch.after_group(libraries, name, description or f"group {name}", ranks)
    return group, store


def _number(given: object, variable: str) -> int:
    text = os.environ.get(variable, "")
    return given if isinstance(given, int) and given >= 0 else int(text) if text.isdigit() else -1


def _wrap_init() -> None:
    init = dist.init_process_group
    signature = inspect.signature(init)

    @functools.wraps(init)
    def init_process_group(*args: Any, **kwargs: Any) -> None:
        arguments = signature.bind(*args, **kwargs).arguments
        if NAME in str(arguments.get("backend")):
            _require_supported()  # before the ranks wait for each other
        rank = _number(arguments.get("rank"), "RANK")
        with _watch.joining(rank, _number(arguments.get("world_size"), "WORLD_SIZE")):
            init(*args, **kwargs)

    dist.init_process_group = distributed_c10d.init_process_group = init_process_group


def _wrap_monitored_barrier() -> None:
    """PyTorch refuses it for any backend that is not named gloo."""
    barrier = dist.monitored_barrier

    @functools.wraps(barrier)
    def monitored_barrier(group: Any = None, timeout: Any = None, wait_all_ranks: bool = False) -> None:
        chosen: Any = group or dist.group.WORLD
        is_ours = isinstance(chosen, dist.ProcessGroup) and chosen.name() == NAME
        if is_ours:
            chosen.monitored_barrier(dt.timedelta(seconds=timeout) if isinstance(timeout, float) else timeout)
        else:
            barrier(group, timeout, wait_all_ranks)

    dist.monitored_barrier = distributed_c10d.monitored_barrier = monitored_barrier


def install() -> None:
    dist.Backend.register_backend(NAME, _create_backend, extended_api=True, devices=["cpu"])
    if not _private.intercept_new_groups(_create_group) and _replaces_gloo():
        raise invalid(f"torchBackend has no effect, because it does not know PyTorch {torch.__version__}.")
    _wrap_init()
    _wrap_monitored_barrier()
    _imports.after_import("accelerate.state", functools.partial(_private.let_accelerate_use, NAME))
    _watch.start_if_rank()
