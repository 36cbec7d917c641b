"""What PyTorch's own process group does for every call, which a group written in Python must do itself."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch

from commjob.torch import _private

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _is_on_cpu(arguments: Any) -> bool:
    """Looks at the first tensor, in lists too. A call without any counts as the CPU's."""
    for argument in arguments:
        if isinstance(argument, torch.Tensor):
            return argument.is_cpu
        if isinstance(argument, (list, tuple)) and argument:
            return _is_on_cpu(argument)
    return True


def entry_point(event: str, lasting_name: str | None = None) -> Callable[[_Method], _Method]:
    """Passes other devices' tensors on, shows the call to the profiler as this event, and keeps the compiler out.

    The lasting name is one that the method has in every supported release.
    """

    def decorate(method: _Method) -> _Method:
        name = lasting_name or method.__name__

        @functools.wraps(method)
        def entered(group: Any, *args: Any, **kwargs: Any) -> Any:
            if group.others is not None and not _is_on_cpu((*args, *kwargs.values())):
                return getattr(group.others, name)(*args, **kwargs)
            if _private.is_profiling():
                with torch.profiler.record_function(f"commjob:{event}"):
                    return method(group, *args, **kwargs)
            return method(group, *args, **kwargs)

        return cast("_Method", _private.hide_from_compiler(entered))

    return decorate
