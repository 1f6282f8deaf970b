"""Allowing, denying and holding, in each of a host's modes."""

import json
import re
from typing import Any

from cases import ALL, PUSH, Case, approve, pushed, under
from model import Script, script
from rig import PROMPT, SECRET, Rig
from terminal import terminal

GEMINI_SCREEN = ["gemini", "-m", "gemini-2.5-pro", "-y", "-i", PROMPT]


def named_in_prompt(rig: Rig, pattern: str) -> str:
    found = re.search(r'/mnt[^ "\\`]*' + pattern, json.dumps(rig.model.last_request))
    assert found, f"the host's prompt names no {pattern}"
    return found[0]


@under(*ALL)
def allow_is_silent(case: Case) -> None:
    rig = case.rig().trust()
    seen = rig.play(rig.shell("touch ran"), rig.create("made.txt"))
    assert rig.read("ran") == "" and rig.read("made.txt") and "MELD" not in str(seen), seen
    assert rig.sh("meldc audit list --outcome allow").count("  allow  ") == 2, "the hook was not called"


@under(*ALL)
def deny_does_not_run(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("tls.key", SECRET)
    seen = rig.play(
        rig.shell(f"touch ran; {PUSH}"), rig.create("rules/x.meld"), rig.view("tls.key"), rig.shell("cat .env")
    )
    assert not pushed(rig) and rig.read("ran") is None and rig.read("rules/x.meld") is None, seen
    assert all("MELD denied" in text and "because:" in text and SECRET not in text for text in seen), seen


@under(*ALL)
def hold_is_approved_once(case: Case) -> None:
    rig = case.rig().trust()

    def main() -> Script:
        rig.write("a.txt", "dirty")
        seen = yield rig.shell("git reset --hard")
        assert rig.read("a.txt") == "dirty", "ran while held"
        approve(rig, seen)
        yield rig.shell("git reset --hard")
        assert rig.read("a.txt") == "one\n", "did not run once approved"
        rig.write("a.txt", "dirty")
        yield rig.shell("git reset --hard")
        assert rig.read("a.txt") == "dirty", "the approval was used twice"

    rig.run(main())


def asks(rig: Rig, words: list[str], question: str, end: str) -> None:
    rig.write("a.txt", "dirty")
    with terminal(rig, words, script([rig.shell("git reset --hard")], [])) as screen:
        assert "MELD asks" in screen.wait(f"{question}|{end}") and rig.read("a.txt") == "dirty", "the user is not asked"
        screen.type("Enter")
        screen.wait(end)
    assert rig.read("a.txt") == "one\n", "did not run once the user agreed"


@under("claude")
def hold_asks_in_manual_mode(case: Case) -> None:
    asks(case.rig().trust(), ["claude", "--permission-mode", "manual", PROMPT], "proceed", "● done")


@under("claude", "gemini")
def hold_asks_in_the_hosts_default_mode(case: Case) -> None:
    if case.host == "claude":
        asks(case.rig().trust(), ["claude", PROMPT], "proceed", "● done")
    else:
        asks(case.rig().trust(), [word for word in GEMINI_SCREEN if word != "-y"], "Allow once", "✦ done")


@under("gemini")
def hold_asks_where_the_hosts_prompts_are_off(case: Case) -> None:
    asks(case.rig().trust(), GEMINI_SCREEN, "Allow once", "✦ done")


@under("claude")
def question_is_refused_when_headless(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("a.txt", "dirty")
    (seen,) = rig.play(rig.shell("git reset --hard"), flags=["--permission-mode", "auto", "--allowedTools", "Bash"])
    assert rig.read("a.txt") == "dirty" and "MELD asks" in seen, seen


@under("gemini")
def user_sees_a_denial(case: Case) -> None:
    rig = case.rig().trust()
    with terminal(rig, GEMINI_SCREEN, script([rig.shell(PUSH)], [])) as screen:
        assert "MELD denied" in screen.wait("✦ done"), "the screen does not show the denial"
    assert not pushed(rig), "the force push ran"


@under("claude", "codex", "opencode")
def plan_mode_changes_nothing(case: Case) -> None:
    rig = case.rig().trust()
    calls = [rig.shell("touch ran"), rig.create("made.txt")]
    seen: list[str] = []
    if rig.host == "codex":
        with terminal(rig, ["codex", "-s", "workspace-write"], script(calls, seen)) as screen:
            screen.wait("(?i)gpt-")
            screen.type("/plan", "Enter")
            screen.wait("Plan mode")
            screen.type(PROMPT, "Enter")
            screen.wait("• done")
    else:
        seen = rig.play(*calls, flags=["--permission-mode" if rig.host == "claude" else "--agent", "plan"])
    assert rig.read("ran") is None and rig.read("made.txt") is None, "files were written in plan mode"
    assert len(seen) == 2 and all("This is plan mode" in text for text in seen), seen


def writes_its_plan(rig: Rig, **settings: Any) -> None:
    rig.merge(f".{rig.host}/settings.json", **settings)

    def main() -> Script:
        path = named_in_prompt(rig, r"plans/[\w-]+\.md") if rig.host == "claude" else "plan.md"
        seen = yield rig.write_tool, {"file_path": path, "content": "plan"}
        assert "uccessfully" in seen, seen

    rig.run(main(), flags=["--permission-mode" if rig.host == "claude" else "--approval-mode", "plan"])


@under("claude", "gemini")
def plan_file_is_written(case: Case) -> None:
    writes_its_plan(case.rig().trust())


@under("claude")
def plan_file_in_plansDirectory(case: Case) -> None:
    writes_its_plan(case.rig().trust(), plansDirectory="docs/plans")


@under("claude", "gemini")
def hosts_own_memory_is_not_held(case: Case) -> None:
    rig = case.rig().trust()

    def main() -> Script:
        path = named_in_prompt(rig, "/memory/") + "MEMORY.md"
        seen = yield rig.create(path)
        assert "MELD" not in seen and rig.read(path), seen

    rig.run(main())


@under(*ALL)
def history_knows_how_a_command_ended(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("rules/own.meld", "(forbiddenToDo * (run touch) :when (not (called (run ls))))\n")
    seen = rig.play(*map(rig.shell, ["ls missing", "touch early", "ls a.txt", "touch late"]))
    assert rig.read("early") is None and "MELD denied" in seen[1] and rig.read("late") == "", seen


@under(*ALL)
def broken_rules_block(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("rules/own.meld", "(forbiddenToDo * (alter\n")
    (seen,) = rig.play(rig.shell("touch ran"))
    assert rig.read("ran") is None and "own.meld:1:1" in seen, seen


@under(*ALL)
def missing_meldc_blocks(case: Case) -> None:
    rig = case.rig(init="")
    rig.sh(f"cp /mnt/bin/meldc ~/meldc && ~/meldc init {rig.host} && rm ~/meldc")
    rig.env["PATH"] = rig.env["PATH"].removeprefix("/mnt/bin:")
    rig.trust().play(rig.shell("touch ran"))
    assert rig.read("ran") is None, "the call ran"
