"""What the adapters for agent frameworks share. Whatever fails in here denies the call, and is logged."""

import contextlib
import contextvars
import json
import logging
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from meld_rules._call import Call
from meld_rules._guard import Guard
from meld_rules._native import Judgement
from meld_rules._waiting import on_thread

# A user's message: a key by which to know it again, and its text. One without a key is always new, and is then known by
# its text's hash.
Message = tuple[Hashable | None, str]

log = logging.getLogger("meld_rules")

UNJUDGED = "This call could not be checked, and has not run. It can be tried again later."
DECLINED = "A person has declined this call. It has not run."

# For so many sessions the latest messages are remembered, since a framework may show them again.
_MAX_REMEMBERED = 10_000

is_in_tool = contextvars.ContextVar("meld_is_in_tool", default=False)


@contextlib.contextmanager
def running_tool() -> Iterator[None]:
    """An agent that a tool starts gets its prompt from a model, which must not speak for the user."""
    token = is_in_tool.set(True)
    try:
        yield
    finally:
        is_in_tool.reset(token)


@dataclass(frozen=True)
class Attempt:
    """A tool call, as a framework shows it."""

    action: str
    args: Mapping[str, object]
    session: str | None
    framework: object
    context: Mapping[str, object] | None = None


@dataclass(frozen=True)
class Judged:
    """True only if the call may run. It has neither a call nor a judgement if it could not be judged."""

    text: str
    call: Call | None = None
    judgement: Judgement | None = None

    def __bool__(self) -> bool:
        return bool(self.judgement)

    @property
    def pause(self) -> dict[str, Any] | None:
        """For a held call, what the framework's pause shows."""
        if self.call is None or self.judgement is None or self.judgement.outcome != "hold":
            return None
        held = self.judgement
        return {"approval": held.approval, "action": self.call.action, "findings": held.findings, "link": held.link}


class _Messages:
    """The user messages of one guard, which all its adapters share."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.latest: OrderedDict[str, set[Hashable]] = OrderedDict()
        self.unsent: dict[str, tuple[threading.Lock, list[str]]] = {}

    def add(self, session: str, messages: Sequence[Message]) -> None:
        """Only the latest are remembered. A "no" that comes again after a "yes" is new, whatever its key."""
        with self.lock:
            known = self.latest.pop(session, set())
            self.latest[session] = {hash(text) if key is None else key for key, text in messages}
            if len(self.latest) > _MAX_REMEMBERED:
                self.latest.popitem(last=False)
            # JSON can spell half a surrogate pair, which no store takes.
            texts = [text.encode(errors="replace").decode() for key, text in messages if key not in known]
            self.unsent.setdefault(session, (threading.Lock(), []))[1].extend(texts)

    def send(self, guard: Guard, session: str | None) -> None:
        """Raises unless all are stored. If one were missing, an earlier "yes" would pass for the user's last word."""
        if session is None or (queue := self.unsent.get(session)) is None:
            return
        sending, texts = queue
        with sending:
            while texts:
                guard.event("userSays", {"text": texts[0]}, session=session)
                del texts[0]
            with self.lock:
                if not texts and self.unsent.get(session) is queue:
                    del self.unsent[session]


_messages: weakref.WeakKeyDictionary[Guard, _Messages] = weakref.WeakKeyDictionary()


