"""The pre-commit hooks under the real pre-commit, and the script of the GitHub Action."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import CHECKOUT, MELDC

RULES = """\
(permittedToDo-WRT Shop clerk refund)
(forbiddenToDo * (refund ?amount) :when (> ?amount 100))
(expect permitted clerk (refund 5))
"""
HOOKS = ["check", "fmt", "test", "diff"]
# An edit, and the commands that must stop it.
EDITS = [
    (RULES, []),
    (RULES.replace("100", "50"), []),
    (RULES.replace("100", "500"), ["diff"]),
    (RULES.replace("100", "1"), ["test"]),
    (RULES.replace("Shop clerk", "Shop   clerk"), ["fmt"]),
    (RULES.replace("forbidden", "forbiden"), ["check", "test", "diff"]),
]


def run(folder: Path, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    path = os.pathsep.join([str(Path(MELDC).parent), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(folder.parent), **variables}
    return subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True, check=False)


def commit(folder: Path) -> str:
    who = ["-c", "user.name=Kim", "-c", "user.email=kim@example.org"]
    for command in ["init", "-q"], ["add", "."], [*who, "commit", "-q", "-m", "Save"]:
        run(folder, "git", *command).check_returncode()
    return run(folder, "git", "rev-parse", "HEAD").stdout.strip()


@pytest.fixture
def shop(tmp_path: Path) -> Path:
    """A repository with rules in a subfolder, which `git archive` would leave out."""
    hooks, shop = tmp_path / "hooks", tmp_path / "shop"
    shutil.copytree(CHECKOUT / "packaging", hooks / "packaging")
    shutil.copy(CHECKOUT / ".pre-commit-hooks.yaml", hooks)
    entries = ", ".join(f"{{id: meld-{name}, args: [our policy]}}" for name in HOOKS)
    (shop / "our policy").mkdir(parents=True)
    (shop / ".pre-commit-config.yaml").write_text(
        f"repos: [{{repo: {hooks}, rev: '{commit(hooks)}', hooks: [{entries}]}}]"
    )
    (shop / ".gitattributes").write_text("*.meld export-ignore\n")
    (shop / "our policy/shop.meld").write_text(RULES)
    commit(shop)
    return shop


def action(folder: Path, base: str, rules: str = "our policy") -> subprocess.CompletedProcess[str]:
    return run(folder, CHECKOUT / "packaging/action.sh", RULES=rules, BASE=base)


@pytest.mark.parametrize(("text", "stopped_by"), EDITS)
def test_each_hook_stops_its_kind_of_edit(shop: Path, text: str, stopped_by: list[str]) -> None:
    (shop / "our policy/shop.meld").write_text(text)
    run(shop, "git", "add", ".")
    lines = run(shop, "pre-commit", "run").stdout.splitlines()
    results = {line.split(".")[0]: line.split(".")[-1] for line in lines if line.startswith("meldc ")}
    assert results == {f"meldc {name}": "Failed" if name in stopped_by else "Passed" for name in HOOKS}


@pytest.mark.parametrize(("text", "stopped_by"), EDITS)
def test_the_action_fetches_the_base_and_stops_the_same_edits(shop: Path, text: str, stopped_by: list[str]) -> None:
    base = run(shop, "git", "rev-parse", "HEAD").stdout.strip()
    (shop / "our policy/shop.meld").write_text(text)
    (shop / "notes.txt").touch()
    commit(shop)
    run(shop, "git", "clone", "-q", "--depth=1", shop.as_uri(), "../clone").check_returncode()
    done = action(shop.parent / "clone", base)
    assert done.returncode == bool(stopped_by), done.stdout + done.stderr


def test_moving_the_rules_does_not_escape_the_comparison(shop: Path) -> None:
    (shop / "our policy").rename(shop / "moved")
    done = action(shop, "HEAD", "moved")
    assert (done.returncode, "has no rules at `moved`" in done.stderr) == (1, True)
    assert action(shop, "", "moved").returncode == 0


def test_a_base_that_cannot_be_found_fails(shop: Path) -> None:
    assert action(shop, "absent").returncode == 1
