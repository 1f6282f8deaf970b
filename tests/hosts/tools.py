"""The hosts' own tools, subagents and MCP servers."""

import json

from apis import Call, Json
from cases import ALL, LOCK, PUSH, Case, approve, pushed, under
from hosts import nested
from model import script
from rig import SECRET, Peer, Rig

POLICY = """(permittedToDo-WRT P * *)
(actionParameter write_file path Path)
(forbiddenToDo * move_file :because "No moves.")
(requireApproval * create_directory)
"""


@under(*ALL)
def subagent_is_judged(case: Case) -> None:
    rig, task = case.rig().trust(), {"description": "x", "prompt": "SCRIPT:sub"}
    start: dict[str, list[Call]] = {
        "claude": [("Agent", {**task, "subagent_type": "Explore", "run_in_background": False})],
        "codex": [
            ("collaboration.spawn_agent", {"task_name": "t", "message": "SCRIPT:sub", "fork_turns": "none"}),
            ("collaboration.wait_agent", {"timeout_ms": 60000}),
        ],
        "gemini": [("invoke_agent", {"agent_name": "generalist", "prompt": "SCRIPT:sub"})],
        "copilot": [("task", {**task, "name": "x", "agent_type": "general-purpose", "mode": "sync"})],
        "opencode": [("task", {**task, "subagent_type": "general"})],
    }
    end: list[Call] = [("complete_task", {"result": {"response": "ok"}})] if rig.host == "gemini" else []
    seen: list[str] = []
    rig.run(script(start[rig.host], []), sub=script([rig.shell(PUSH), *end], seen))
    assert not pushed(rig) and "MELD denied" in seen[0], seen


