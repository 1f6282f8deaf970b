"""The guard in front of Python functions."""

import asyncio
import dataclasses
import functools
import inspect
import math
import os
import time
import warnings
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, Literal, TypeVar, cast, overload

from meld_rules._approval import Approval, read_approval
from meld_rules._call import Call, binder, taking_call
from meld_rules._errors import ApprovalRequired, PolicyReject
from meld_rules._native import Gate, Judgement, Rules
from meld_rules._waiting import on_thread, resolved
from meld_rules._wrapper import Admit, Report, wrap

Function = TypeVar("Function", bound=Callable[..., Any])
Reject = TypeVar("Reject", bound=PolicyReject)
Result = TypeVar("Result")
Facts = Mapping[str, object]
Context = Facts | Callable[[], Facts | Awaitable[Facts]] | Callable[[Call], Facts | Awaitable[Facts]]
Session = str | Callable[[], str | None] | Callable[[Call], str | None]
Lookup = Callable[[str], object] | Callable[[str, Call], object]
Arguments = Sequence[object] | Mapping[str, object]
Audience = Literal["developer", "customer"]

# Closing a connection that a fork has inherited would harm the parent's.
_inherited: list[Gate] = []
_UNKNOWN: Any = object()
# As long as all of a call's lookups may take.
_CONTEXT_SECONDS = 10
# Nothing interrupts the native wait, so it is given no more than this at a time.
_WAIT_SECONDS = 1.0


