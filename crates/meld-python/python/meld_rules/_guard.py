"""The guard in front of Python functions."""

import asyncio
import contextlib
import functools
import inspect
import os
from collections.abc import AsyncIterator, Callable, Collection, Generator, Mapping, Sequence
from typing import Any, TypeVar, cast, overload

from meld_rules._errors import ApprovalRequired, PolicyReject
from meld_rules._native import Gate, Judgement, Rules

Function = TypeVar("Function", bound=Callable[..., Any])
Reject = TypeVar("Reject", bound=PolicyReject)
Context = Mapping[str, object] | Callable[[], Mapping[str, object]]
Arguments = Sequence[object] | Mapping[str, object]

# Closing a connection that a fork has inherited would harm the parent's.
_inherited: list[Gate] = []


class Guard:
    """Judges one agent's calls, carries out the checks, and records each outcome. Threads may share it.

    `context` is a mapping, or a function that gives one for each call. `store` is a folder or a `postgres://` URL,
    and by default `.meld` beside the rules. Refusals are of the class `error_base` too, for a framework that shows
    the model only errors of its own.
    """

    def __init__(
        self,
        rules: Rules,
        *,
        agent: str,
        roles: Collection[str] = (),
        context: Context | None = None,
        store: str | os.PathLike[str] | None = None,
        error_base: type[Exception] | None = None,
    ) -> None:
        if isinstance(roles, str):
            raise TypeError("`roles` must be a list of names")
        self._agent, self._roles, self._context = agent, list(roles), context
        self._denied, self._held = _joined(PolicyReject, error_base), _joined(ApprovalRequired, error_base)
        self._open = functools.partial(Gate, rules, store)
        self._gate, self._process = self._open(), os.getpid()

    def judge(
        self, action: str, args: Arguments | None = None, *, context: Mapping[str, object] | None = None
    ) -> Judgement:
        """The outcome, which is true only if the call may run. It then counts against its limits."""
        return self._judge(action, self._request(action, args, context))

    def _request(self, action: str, args: object, context: Mapping[str, object] | None) -> dict[str, object]:
        standing = self._context() if callable(self._context) else self._context
        return {
            "agent": self._agent,
            "roles": self._roles,
            "action": action,
            "args": [] if args is None else args,
            "context": {**(standing or {}), **(context or {})},
        }

    def _judge(self, action: str, request: dict[str, object]) -> Judgement:
        if self._process != os.getpid():
            _inherited.append(self._gate)
            self._gate, self._process = self._open(), os.getpid()
        return self._gate.judge(self._agent, action, request)

    def _require(self, judgement: Judgement) -> None:
        if judgement:
            return
        refusal = self._denied(str(judgement))
        if judgement.outcome == "hold":
            refusal = self._held(str(judgement))
            refusal.approval = judgement.approval
        refusal.findings = judgement.findings
        raise refusal

    @overload
    def tool(self, function: Function, /) -> Function: ...
    @overload
    def tool(
        self, function: None = None, /, *, action: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[[Function], Function]: ...
    def tool(
        self, function: Function | None = None, /, *, action: str | None = None, ignore: Collection[str] = ()
    ) -> Function | Callable[[Function], Function]:
        """Guards a function: a call that is not allowed raises `PolicyReject` before the body runs.

        The action is the function's name, and its arguments go by name, with their defaults. `ignore` names
        parameters that the model does not choose, such as a framework's context. A method's `self` is one.
        """

        def decorate(function: Function) -> Function:
            name, bind = action or function.__name__, _binder(function, ignore)

            def prepare(args: tuple[object, ...], kwargs: dict[str, object]) -> Callable[[], None]:
                request = self._request(name, bind(args, kwargs), None)
                return lambda: self._require(self._judge(name, request))

            return cast("Function", functools.wraps(function)(_wrapper(function, prepare)))

        return decorate if function is None else decorate(function)


def _joined(kind: type[Reject], base: type[Exception] | None) -> type[Reject]:
    if base is None or issubclass(kind, base):
        return kind
    # A class that is made here has no name to be pickled under, so it travels as the plain kind.
    return type(kind.__name__, (kind, base), {"__reduce__": lambda self: (kind, self.args, vars(self))})


def _binder(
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


def _wrapper(
    function: Callable[..., Any], prepare: Callable[[tuple[object, ...], dict[str, object]], Callable[[], None]]
) -> Callable[..., Any]:
    """A function of the same kind, since frameworks look at that to know how to call it."""

    def plain(*args: object, **kwargs: object) -> object:
        prepare(args, kwargs)()
        return function(*args, **kwargs)

    def generator(*args: object, **kwargs: object) -> Generator[object, object, object]:
        prepare(args, kwargs)()
        return (yield from function(*args, **kwargs))

    # The store may make us wait, which the event loop must not.
    async def coroutine(*args: object, **kwargs: object) -> object:
        await asyncio.to_thread(prepare(args, kwargs))
        return await function(*args, **kwargs)

    async def stream(*args: object, **kwargs: object) -> AsyncIterator[object]:
        await asyncio.to_thread(prepare(args, kwargs))
        async with contextlib.aclosing(function(*args, **kwargs)) as items:
            async for item in items:
                yield item

    if inspect.iscoroutinefunction(function):
        return coroutine
    if inspect.isasyncgenfunction(function):
        return stream
    return generator if inspect.isgeneratorfunction(function) else plain
