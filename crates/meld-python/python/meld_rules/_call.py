"""A call as the host's own functions get it, and how it is read from a Python function's arguments."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Call:
    """What is about to be judged. The functions for `context`, `session` and `lookups` may ask for it."""

    agent: str | None
    """`None` if the service knows the agent by its token."""
    action: str
    args: Any
    """The arguments by name, or a list if `Guard.judge` was given one."""
    session: str | None = None
    framework: Any = None
    """Under an adapter, the framework's own object for the run, such as its `RunContext`."""


def taking_call(function: Callable[..., Result], before: int) -> Callable[..., Result]:
    """A function of `before` arguments and the call. It passes the call on only if `function` needs one more.

    So `orders.get` is a lookup of a key alone, and never gets the call as its default.
    """
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return lambda *args: function(*args[:before])
    positional = [it for it in parameters if it.kind in (it.POSITIONAL_ONLY, it.POSITIONAL_OR_KEYWORD)]
    if sum(it.default is it.empty for it in positional) > before:
        return function
    return lambda *args: function(*args[:before])


def binder(
    function: Callable[..., Any], ignore: Collection[str]
) -> Callable[[tuple[object, ...], dict[str, object]], dict[str, object]]:
    """A function that names a call's arguments as the body will get them."""
    signature = inspect.signature(function)
    parameters = signature.parameters
    rest = next((name for name, parameter in parameters.items() if parameter.kind is parameter.VAR_KEYWORD), None)
    if isinstance(ignore, str) or (rest is None and not parameters.keys() >= set(ignore)):
        raise ValueError("`ignore` must list parameters of the function")
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    is_method = bool(owner) and not owner.endswith("<locals>") and not inspect.ismethod(function)
    ignored = {*ignore, *({"self", "cls"} & {*list(parameters)[:1]} if is_method else ())}

    def bind(args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named = dict(bound.arguments)
        extra = named.pop(rest) if rest is not None and rest not in ignored else {}
        # One would hide the other from the rules.
        if twice := named.keys() & extra.keys():
            raise TypeError(f"the argument `{min(twice)}` is given twice")
        return {name: value for name, value in (named | extra).items() if name not in ignored}

    return bind