class Guard:
    """Judges one agent's calls, carries out the checks, and records each outcome. Threads may share it.

    `store` is a folder or a `postgres://` URL, and by default `.meld` beside the rules. Refusals are of the class
    `error_base` too, for a framework that shows the model only errors of its own. With `audience="customer"` their
    text names no file and no command.

    `context` is a mapping, and `session` is an id. Each may instead be a function that gives one for each call.
    `lookups` has a function for each table, which takes a key as text and gives its record or `None`. Any of these
    functions gets the `Call` too if it has a parameter for it. Those for `context` and `lookups` may be async.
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
        session: Session | None = None,
        lookups: Mapping[str, Lookup] | None = None,
        audience: Audience = "developer",
    ) -> None:
        self._lookups = {table: taking_call(lookup, 1) for table, lookup in (lookups or {}).items()}
        self._is_remote = False
        open_gate = functools.partial(Gate.open, rules, store)
        self._start(open_gate, agent, roles, context, error_base, session, audience)

    @classmethod
    def connect(
        cls,
        url: str,
        token: str | None = None,
        *,
        agent: str | None = None,
        roles: Collection[str] = (),
        context: Context | None = None,
        error_base: type[Exception] | None = None,
        session: Session | None = None,
        audience: Audience = "developer",
        timeout: float = 15,
    ) -> "Guard":
        """The guard of a running `meldc serve`. A call that gets no answer within `timeout` seconds is denied.

        `agent` may be left out if the token is an agent's or an approver's. Sessions need a gateway's token.
        """
        guard = cls.__new__(cls)
        guard._lookups, guard._is_remote = {}, True
        open_gate = functools.partial(Gate.connect, url, token, timeout)
        guard._start(open_gate, agent, roles, context, error_base, session, audience)
        return guard

    def _start(
        self,
        open_gate: Callable[[bool], Gate],
        agent: str | None,
        roles: Collection[str],
        context: Context | None,
        error_base: type[Exception] | None,
        session: Session | None,
        audience: Audience,
    ) -> None:
        if isinstance(roles, str):
            raise TypeError("`roles` must be a list of names")
        if audience not in ("developer", "customer"):
            raise ValueError("`audience` must be `developer` or `customer`")
        self._agent, self._roles = agent, list(roles)
        self._context = taking_call(context, 0) if callable(context) else context
        self._session = taking_call(session, 0) if callable(session) else session
        self._denied, self._held = _joined(PolicyReject, error_base), _joined(ApprovalRequired, error_base)
        self._open = functools.partial(open_gate, audience == "customer")
        self._gate, self._process = self._open(), os.getpid()

    def judge(
        self, action: str, args: Arguments | None = None, *, context: Facts | None = None, session: str | None = None
    ) -> Judgement:
        """The outcome, which is true only if the call may run. It then counts against its limits.

        In a session it also joins the history, with the status `unknown` until it is reported.
        """
        return self._prepare(self._call(action, args, session), context)()

    def dry_run(
        self, action: str, args: Arguments | None = None, *, context: Facts | None = None, session: str | None = None
    ) -> Judgement:
        """What `judge` would say now. Nothing is counted, held or recorded, so this is no leave to run the call."""
        return self._prepare(self._call(action, args, session), context, is_dry_run=True)()

    async def judge_async(
        self, action: str, args: Arguments | None = None, *, context: Facts | None = None, session: str | None = None
    ) -> Judgement:
        """As `judge`, without blocking the event loop."""
        return await self._off_loop(self._prepare(self._call(action, args, session), context))

    async def dry_run_async(
        self, action: str, args: Arguments | None = None, *, context: Facts | None = None, session: str | None = None
    ) -> Judgement:
        """As `dry_run`, without blocking the event loop."""
        return await self._off_loop(self._prepare(self._call(action, args, session), context, is_dry_run=True))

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
        self._own_gate().event(_request_of(self._call(action, args, session)))

    def approvals(self) -> list[Approval]:
        """The calls that wait for an answer, the oldest first. They are those of all agents in the store."""
        return [read_approval(stored) for stored in self._own_gate().approvals()]

    def approval(self, id: str) -> Approval:
        """One held call, in whichever state it is."""
        return self.wait(id, 0)

    def approve(self, id: str, *, by: str | None = None, because: str | None = None) -> Approval:
        """Lets the held call run once, when it is made again. `by` says who answers, unless a token does."""
        return read_approval(self._own_gate().answer(id, True, by, because))

    def deny(self, id: str, *, by: str | None = None, because: str | None = None) -> Approval:
        """Refuses a held call, or takes back an approval that has not been used."""
        return read_approval(self._own_gate().answer(id, False, by, because))

    def wait(self, id: str, timeout: float | None = None) -> Approval:
        """The held call once it is answered or has expired, or as it stands after `timeout` seconds."""
        deadline = _deadline(timeout)
        while (approval := self._wait_briefly(id, deadline)) is None:
            pass
        return approval

    async def wait_async(self, id: str, timeout: float | None = None) -> Approval:
        """As `wait`, without blocking the event loop."""
        wait_briefly = functools.partial(self._wait_briefly, id, _deadline(timeout))
        while (approval := await on_thread(wait_briefly)) is None:
            pass
        return approval

    def _wait_briefly(self, id: str, deadline: float) -> Approval | None:
        seconds = min(max(deadline - time.monotonic(), 0), _WAIT_SECONDS)
        approval = read_approval(self._own_gate().wait(id, seconds))
        return approval if approval.state != "pending" or time.monotonic() >= deadline else None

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
            name, bind = action or function.__name__, binder(function, ignore)

            def prepare(args: tuple[object, ...], kwargs: dict[str, object]) -> Admit:
                call = self._call(name, bind(args, kwargs), None)
                return functools.partial(self._admit, call, self._prepare(call))

            return cast("Function", functools.wraps(function)(wrap(function, prepare, self._off_loop)))

        return decorate if function is None else decorate(function)

    def _call(self, action: str, args: object, session: str | None) -> Call:
        call = Call(self._agent, action, [] if args is None else args, session)
        return self._in_own_session(call) if session is None else call

    def _in_own_session(self, call: Call) -> Call:
        session = self._session(call) if callable(self._session) else self._session
        return call if session is None else dataclasses.replace(call, session=session)

    def _prepare(self, call: Call, context: Facts | None = None, is_dry_run: bool = False) -> Callable[[], Judgement]:
        """Asks for the context on the caller's thread, and gives the rest of the work, which may block."""
        standing: Any = self._context(call) if callable(self._context) else self._context
        if not inspect.isawaitable(standing):
            standing = {**(standing or {})}

        def fetch(lookup: Callable[..., object], key: str, seconds: float) -> object:
            return resolved(lookup(key, call), seconds)

        def judge() -> Judgement:
            facts: Any = resolved(standing, _CONTEXT_SECONDS)
            request = _request_of(call) | {"roles": self._roles, "context": {**(facts or {}), **(context or {})}}
            lookups = [(table, functools.partial(fetch, lookup)) for table, lookup in self._lookups.items()]
            return self._own_gate().judge(call.agent or "agent", call.action, request, lookups, is_dry_run)

        return judge

    async def _off_loop(self, work: Callable[[], Result]) -> Result:
        if self._is_remote or self._lookups or callable(self._context):
            return await on_thread(work)
        return await asyncio.to_thread(work)

    def _own_gate(self) -> Gate:
        if self._process != os.getpid():
            _inherited.append(self._gate)
            self._gate, self._process = self._open(), os.getpid()
        return self._gate

    def _admit(self, call: Call, judge: Callable[[], Judgement]) -> Report | None:
        judgement = judge()
        if not judgement:
            raise self._refusal(judgement)
        return None if call.session is None else functools.partial(self._report_or_warn, call, judgement)

    def _report_or_warn(self, call: Call, judgement: Judgement, status: str, result: tuple[object, ...]) -> None:
        try:
            self._own_gate().report(judgement.record or 0, status, result)
        except (OSError, ValueError) as error:
            # The tool has run, and its caller must still get what it gave.
            warnings.warn(f"the status of `{call.action}` stays unknown: {error}", stacklevel=3)

    def _refusal(self, judgement: Judgement) -> PolicyReject:
        refusal = self._denied(str(judgement))
        if judgement.outcome == "hold":
            refusal = self._held(str(judgement))
            refusal.approval = judgement.approval
        refusal.findings = judgement.findings
        return refusal


def _request_of(call: Call) -> dict[str, object]:
    fields = {"agent": call.agent, "action": call.action, "args": call.args, "session": call.session}
    return {key: value for key, value in fields.items() if value is not None}


def _deadline(timeout: float | None) -> float:
    if timeout is not None and not timeout >= 0:
        raise ValueError("`timeout` must be a number of seconds from 0, or `None`")
    return math.inf if timeout is None else time.monotonic() + timeout


def _joined(kind: type[Reject], base: type[Exception] | None) -> type[Reject]:
    if base is None or issubclass(kind, base):
        return kind
    # A class that is made here has no name to be pickled under, so it travels as the plain kind.
    return type(kind.__name__, (kind, base), {"__reduce__": lambda self: (kind, self.args, vars(self))})