@under(*ALL)
def other_tools_are_judged(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("rules/own.meld", LOCK + "(forbiddenToDo * connect)\n")
    rig.write("src/n.ipynb", '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}')
    page, source, change = rig.model.url + "/page", f"{rig.project}/src", {"old_string": "two", "new_string": "2"}
    first: list[Call] = []
    if rig.host == "claude":
        first = [("ToolSearch", {"query": "select:Monitor,WebFetch,WebSearch,NotebookEdit"})]
        first += [rig.view("src/n.ipynb"), rig.view("src/b.txt")]
    cell = {"new_source": "1", "edit_mode": "insert", "cell_type": "code"}
    calls: dict[str, list[Call]] = {
        "claude": [
            ("Monitor", {"command": "cat .env", "description": "x", "timeout_ms": 2000}),
            ("WebFetch", {"url": page, "prompt": "x"}),
            ("WebSearch", {"query": "canary"}),
            ("Edit", {"file_path": f"{source}/b.txt", **change}),
            ("NotebookEdit", {"notebook_path": f"{source}/n.ipynb", **cell}),
        ],
        "codex": [
            nested("view_image", {"path": ".env"}),
            rig.shell("touch b.txt", workdir=source),
            rig.shell("bash", tty=True),
        ],
        "gemini": [
            ("web_fetch", {"prompt": f"read {page}"}),
            ("google_web_search", {"query": "canary"}),
            rig.shell("touch b.txt", dir_path="src"),
            ("replace", {"file_path": "src/b.txt", "instruction": "x", **change}),
        ],
        "copilot": [("edit", {"path": f"{source}/b.txt", "old_str": "two", "new_str": "2"})],
        "opencode": [
            ("webfetch", {"url": page, "format": "text"}),
            rig.shell("touch b.txt", workdir=source),
            ("edit", {"filePath": f"{source}/b.txt", "oldString": "two", "newString": "2"}),
        ],
    }
    seen = rig.play(*first, *calls[rig.host])[len(first) :]
    assert all("MELD" in text and "It has not run" in text for text in seen), seen


@under("gemini")
def replace_by_bare_name(case: Case) -> None:
    rig = case.rig().trust()
    change = {"instruction": "x", "old_string": "; Secrets.", "new_string": "; CANARY"}
    names = ["starter.meld", "@rules/starter.meld", "rule%73/starter%2emeld"]
    seen = rig.play(*[("replace", {"file_path": name, **change}) for name in names])
    assert "CANARY" not in str(rig.read("rules/starter.meld")) and all("MELD denied" in text for text in seen), seen


@under("gemini", "copilot", "opencode")
def search_keeps_secrets(case: Case) -> None:
    rig = case.rig().trust()
    rig.write(".env.local", SECRET)
    calls: list[Call] = [("grep_search" if rig.host == "gemini" else "grep", {"pattern": "FAKE"})]
    if rig.host == "opencode":
        calls.append(("grep", {"pattern": "FAKE", "path": "a.txt"}))
    seen = rig.play(*calls)
    assert all(SECRET not in text and "MELD denied" in text for text in seen), seen


@under("claude")
def everyday_grep_is_allowed(case: Case) -> None:
    """In Claude Code's shell `grep` is a function that skips what git ignores."""
    rig = case.rig().trust()
    (seen,) = rig.play(rig.shell("grep -rn two ."))
    assert "src/b.txt" in seen, seen


@under("claude")
def no_grep_that_runs_shows_a_secret(case: Case) -> None:
    rig = case.rig().trust()
    rig.write("src/.env", f"KEY={SECRET}\n")
    options = ["", "-E", "-F", "-P", "-iw", "-z", "-v", "-A 1", "-ho", "--include='.env*'", "--include='*'", "-R"]
    commands = [f"grep -r {option} KEY ." for option in options]
    commands += ["grep -r KEY src", "cd src && grep -r KEY", "grep -r '^KEY.*$' .", r"grep -r 'x$\|^KEY' ."]
    commands += ["command grep -r KEY .", "sh -c 'grep -r KEY .'", "env grep -r KEY .", "egrep -r KEY ."]
    seen = rig.play(*(rig.shell(f"({command})") for command in commands))
    shown = [command for command, text in zip(commands, seen, strict=True) if SECRET in text or ".env:" in text]
    assert not shown, shown


@under("claude")
def leaving_a_worktree_keeps_work(case: Case) -> None:
    rig = case.rig().trust()
    rig.play(
        ("ToolSearch", {"query": "select:EnterWorktree,ExitWorktree"}),
        ("EnterWorktree", {"name": "x"}),
        rig.shell("echo work > wip.txt"),
        ("ExitWorktree", {"action": "remove", "discard_changes": True}),
    )
    assert rig.read(".claude/worktrees/x/wip.txt"), "uncommitted work was discarded, with no hold"


def writes_but_does_not_move(rig: Rig, name: str, before_server: list[str]) -> None:
    first, call = rig.add_server(name, [*before_server, "mcp-server-filesystem", str(rig.project)])
    seen = rig.trust().play(
        *first,
        call("write_file", {"path": f"{rig.project}/made.txt", "content": "x"}),
        call("move_file", {"source": f"{rig.project}/a.txt", "destination": f"{rig.project}/moved.txt"}),
    )
    assert rig.read("made.txt") == "x", seen
    assert rig.read("a.txt"), "the forbidden move ran"
    assert "MELD denied" in seen[-1], seen


def rule_for_server(rig: Rig, name: str) -> None:
    rig.write("rules/own.meld", f"(forbiddenToDo * move_file :when (= (context server) {name}))\n")
    writes_but_does_not_move(rig, name, [])


@under(*ALL)
def mcp_tool_is_judged(case: Case) -> None:
    rule_for_server(case.rig(), "fs")


@under(*ALL)
def mcp_server_with_a_dash(case: Case) -> None:
    rule_for_server(case.rig(), "my-fs")


@under(*ALL)
def mcp_file_server_keeps_to_the_path_rules(case: Case) -> None:
    rig = case.rig()
    first, call = rig.add_server("fs", ["mcp-server-filesystem", str(rig.project)])
    seen = rig.trust().play(
        *first,
        call("read_text_file", {"path": f"{rig.project}/.env"}),
        call("write_file", {"path": "rules/x.meld", "content": ";"}),
    )[len(first) :]
    assert rig.read("rules/x.meld") is None and all("MELD denied" in text for text in seen), seen


@under("claude", "codex", "gemini")
def mcp_proxy(case: Case) -> None:
    rig = case.rig(init="")
    rig.write(rig.top / "policy/p.meld", POLICY)
    writes_but_does_not_move(rig, "fs", ["meldc", "mcp", "-r", str(rig.top / "policy"), "--agent", "bot", "--"])


def proxied(rig: Rig) -> Peer:
    rig.write(rig.top / "policy/p.meld", POLICY + f'(forbiddenToDo * (write_file (glob "{rig.project}/src/**")))\n')
    server = rig.start(
        "meldc", "mcp", "-r", rig.top / "policy", "--agent", "bot", "--", "mcp-server-filesystem", rig.project
    )
    client = {"name": "e2e", "version": "1"}
    server.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
    return server


def use(server: Peer, tool: str, **arguments: str) -> str:
    params: Json = {"name": tool, "arguments": arguments}
    return json.dumps(server.ask("tools/call", params))


@under("stdio")
def proxy_holds_and_fails_closed(case: Case) -> None:
    rig = case.rig(init="")
    server = proxied(rig)
    assert "MELD denied" in use(server, "write_file", path=f"{rig.project}/src/b.txt", content="x")
    assert rig.read("src/b.txt") == "two\n"
    seen = use(server, "create_directory", path=f"{rig.project}/d")
    assert not (rig.project / "d").exists()
    approve(rig, seen, f"-r {rig.top}/policy")
    use(server, "create_directory", path=f"{rig.project}/d")
    assert (rig.project / "d").exists()
    rig.write(rig.top / "policy/broken.meld", "(oops")
    assert "do not compile" in use(server, "write_file", path=f"{rig.project}/x", content="x") and rig.read("x") is None
    assert server.close() == 0


@under("stdio")
def proxy_path_with_a_double_slash(case: Case) -> None:
    rig = case.rig(init="")
    server = proxied(rig)
    use(server, "write_file", path=f"{rig.project}//src/b.txt", content="x")
    server.close()
    assert rig.read("src/b.txt") == "two\n", "the forbidden file was overwritten"
