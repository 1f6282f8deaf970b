"""Turning holds into LangGraph's interrupts.

A node starts again from its top when it is resumed. So all its held calls are settled before any of its tools runs.
It must then read each answer, even if that call has been approved in the store meanwhile and is held no longer.

LangGraph keeps a list of a node's answers, and each `interrupt` gives the next. We put notes of our own on that list,
so that it reads: what was asked, the answer, and that the answer has been passed on. Its tasks would keep such notes
too, but they need a free worker, and so hang once each worker has a held call.
"""

from collections.abc import Callable, Sequence
from typing import Any

from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt

from meld_rules._adapter import Adapter, Attempt, log
from meld_rules.langchain._tools import attempt_of

_ASKED, _PASSED_ON = "meld_asked", "meld_passed_on"


class _Answers:
    def __init__(self, scratchpad: Any) -> None:
        self._stored: list[Any] = scratchpad.resume
        self._read = 0
        # One that names no interrupt. It stays in the checkpoint, and `invoke(None)` gives it to the next one too.
        self.has_bare_answer = scratchpad.get_null_resume(False) is not None

    def is_at_end(self) -> bool:
        return self._read >= len(self._stored)

    def next(self, question: object) -> object:
        """Pauses the run if there is no answer yet."""
        self._read += 1
        return interrupt(question)

    def read_note(self, kind: str) -> Any:
        note = None if self.is_at_end() else self._stored[self._read]
        if not isinstance(note, dict) or kind not in note:
            return None
        self.next(None)
        return note[kind]

    def write_note(self, kind: str, value: object) -> None:
        self._stored.append({kind: value})
        # Reading it is what puts it into the checkpoint.
        self.next(None)


def settle_holds(
    adapter: Adapter, requests: Sequence[ToolCallRequest], hear: Callable[[], None] = lambda: None
) -> set[str | None]:
    """Pauses until no call is held, and gives the ids of those that a person has declined.

    `hear` reports the user's messages, unless the node has done that before a pause.
    """
    settings = requests[0].runtime.config.get("configurable", {})
    if settings.get("__pregel_checkpointer") is None:
        # Nothing could resume the run, so the model is told of the hold instead.
        hear()
        return set()
    answers = _Answers(settings["__pregel_scratchpad"])
    if answers.is_at_end():
        hear()
    declined: set[str | None] = set()
    while (asked := answers.read_note(_ASKED)) is not None:
        may_be_stale = asked["after_bare_answer"] and answers.is_at_end()
        says_yes = answers.next(asked["pause"]) is True
        if not says_yes:
            declined.add(asked["call"])
        if answers.read_note(_PASSED_ON) is None and answers.is_at_end():
            if not may_be_stale:
                adapter.answer(asked["pause"]["approval"], approves=says_yes)
            elif adapter.has_approver:
                log.warning("an answer is not passed on, since it may be an earlier one; give the interrupt's id")
            answers.write_note(_PASSED_ON, True)
    # What is left answers the tools' own interrupts. No question of ours can come before those.
    for request in requests if answers.is_at_end() else []:
        if request.tool_call["id"] not in declined:
            _pause_if_held(adapter, request, answers)
    return declined


def _pause_if_held(adapter: Adapter, request: ToolCallRequest, answers: _Answers) -> None:
    attempt = attempt_of(request)
    while isinstance(attempt, Attempt) and (pause := adapter.hold(attempt)) is not None:
        pause["args"] = request.tool_call["args"]
        asked = {"call": request.tool_call["id"], "pause": pause, "after_bare_answer": answers.has_bare_answer}
        answers.write_note(_ASKED, asked)
        answers.next(pause)
        # An answer that was there before the question was meant for another, and must approve nothing.
        answers.write_note(_PASSED_ON, False)
