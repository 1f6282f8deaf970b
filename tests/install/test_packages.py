"""The wheel and the npm package in target/dist each give `meldc` on a machine with no Rust."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from conftest import CHECKOUT


def only(pattern: str) -> str:
    (path,) = (CHECKOUT / "target/dist").glob(pattern)
    return str(path)


class Machine:
    """A new user's home and project, with a PATH that has only a shell's basics and the package managers."""

    def __init__(self, folder: Path) -> None:
        self.home, self.project, self.tools = folder / "home", folder / "project", folder / "tools"
        for place in self.home, self.project, self.tools:
            place.mkdir()
        for name in "sh", "bash", "env", "node", "npm", "npx", "pipx", "uv", "uvx":
            found = shutil.which(name)
            assert found, f"these tests need {name}"
            (self.tools / name).symlink_to(found)
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(self.home / ".local/bin"), str(self.tools)]),
            "UV_OFFLINE": "1",
            "UV_PYTHON": sys.executable,
            "npm_config_offline": "true",
            "npm_config_prefix": str(self.home / ".local"),
        }

    def run(self, *command: str, given: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.project, env=self.environment, input=given, text=True, capture_output=True, check=False
        )

    def output(self, *command: str) -> str:
        done = self.run(*command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture
def machine(tmp_path: Path) -> Machine:
    return Machine(tmp_path)


def by_pipx(machine: Machine) -> None:
    machine.output("pipx", "install", "--backend=uv", only("*.whl"))


def by_uv(machine: Machine) -> None:
    machine.output("uv", "tool", "install", only("*.whl"))


def by_npm(machine: Machine) -> None:
    machine.output("npm", "install", "--global", only("*.tgz"))


@pytest.mark.parametrize("install", [by_pipx, by_uv, by_npm])
def test_an_installed_meldc_guards_a_project(machine: Machine, install: Callable[[Machine], None]) -> None:
    install(machine)
    machine.output("meldc", "init", "claude")
    assert machine.output("meldc", "doctor").startswith("ok: claude may read")

    # The hook needs neither Python nor Node.js.
    (machine.tools / "node").unlink()
    with (machine.home / ".local/bin/meldc").open("rb") as program:
        assert program.read(2) != b"#!"
    settings = json.loads((machine.project / ".claude/settings.json").read_text())
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {"session_id": "s", "cwd": str(machine.project), "tool_name": "Read", "tool_input": {"file_path": ".env"}}
    answer = json.loads(machine.run("sh", "-c", line, given=json.dumps(call)).stdout)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(("runner", "pattern"), [("uvx --from", "*.whl"), ("npx --yes --package", "*.tgz")])
def test_meldc_runs_without_being_installed(machine: Machine, runner: str, pattern: str) -> None:
    (machine.project / "shop.meld").write_text("(forbiddenToDo * refund)")
    done = machine.run(*runner.split(), only(pattern), "meldc", "decide", "-r", "shop.meld", "bot", "refund")
    assert (done.returncode, done.stdout.split()[:1]) == (1, ["FORBIDDEN"]), done.stderr
