"""What the package needs of PyTorch's and Accelerate's private names. Each use checks that its name exists."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed import distributed_c10d

_DUMPS = {"gloo": "_dump_fr_trace_json", "nccl": "_dump_nccl_trace_json"}
_GROUP_HELPER = "_new_process_group_helper"
_GROUP_PARAMETERS = {"backend", "backend_options", "group_name", "group_desc", "timeout", "pg_tag"}
_FSDP_MODULE = "torch.distributed.fsdp._fully_shard._fsdp_collectives"

# Takes the helper's arguments by their names, and returns the group and its store.
CreateGroup = Callable[[dict[str, Any]], tuple[Any, Any]]


def supports_python_groups() -> bool:
    """Before PyTorch 2.7, a call from C++ loses its Python handle, so DDP waits for ever."""
    return hasattr(dist.ProcessGroup, "shutdown")


def flight_recorder(library: str) -> Callable[[bool, bool], bytes] | None:
    dump: Callable[[bool, bool], bytes] | None = getattr(torch._C._distributed_c10d, _DUMPS[library], None)
    return dump


def recorder_size_variable() -> str:
    """It got a new name when Gloo got a recorder, and the old name now causes a warning."""
    return "TORCH_FR_BUFFER_SIZE" if flight_recorder("gloo") else "TORCH_NCCL_TRACE_BUFFER_SIZE"


def why_no_recorder(library: str) -> str:
    return f"PyTorch {torch.__version__} has no flight recorder for it ({_DUMPS[library]})"


def intercept_new_groups(create: Callable[[CreateGroup, dict[str, Any]], tuple[Any, Any]]) -> bool:
    """A backend's own hook learns neither a group's description nor its other devices. Returns whether it can."""
    helper = getattr(distributed_c10d, _GROUP_HELPER, None)
    if helper is None:
        return False
    signature = inspect.signature(helper)
    if not {name.replace("pg_options", "backend_options") for name in signature.parameters} >= _GROUP_PARAMETERS:
        return False

    @functools.wraps(helper)
    def intercepted(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return create(lambda arguments: helper(**arguments), dict(bound.arguments))

    setattr(distributed_c10d, _GROUP_HELPER, intercepted)
    return True


def backends_by_device(backend: str) -> dict[str, str]:
    return {device: str(name) for device, name in distributed_c10d.BackendConfig(backend).device_backend_map.items()}  # type: ignore[arg-type]


def restore_default_backend(group: Any) -> None:
    """If any plugin is registered, PyTorch leaves a group such as "cpu:gloo" without a default backend."""
    if hasattr(group, "_set_default_backend") and group.name() == "undefined":
        group._set_default_backend(dist.ProcessGroup.BackendType.GLOO)


def unregister(group: Any) -> None:
    """Frees its name for the group of ours that will own it."""
    world = distributed_c10d._world
    torch._C._distributed_c10d._unregister_process_group(group.group_name)
    for table in (world.pg_map, world.pg_names, world.pg_backend_config, world.pg_to_tag):
        table.pop(group, None)
    for groups in world.tags_to_pg.values():
        groups[:] = [other for other in groups if other is not group]


def register_as(group: Any, backend: str, devices: dict[str, str]) -> None:
    """What get_backend and get_backend_config return for it."""
    world = distributed_c10d._world
    world.pg_map[group] = (backend, world.pg_map[group][1])
    world.pg_backend_config[group] = ",".join(f"{device}:{name}" for device, name in devices.items())


def serve_cpu(group: Any) -> None:
    group._register_backend(torch.device("cpu"), dist.ProcessGroup.BackendType.CUSTOM, None)


def share_backends(group: Any, source: Any, devices: dict[str, str]) -> None:
    for device, name in devices.items():
        kind = dist.Backend.backend_type_map[name]
        group._register_backend(torch.device(device), kind, source._get_backend(torch.device(device)))
        group._set_default_backend(kind)


def is_profiling() -> bool:
    return bool(torch._C._autograd._profiler_enabled())


def hide_from_compiler(function: Callable[..., Any]) -> Callable[..., Any]:
    """torch.compiler.disable would import Dynamo, which takes seconds, so this waits until the script has."""
    disabled = None

    @functools.wraps(function)
    def hidden(*args: Any, **kwargs: Any) -> Any:
        nonlocal disabled
        if disabled is None:
            if "torch._dynamo.eval_frame" not in sys.modules:
                return function(*args, **kwargs)
            disabled = torch.compiler.disable(function)
        return disabled(*args, **kwargs)

    return hidden


def fsdp_allocator() -> Any:
    """The class that allocates FSDP2's buffers, once the script has imported it. PyTorch has it from 2.9 on."""
    return getattr(sys.modules.get(_FSDP_MODULE), "DefaultAllocMixin", None)


def accelerate_trains_alone() -> bool:
    """Without its CPU flag Accelerate joins the world, and then does not use it."""
    state = getattr(sys.modules.get("accelerate.state"), "AcceleratorState", None)
    return bool(getattr(state, "_shared_state", {}).get("num_processes") == 1)


def let_accelerate_use(backend: str, state_module: Any) -> None:
    """On CPUs Accelerate replaces any backend with Gloo, and then refuses the one that was asked for."""
    state = getattr(state_module, "PartialState", None)
    prepare = getattr(state, "_prepare_backend", None)
    if state is None or prepare is None:
        return
    signature = inspect.signature(prepare)

    @functools.wraps(prepare)
    def prepare_ours(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).arguments
        chosen, kind = prepare(*args, **kwargs)
        if arguments.get("backend") != backend:
            return chosen, kind
        if kind == state_module.DistributedType.NO:
            _, kind = prepare(**{**arguments, "cpu": True})
        return backend, kind

    state._prepare_backend = prepare_ours
