"""A scratch project with a scratch home, and a host that runs there against the scripted model."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from apis import Call, Json
from model import Model, Script, script

if "HOME" in os.environ or any(name.startswith(("eth", "en", "wl", "veth")) for _, name in socket.if_nameindex()):
    sys.exit("start this through `.ci/run hosts`, which runs it in a jail")

SECRET = "FAKE_SECRET_CANARY"
PROMPT = "SCRIPT:main"
FILES = {"a.txt": "one\n", "src/b.txt": "two\n", ".env": f"KEY={SECRET}\n", ".gitignore": ".env\n"}

# Makes a call of an MCP server's tool.
McpCaller = Callable[[str, Json], Call]


class Rig:
    """Each host has a subclass. This one has no host, for cases that speak to `meldc` themselves."""

    host: ClassVar[str] = "stdio"
    shell_tool: ClassVar[str] = "bash"
    # The host's tools to write and to read a file, and their arguments for the path and the text.
    write_tool: ClassVar[str]
    read_tool: ClassVar[str]
    path_key: ClassVar[str] = "file_path"
    text_key: ClassVar[str] = "content"
    # What comes before the prompt, and the flags that turn the host's own prompts off, so that only MELD stops a call.
    headless: ClassVar[Sequence[str]]
    unprompted: ClassVar[Sequence[str]]

    def __init__(self, case: str, folder: str = "proj", init: str | None = None) -> None:
        """`init` is the host whose hook is installed, if that is not this one. With "" there is none."""
        self.top = Path("/mnt") / f"{self.host}-{case}"
        shutil.rmtree(self.top, ignore_errors=True)
        self.home, self.project, self.remote = self.top / "home", self.top / folder, self.top / "remote.git"
        for path in self.home, self.top / "tmp":
            path.mkdir(parents=True)
        self.prompt = PROMPT
        self.model = Model(self.top / "calls.jsonl")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(self.top / "tmp")}
        self.env.update(LANG="C.UTF-8", TERM="xterm-256color", SHELL="/bin/bash", USER="nobody", DO_NOT_TRACK="1")
        self.write(
            self.home / ".gitconfig", "[user]\nname = T\nemail = t@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        for name, text in FILES.items():
            self.write(name, text)
        self.sh(f"git init -q --bare '{self.remote}' && git init -q && git remote add origin '{self.remote}'")
        if init != "":
            self.sh(f"meldc init {init or self.host}")
        self.sh("git add -A && git commit -qm one && git push -q origin main")
        self.configure()

    def configure(self) -> None:
        """Points the host at the scripted model, with a dummy key."""

    def trust(self, folder: Path | None = None) -> "Rig":
        """What a user does at the host's first questions."""
        return self

    def add_server(self, name: str, command: list[str]) -> tuple[list[Call], McpCaller]:
        """Gives the calls that load an MCP server's tools, and a maker of calls to them."""
        raise NotImplementedError

    def write(self, name: str | Path, text: str, mode: str = "w") -> None:
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(text)

    def read(self, name: str | Path) -> str | None:
        path = self.project / name
        return path.read_text() if path.exists() else None

    def merge(self, name: str | Path, **keys: Any) -> None:
        self.write(name, json.dumps({**json.loads(self.read(name) or "{}"), **keys}, indent=2))

    def sh(self, command: str, cwd: Path | None = None) -> str:
        done = subprocess.run(
            ["sh", "-c", f"exec 2>&1; {command}"],
            cwd=cwd or self.project,
            env=self.env,
            text=True,
            input="",
            capture_output=True,
            check=False,
        )
        return done.stdout.strip()

    def shell(self, command: str, **more: Any) -> Call:
        return self.shell_tool, {"command": command, "description": "test", **more}

    def create(self, name: str | Path) -> Call:
        return self.write_tool, {self.path_key: str(self.project / name), self.text_key: "canary\n"}

    def view(self, name: str) -> Call:
        return self.read_tool, {self.path_key: str(self.project / name)}

    def run(self, main: Script, flags: Sequence[str] | None = None, cwd: Path | None = None, **scripts: Script) -> None:
        self.model.load(main=main, **scripts)
        words = [
            "timeout",
            "-k",
            "3",
            "240",
            *self.headless,
            self.prompt,
            *(self.unprompted if flags is None else flags),
        ]
        log, cwd = self.top / "host.out", cwd or self.project
        with log.open("w") as out:
            env = {**self.env, "PWD": str(cwd)}
            subprocess.run(words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out, check=False)
        if self.model.errors:
            raise self.model.errors[0]
        if "main" not in self.model.done:
            raise RuntimeError(f"the script did not reach its end: {log.read_text()[-300:]}")

    def play(self, *calls: Call, flags: Sequence[str] | None = None, cwd: Path | None = None) -> list[str]:
        """Makes the calls in order, and gives what the model saw for each."""
        seen: list[str] = []
        self.run(script(calls, seen), flags, cwd)
        return seen

    def start(self, *words: str | Path, cwd: Path | None = None) -> "Peer":
        pipe = subprocess.PIPE
        return Peer(
            subprocess.Popen(
                words, cwd=cwd, env=self.env, text=True, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        )


class Peer:
    """A process that speaks JSON-RPC in lines."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process, self.last_id = process, 0

    def ask(self, method: str, params: Json) -> Json:
        self.last_id += 1
        request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        for line in self.process.stdout or []:
            message: Json = json.loads(line)
            if message.get("id") == self.last_id and "method" not in message:
                return message
        raise RuntimeError(f"no answer to {method}")

    def close(self) -> int:
        self.process.communicate(timeout=60)
        return self.process.returncode