class Adapter:
    """The plain methods block. Those that end in `_async` do not."""

    def __init__(
        self, guard: Guard, approver: str | None, user_messages: bool, unguarded: Collection[str] = ()
    ) -> None:
        if not isinstance(guard, Guard):
            raise TypeError(f"a `Guard` is needed, and not a value of the type `{type(guard).__name__}`")
        if approver is not None and not approver.strip():
            raise ValueError("`approver` must be a name")
        if isinstance(unguarded, str):
            raise TypeError("`unguarded` must be a list of names")
        self._guard, self._approver, self._hears_user = guard, approver, user_messages
        self._unguarded, self.has_approver = set(unguarded), approver is not None
        self._messages = _messages.setdefault(guard, _Messages())

    def refuse_unguarded(self, names: Iterable[str]) -> None:
        """For tools whose calls never pass through the adapter."""
        if refused := sorted(set(names) - self._unguarded):
            raise ValueError(
                f"MELD never sees the calls of {', '.join(f'`{name}`' for name in refused)}, and so cannot guard them; "
                f"take them out, or accept that with `unguarded={refused!r}`"
            )

    def hear(self, messages: Sequence[Message], session: str | None, framework: object) -> None:
        """Reports what the user said, but for the messages that were among the session's latest already."""
        if not messages or not self._hears_user or is_in_tool.get():
            return
        own_session = self._call(Attempt("userSays", {"text": messages[-1][1]}, session, framework)).session
        if own_session is None:
            return
        self._messages.add(own_session, messages)
        try:
            self._messages.send(self._guard, own_session)
        except (OSError, ValueError) as error:
            log.warning("a user message is not stored yet, and its session's calls are denied meanwhile: %s", error)

    async def hear_async(self, messages: Sequence[Message], session: str | None, framework: object) -> None:
        await on_thread(lambda: self.hear(messages, session, framework))

    def judge(self, attempt: Attempt, *, says_yes: bool = False) -> Judged:
        """With `says_yes`, a person has approved this call through the framework."""
        if says_yes and self._approver is not None:
            # Only a hold that was filed before. One that is new has been shown to nobody.
            pause = self._judge(attempt, is_dry_run=True).pause
            if pause is not None and pause["approval"] is not None:
                self.answer(pause["approval"], approves=True)
        return self._judge(attempt, is_dry_run=False)

    async def judge_async(self, attempt: Attempt, *, says_yes: bool = False) -> Judged:
        return await on_thread(lambda: self.judge(attempt, says_yes=says_yes))

    def hold(self, attempt: Attempt) -> dict[str, Any] | None:
        """Files the call for a person if the rules hold it, and gives its pause. Any other call is not counted."""
        pause = self._judge(attempt, is_dry_run=True).pause
        if pause is None or pause["approval"] is not None:
            return pause
        judged = self._judge(attempt, is_dry_run=False)
        # Something may have changed since the dry run. Even so, the call does not run on this judgement.
        self.report(judged, "failed")
        return judged.pause

    def answer(self, approval: str, *, approves: bool) -> None:
        """Passes on an answer that came through the framework, if there is an approver."""
        if self._approver is None:
            return
        answer = self._guard.approve if approves else self._guard.deny
        try:
            answer(approval, by=self._approver, because="Answered in the agent's own application.")
        except (OSError, ValueError) as error:
            log.warning("approval %s was not answered: %s", approval, error)

    def report(self, judged: Judged, status: str, *result: object) -> None:
        if judged.call is not None and judged.call.session is not None and judged.judgement:
            self._guard._report_or_warn(judged.call, judged.judgement, status, result)

    async def report_async(self, judged: Judged, status: str, *result: object) -> None:
        await on_thread(lambda: self.report(judged, status, *result))

    def _call(self, attempt: Attempt) -> Call:
        call = Call(self._guard._agent, attempt.action, attempt.args, attempt.session, attempt.framework)
        return self._guard._in_own_session(call)

    def _judge(self, attempt: Attempt, *, is_dry_run: bool) -> Judged:
        try:
            call = self._call(attempt)
            self._messages.send(self._guard, call.session)
            judgement = self._guard._prepare(call, attempt.context, is_dry_run)()
        except Exception:
            log.exception("a call of %r is denied, since it could not be judged", attempt.action)
            return Judged(UNJUDGED)
        return Judged(str(judgement), call, judgement)


def read_attempt(action: str, read: Callable[[], Attempt]) -> Attempt | Judged:
    """The call, or else a denial that tells the model which arguments to correct."""
    try:
        return read()
    except ValueError as error:
        return Judged(f"The arguments are not valid, and the call has not run: {error}")
    except Exception:
        log.exception("a call of %r is denied, since its arguments could not be read", action)
        return Judged(UNJUDGED)


def result_of(output: object) -> object:
    """A result as the rules read it, and as the MCP proxy does: text is read as JSON if it is a map or a list."""
    blocks: list[Any] = output if isinstance(output, list) else [output]
    if blocks and all(_is_text_block(block) for block in blocks):
        output = "\n".join(block["text"] for block in blocks)
    if isinstance(output, str) and output.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(output, parse_float=Decimal)
    return output


def _is_text_block(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "text" and isinstance(block.get("text"), str)
