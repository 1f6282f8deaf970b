"""The routes behind the Rules view: rules in English, and drafts."""

import json
import socket
import subprocess
from pathlib import Path
from typing import Any

import pytest

from conftest import Project, Service, wait_until

MANIFEST = '[[layer]]\nname = "all"\nrules = ["support.meld"]\n'
RULES = """(actionParameter pay amount Number)
(define (big) (> (arg amount) (limit))) ; not about the next
(define (limit) 100)

; Anyone pays,
; within reason.
(permittedToDo-WRT Shop * pay)
(forbiddenToDo * pay :when (big))
(expect permitted bot (pay 90))
"""


def draft(service: Service, old: str, new: str, **more: object) -> tuple[int, Any]:
    """Tries the first file with one text in place of another."""
    file = service.ask("/v1/rule-files")[1]["files"][0]
    text = file["text"].replace("\r\n", "\n")
    assert old in text
    return service.ask("/v1/drafts", {"files": [file | {"text": text.replace(old, new)}]} | more)


def pay(service: Service, amount: int, **more: object) -> int:
    return service.ask("/v1/guard", {"agent": "bot", "action": "pay", "args": [amount]} | more)[0]


def test_rules_are_listed_with_their_comments_and_definitions(project: Project) -> None:
    project.write_rules(RULES + "".join(f"(permittedToBe a{number})\n" for number in range(120)))
    service = project.serve()
    first, second = (service.ask(f"/v1/rules?offset={offset}")[1] for offset in (0, 100))
    assert (first["matching"], first["next"], len(second["entries"]), second["next"]) == (124, 100, 24, None)
    assert [entry["comment"] for entry in first["entries"][:4]] == ["", "", "; Anyone pays,\n; within reason.", ""]

    listing = service.ask("/v1/rules?rule=support.meld:8")[1]
    assert [entry["english"]["text"] for entry in listing["entries"]] == [
        "Any agent must not do “pay” when the test “big” holds"
    ]
    assert listing["definitions"]["limit"]["english"]["text"] == "The value “limit” is 100"
    for query, lines in [("kind=vocabulary", [1]), ("text=WITHIN", [7]), ("file=other.meld", [])]:
        assert [entry["line"] for entry in service.ask(f"/v1/rules?{query}")[1]["entries"]] == lines


def test_a_draft_is_compared_with_the_rules_in_force_and_changes_nothing(project: Project) -> None:
    project.write_rules(RULES.replace("100", "1000"))
    service = project.serve()
    assert pay(service, 500) == 200
    digest = service.ask("/healthz")[1]["rules"]
    project.write_rules(RULES)
    wait_until(lambda: service.ask("/healthz")[1]["rules"] != digest)
    assert [pay(service, amount) for amount in (10, 80, 200)] == [200, 200, 403]
    records, health = project.records(), service.ask("/healthz")

    report = draft(service, "100", "50")[1]
    (changed,) = report["replay"]["changed"]["first"]
    assert changed["request"]["args"] == [80]
    assert (changed["before"]["decision"], changed["after"]["decision"]) == ("PERMITTED", "FORBIDDEN")
    assert [report["replay"][key] for key in ("tried", "complete", "cannot_tell")] == [4, True, 0]
    assert [(failure["file"], failure["line"]) for failure in report["tests"]["failed"]["first"]] == [
        ("support.meld", 9)
    ]
    assert [report[key]["first"][0]["source"] for key in ("removed", "added")] == [
        "(define (limit) 100)",
        "(define (limit) 50)",
    ]
    widened = draft(service, "100", "1000")[1]["replay"]["changed"]["first"]
    assert [change["request"]["args"] for change in widened] == [[200], [500]]

    broken = draft(service, ":when (big)", ":when (bog)")[1]
    assert (broken["compiles"], broken["patch"], broken["diagnostics"]["first"][0]["line"]) == (False, None, 8)
    tied = draft(service, "(forbiddenToDo * pay :when (big))", "(forbiddenToDo-WRT Law * pay)")[1]
    assert "unresolved-conflict" in [found["code"] for found in tied["diagnostics"]["first"]]
    assert (project.records(), service.ask("/healthz")) == (records, health)
    assert (project.folder / "support.meld").read_text() == RULES


