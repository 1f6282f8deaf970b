"""Starts servers, and `meldc mcp` in front of them."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import StdioServerParameters

from conftest import CHECKOUT, MELDC

HERE = Path(__file__).resolve().parent

# How the client reaches the proxy, and how the proxy reaches the server.
REMOTE_ROUTES = ["stdio-http", "http-http"]
ROUTES = ["stdio-stdio", *REMOTE_ROUTES]


@contextmanager
def listening(*command: str, **options: Any) -> Iterator[str]:
    """Runs a program that prints its URL first."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


@dataclass
class Server:
    """One of the servers in this folder. It runs over HTTP, and `command` starts another on stdio."""

    command: list[str]
    url: str
    log: Path


@contextmanager
def running(script: str, folder: Path, kind: str) -> Iterator[Server]:
    log = folder / "log"
    log.touch()
    command = [sys.executable if script.endswith(".py") else "node", str(HERE / script), str(log)]
    with listening(*command, kind) as url:
        yield Server(command, url, log)


class Policy:
    """A folder with rules, and with their store."""

    def __init__(self, folder: Path, *, corpus: str = "", rules: str = "") -> None:
        self.folder = folder / "policy"
        if corpus:
            shutil.copytree(CHECKOUT / "corpus" / corpus, self.folder, ignore=shutil.ignore_patterns(".meld"))
        else:
            self.folder.mkdir()
            (self.folder / "meld.toml").write_text('[[layer]]\nname = "all"\nrules = ["rules.meld"]\n')
            (self.folder / "rules.meld").write_text(rules)

    def meldc(self, *arguments: str) -> str:
        return subprocess.check_output([MELDC, *arguments], cwd=self.folder, text=True)

    def approve_latest(self) -> None:
        held = self.meldc("approvals", "list", "--format", "json").splitlines()
        self.meldc("approvals", "approve", json.loads(held[-1])["id"])

    def command(self, *options: str) -> list[str]:
        return [MELDC, "mcp", "-r", str(self.folder), "--agent", "mail-bot", *options]

    @contextmanager
    def proxy(self, route: str, server: Server, *options: str) -> Iterator[StdioServerParameters | str]:
        """Gives what a client connects to."""
        server.log.write_text("")
        target = ["--", *server.command] if route == "stdio-stdio" else ["--url", server.url]
        command = self.command(*options, *target)
        if route == "http-http":
            with listening(*command, "--listen", "0") as url:
                yield url
        else:
            yield StdioServerParameters(command=command[0], args=command[1:])
