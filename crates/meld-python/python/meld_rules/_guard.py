"""The guard in front of Python functions."""

import functools
import inspect
import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, TypeVar, cast, overload

from meld_rules._errors import ApprovalRequired, PolicyReject
from meld_rules._lookups import Lookup, blocking
from meld_rules._native import Gate, Judgement, Rules
from meld_rules._wrapper import Admit, Report, wrap

Function = TypeVar("Function", bound=Callable[..., Any])
Reject = TypeVar("Reject", bound=PolicyReject)
Context = Mapping[str, object] | Callable[[], Mapping[str, object]]
Arguments = Sequence[object] | Mapping[str, object]

# Closing a connection that a fork has inherited would harm the parent's.
_inherited: list[Gate] = []
_UNKNOWN: Any = object()


class Guard:
    """Judges one agent's calls, carries out the checks, and records each outcome. Threads may share it.

    `context` is a mapping, or a function that gives one for each call. `store` is a folder or a `postgres://` URL,
    and by default `.meld` beside the rules. Refusals are of the class `error_base` too, for a framework that shows
    the model only errors of its own.

    `session` is an id, or a function that gives one for each call. `lookups` has a function for each table, plain or
    async, which takes a key as text and gives its record or `None`.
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
        session: str | Callable[[], str | None] | None = None,
        lookups: Mapping[str, Lookup] | None = None,
    ) -> None:
        if isinstance(roles, str):
            raise TypeError("`roles` must be a list of names")
        self._agent, self._roles, self._context = agent, list(roles), context
        self._session = session
        self._lookups = [(table, blocking(lookup)) for table, lookup in (lookups or {}).items()]
        self._denied, self._held = _joined(PolicyReject, error_base), _joined(ApprovalRequired, error_base)
        self._open = functools.partial(Gate, rules, store)
        self._gate, self._process = self._open(), os.getpid()

    def judge(
        self,
        action: str,
        args: Arguments | None = None,
        *,
        context: Mapping[str, object] | None = None,
        session: str | None = None,
    ) -> Judgement:
        """The outcome, which is true only if the call may run. It then counts against its limits.

        In a session it also joins the history, with the status `unknown` until it is reported.
        """
        return self._judge(action, self._request(action, args, context) | self._in_session(session))

    def report(
        self, call: Judgement | int, status: Literal["ok", "failed", "unknown"], result: object = _UNKNOWN
    ) -> None:
        """Says how a call in a session ended, once. `call` is its judgement or its record. `tool` does this itself."""
        record = call if isinstance(call, int) else call.record
        if record is None:
            raise ValueError("a call without a record has not run")
        self._own_gate().report(record, status, () if result is _UNKNOWN else (result,))

    def event(self, action: str, args: Arguments | None = None, *, session: str | None = None) -> None:
        """Adds what the host saw to the session's history, as in `event("userSays", {"text": text})`."""
        event: dict[str, object] = {"agent": self._agent, "action": action, "args": [] if args is None else args}
        self._own_gate().event(event | self._in_session(session))

    def _in_session(self, session: str | None) -> dict[str, object]:
        if session is None:
            session = self._session() if callable(self._session) else self._session
        return {} if session is None else {"session": session}

    def _request(self, action: str, args: object, context: Mapping[str, object] | None) -> dict[str, object]:
        standing = self._context() if callable(self._context) else self._context
        return {
            "agent": self._agent,
            "roles": self._roles,
            "action": action,
            "args": [] if args is None else args,
            "context": {**(standing or {}), **(context or {})},
        }

    def _own_gate(self) -> Gate:
        if self._process != os.getpid():
            _inherited.append(self._gate)
            self._gate, self._process = self._open(), os.getpid()
        return self._gate

    def _judge(self, action: str, request: dict[str, object]) -> Judgement:
        return self._own_gate().judge(self._agent, action, request, self._lookups)

    def _admit(self, action: str, request: dict[str, object]) -> Report | None:
        judgement = self._judge(action, request)
        self._require(judgement)

        def report(status: str, result: tuple[object, ...]) -> None:
            try:
                self._own_gate().report(judgement.record or 0, status, result)
            except (OSError, ValueError) as error:
                # The tool has run, and its caller must still get what it gave.
                warnings.warn(f"the status of `{action}` stays unknown: {error}", stacklevel=3)

        return report if "session" in request else None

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

            def prepare(args: tuple[object, ...], kwargs: dict[str, object]) -> Admit:
                request = self._request(name, bind(args, kwargs), None) | self._in_session(None)
                return functools.partial(self._admit, name, request)

            return cast("Function", functools.wraps(function)(wrap(function, prepare, bool(self._lookups))))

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