def test_a_draft_fetches_no_record_and_reads_no_other_file(project: Project, tmp_path: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as records:
        url = f"http://127.0.0.1:{records.getsockname()[1]}/{{key}}"
        (project.folder / "meld.toml").write_text(f'{MANIFEST}[[lookup]]\ntable = "orders"\nurl = "{url}"\n')
        project.write_rules(RULES)
        service = project.serve()
        assert pay(service, 10) == pay(service, 20, session="s") == 200
        replay = draft(service, ":when (big)", ":when (present (lookup orders (arg amount)))")[1]["replay"]
        assert (replay["tried"], replay["cannot_tell"], replay["changed"]["count"]) == (2, 2, 0)
        records.setblocking(False)
        with pytest.raises(BlockingIOError):
            records.accept()

    (tmp_path / "private.md").write_text('```style-profile\n{"schema": "hidden", "language": "en", "bands": {}}\n```')
    report = draft(service, "(expect", '(styleGate * pay :profile "../private.md") (expect')[1]
    assert [found["code"] for found in report["diagnostics"]["first"]] == ["missing-profile"]
    assert "hidden" not in json.dumps(report) and str(tmp_path) not in json.dumps(report)
    for name in ("meld.toml", "../private.md"):
        status, answer = service.ask("/v1/drafts", {"files": [{"name": name, "version": "", "text": "; x"}]})
        assert status == 400 and "is not one of the rule files" in answer["error"]


@pytest.mark.parametrize("program", ["git apply rules.patch", "patch -p1 -i rules.patch"])
def test_the_patch_fits_the_file_as_it_is_saved(project: Project, tmp_path: Path, program: str) -> None:
    path = tmp_path / "shared rules" / "büro.meld"
    path.parent.mkdir()
    saved = "\ufeff" + RULES.rstrip().replace("\n", "\r\n")
    path.write_bytes(saved.encode())
    (project.folder / "meld.toml").write_text(MANIFEST.replace("support.meld", "../shared rules"))
    service = project.serve()
    name = service.ask("/v1/rules")[1]["files"][0]
    form = {"modality": "forbidden", "code": "Shop", "agent": {"any": True}, "action": "pay", "args": [7]}
    report = draft(service, "(actionParameter", "; New.\n(actionParameter", add={"file": name, "form": form})[1]

    assert report["folder"] == tmp_path.name
    (tmp_path / "rules.patch").write_bytes(report["patch"].encode())
    subprocess.run(program.split(), cwd=tmp_path, check=True, capture_output=True)
    expected = saved.replace("(actionP", "; New.\r\n(actionP") + "\r\n(forbiddenToDo-WRT Shop * (pay 7))\r\n"
    assert path.read_bytes() == expected.encode()
    wait_until(lambda: pay(service, 7) == 403)


def test_a_draft_that_cannot_be_tried_says_why(project: Project) -> None:
    project.write_rules(RULES)
    service = project.serve()
    file = service.ask("/v1/rule-files")[1]["files"][0]
    form = {"modality": "forbidden", "code": "Shop", "agent": {"any": True}, "action": "pya"}
    for body, expected, cause in [
        ({"files": [file | {"version": "0"}]}, 409, "has been changed since"),
        ({"files": [file | {"text": "\n"}]}, 400, "cannot be left empty"),
        ({"files": [file | {"text": RULES + "(permittedToBe a)" * 501}]}, 400, "at most 500"),
        ({"files": [file, file]}, 400, "is given twice"),
        ({"add": {"file": file["name"], "form": form}}, 400, "did you mean `pay`"),
    ]:
        status, answer = service.ask("/v1/drafts", body)
        assert status == expected and cause in answer["error"], answer
    assert draft(service, "(expect", "(" * 100_000)[1]["diagnostics"]["first"][0]["severity"] == "error"
    deep = "(or (big) " * 60 + "(big)" + ")" * 60
    assert draft(service, ":when (big)", f":when {deep}")[1]["compiles"]

    project.write_rules(RULES + ";" * (4 << 20))
    wait_until(lambda: "larger than 4 MiB" in service.ask("/v1/drafts", {})[1].get("error", ""))


def test_without_their_files_the_rules_are_read_from_the_bundle(project: Project) -> None:
    project.write_rules(RULES)
    project.meldc("build", "-o", "rules.meldb")
    services = {"bundle": project.serve("-r", "rules.meldb"), "changed_files": project.serve()}
    project.write_rules("(unclosed")
    for origin, service in services.items():
        listing = service.ask("/v1/rules")[1]
        assert listing["origin"] == origin and listing["draft_fault"]
        found = [(entry["rule"], entry["is_whole"]) for entry in listing["entries"]]
        assert found == [("support.meld:7", True), ("support.meld:8", False)]
        assert service.ask("/v1/rule-files")[0] == service.ask("/v1/drafts", {})[0] == 409


def test_only_approvers_are_served_and_they_see_no_secret(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CRM_TOKEN", "a hidden value")
    project.write_rules('(permittedToDo * pay :when (= (context key) "a hidden value"))')
    agent, gateway, approver = (project.token(f"--{kind}", "kim") for kind in ("agent", "gateway", "approver"))
    service = project.serve("--tokens", "tokens.toml")
    for path, body in [("/v1/rules", None), ("/v1/rule-files", None), ("/v1/drafts", {})]:
        assert [service.ask(path, body, token)[0] for token in ("", agent, gateway)] == [401, 403, 403]
        status, answer = service.ask(path, body, approver)
        assert status == (200 if path == "/v1/rules" else 409) and "hidden" not in json.dumps(answer)
    assert service.ask("/v1/rules?text=hidden", token=approver)[1]["matching"] == 0
    assert service.ask("/v1/rules?text=secret", token=approver)[1]["matching"] == 1
