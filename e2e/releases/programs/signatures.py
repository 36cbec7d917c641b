"""Prints the public surface of the commjob package that is on the path.

Each parameter has a line of its own, so that a new optional one only adds a line. Annotations are left out, since they
name private aliases.
"""

from __future__ import annotations

import enum
import inspect
import typing
from collections.abc import Iterator
from importlib import metadata

import commjob

# The package makes the objects of its other classes, so their constructors may change.
CONSTRUCTED_BY_USERS = {"Cluster", "Error", "Group", "Pod", "Session", "Status"}
PROTOCOLS = {f"__{name}__" for name in ["contains", "enter", "eq", "exit", "getitem", "hash", "iter", "len"]}


def function_lines(name: str, function: typing.Any) -> Iterator[str]:
    yield f"{name}()"
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, parameter in enumerate(parameters):
        place = "keyword" if parameter.kind == parameter.KEYWORD_ONLY else str(position)
        yield f"{name}() {place}: {parameter.replace(annotation=parameter.empty)}"


def is_public(cls: type) -> bool:
    return cls.__module__ == "builtins" or getattr(commjob, cls.__name__, None) is cls


def class_lines(name: str, cls: type) -> Iterator[str]:
    yield from (f"{name} extends {base.__name__}" for base in cls.__mro__[1:] if is_public(base))
    if issubclass(cls, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in cls)
        return
    if name in CONSTRUCTED_BY_USERS:
        yield from function_lines(name, cls)
    for owner in (base for base in cls.__mro__ if base.__module__.startswith("commjob")):
        for member in [*vars(owner), *vars(owner).get("__annotations__", ())]:
            value = getattr(cls, member, None)
            if member in PROTOCOLS and value is not None:
                yield f"{name}.{member}"
            elif not member.startswith("_"):
                yield from function_lines(f"{name}.{member}", value) if callable(value) else [f"{name}.{member}"]


def package_lines() -> Iterator[str]:
    for name in commjob.__all__:
        value = getattr(commjob, name)
        if inspect.isclass(value):
            yield from class_lines(name, value)
        elif inspect.isfunction(value):
            yield from function_lines(name, value)
        elif typing.get_origin(value) is typing.Literal:
            yield from (f"{name} allows {choice!r}" for choice in typing.get_args(value))
        else:
            yield f"{name} = {value!r}"
    yield from (f"Error.{attribute}" for attribute in vars(commjob.Error(commjob.Reason.LIMIT, "")))
    for entry in metadata.distribution("commjob").entry_points:
        yield f"entry point {entry.group}: {entry.name}"


print("\n".join(package_lines()))
