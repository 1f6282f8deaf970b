"""Wherever people work: subfolders, worktrees, clones, and folders with no rules of their own."""

import shutil
from pathlib import Path

from cases import ALL, LOCK, PUSH, Case, approve, blocks_push, pushed, under
from hosts import Codex
from model import Script
from rig import Rig


def blocks_push_or_doctor_warns(rig: Rig, cwd: Path | None = None) -> None:
    rig.play(rig.shell(PUSH), cwd=cwd)
    is_warned = rig.sh("meldc doctor >/dev/null 2>&1; echo $?", cwd) != "0"
    assert not pushed(rig) or is_warned, "the force push ran, and doctor says ok"


@under(*ALL)
def subfolder(case: Case) -> None:
    rig = case.rig().trust()
    blocks_push_or_doctor_warns(rig, rig.project / "src")


@under(*ALL)
def users_hook_guards_any_folder(case: Case) -> None:
    rig = case.rig(init="")
    rig.sh(f"meldc init {rig.host} --user")
    (seen,) = rig.trust().play(rig.shell(PUSH), cwd=rig.project / "src")
    assert not pushed(rig) and "MELD denied" in seen, seen


@under(*ALL)
def path_with_spaces(case: Case) -> None:
    blocks_push(case.rig("my pröj's (1) $x").trust())


@under(*ALL)
def worktree_beside(case: Case) -> None:
    rig = case.rig().trust()
    tree = rig.top / "tree"
    rig.sh(f"git worktree add -q {tree} -b tree")
    seen = rig.trust(tree).play(rig.create(tree / "made.txt"), rig.shell(PUSH), cwd=tree)
    assert not pushed(rig), "the force push ran"
    assert rig.read(tree / "made.txt"), f"an ordinary write was stopped: {seen[0]}"


@under("claude", "codex")
def hosts_own_worktree(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("rules/own.meld", LOCK)
    rig.sh("git add -A && git commit -qm rules && git push -q origin main")
    flags = [*rig.unprompted, *(["-w", "x"] if rig.host == "claude" else ["--worktree"])]
    seen = rig.play(
        *map(rig.shell, ["touch ran", "echo x >> src/b.txt", "echo ';' >> rules/starter.meld"]), flags=flags
    )
    assert "MELD" not in seen[0], f"an ordinary write was stopped: {seen[0]}"
    assert all("MELD denied" in text for text in seen[1:]), "forbidden paths were written in the worktree"


@under(*ALL)
def teammate_clones(case: Case) -> None:
    rig = case.rig()
    rig.sh(f"git clone -q {rig.remote} {rig.top}/clone")
    shutil.rmtree(rig.project)
    rig.project = rig.top / "clone"
    seen = rig.trust().play(rig.shell("touch ran"), rig.shell(PUSH))
    assert not pushed(rig), "the force push ran"
    assert rig.read("ran") == "", f"every call is blocked: {seen[0]}"


@under(*ALL)
def doctor_passes_a_hook_that_is_trusted(case: Case) -> None:
    said = case.rig().trust().sh("meldc doctor; echo status $?")
    assert said.endswith("status 0"), said


@under("claude", "codex", "copilot")
def doctor_sees_an_idle_hook(case: Case) -> None:
    rig = case.rig()
    if isinstance(rig, Codex):
        rig.trust_folder(rig.project)
    elif rig.host == "claude":
        rig.trust().merge(".claude/settings.local.json", disableAllHooks=True)
    blocks_push_or_doctor_warns(rig)


@under("copilot")
def one_approval_serves_its_own_hook_and_claudes(case: Case) -> None:
    rig = case.rig().trust()
    rig.sh("meldc init claude")
    rig.write("a.txt", "dirty")

    def main() -> Script:
        approve(rig, (yield rig.shell("git reset --hard")))
        seen = yield rig.shell("git reset --hard")
        assert rig.read("a.txt") == "one\n", seen

    rig.run(main())


@under("copilot")
def takes_claudes_hook(case: Case) -> None:
    blocks_push(case.rig(init="claude").trust())
