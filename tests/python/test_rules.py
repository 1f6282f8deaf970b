"""Loading rules, and asking them."""

import dataclasses
import enum
import json
import pickle
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import pydantic
import pytest
from meld_rules import CompileError, LoadError, Rules

from conftest import CHECKOUT, MELDC, Project

HOSPITAL = CHECKOUT / "corpus/rules/hospital.meld"
SHOP = Rules.from_text("""
(permittedToDo-WRT Shop * pay) (forbiddenToDo * (pay ?amount) :when (> ?amount 0.3))
(permittedToDo-WRT Shop * (ship ?order) :when (= (field ?order to.city) Oslo))
(permittedToDo-WRT Shop * (open "a/b"))""")


def test_only_permitted_is_true() -> None:
    rules = Rules.load(HOSPITAL)
    verdicts = [
        rules.decide("ada", "readRecord", ["patientFile"]),
        rules.decide("visitor", "readRecord", ("patientFile",), roles={"night-nurse"}),
        rules.decide("nurse", "readRecord", ["patientFile"]),
        rules.decide("doctor", "discharge"),
    ]
    assert [(bool(verdict), str(verdict)) for verdict in verdicts] == [
        *[(True, "PERMITTED (specificity)")] * 2,
        (False, "FORBIDDEN (uncontested)"),
        (False, "UNDECIDABLE (unresolved_conflict)"),
    ]
    assert "through ada → night-nurse" in verdicts[0].explain()


def test_a_batch_gives_what_the_command_line_does() -> None:
    folder = CHECKOUT / "corpus/bundles"
    lines = (folder / "requests.jsonl").read_text().splitlines()
    verdicts = Rules.load(folder / "format-1.meldb").decide_batch(json.loads(line) for line in lines)
    written = subprocess.check_output(
        [MELDC, "decide", "-r", "format-1.meldb", "--batch", "requests.jsonl"], cwd=folder
    )
    written = re.sub(rb" at line 1 column \d+", b"", written)
    assert [verdict.to_dict() for verdict in verdicts] == [json.loads(line) for line in written.splitlines()]
    assert {verdict.decision for verdict in verdicts} == {"PERMITTED", "FORBIDDEN", "UNDECIDABLE"}


def test_a_plan_is_true_only_if_it_is_permitted() -> None:
    rules = Rules.from_text("(permittedToDo * test) (permittedToDo * ship) (obligateSequence test ship)")
    test, ship = ({"agent": "ci", "action": action} for action in ("test", "ship"))
    assert rules.decide_plan([test, ship])
    reverse = rules.decide_plan([ship, test])
    assert (bool(reverse), reverse.decision, reverse.violations[0]["step"]) == (False, "FORBIDDEN", 1)
    assert not rules.decide_plan([])
    with pytest.raises(ValueError, match="`action` is missing"):
        rules.decide_plan([{"agent": "ci"}])


class City(enum.Enum):
    CAPITAL = "Oslo"


@dataclasses.dataclass
class Address:
    city: City


class Order(pydantic.BaseModel):
    to: Address = pydantic.Field(exclude=True)


@pytest.mark.parametrize(
    ("action", "value", "decision"),
    [
        ("pay", 0.3, "PERMITTED"),
        ("pay", 0.1 + 0.2, "FORBIDDEN"),
        ("pay", Decimal("0.30000000000000000000000001"), "FORBIDDEN"),
        ("pay", Decimal("3E-1"), "PERMITTED"),
        ("pay", 2**64 - 1, "FORBIDDEN"),
        *[("pay", value, "UNDECIDABLE") for value in (None, False, "0", float("nan"), float("-inf"), Decimal("NaN"))],
        ("ship", Order(to=Address(City.CAPITAL)), "PERMITTED"),
        ("open", Path("a/b"), "PERMITTED"),
        ("open", b"a/b", "PERMITTED"),
    ],
)
def test_values_keep_their_meaning(action: str, value: object, decision: str) -> None:
    verdict = SHOP.decide("bot", action, [value])
    assert verdict.decision == decision
    assert verdict.reason != "invalid_request"


def test_what_cannot_be_read_is_an_invalid_request() -> None:
    endless: list[object] = []
    endless.append(endless)
    vast: list[object] = ["x" * 1000]
    for _ in range(40):
        vast = [vast, vast]
    for value, cause in [
        (object(), "of the type `object`"),
        (iter([1]), "of the type `list_iterator`"),
        ({1: 2}, "a key must be text"),
        ("\ud800", "surrogates"),
        (b"\xff", "not UTF-8"),
        (2**64, "number"),
        (10**5000, "over 64 bits"),
        (endless, "nested more than 64"),
        (vast, "larger than 16 MiB"),
    ]:
        verdict = SHOP.decide("bot", "pay", [0, value])
        assert (bool(verdict), verdict.reason) == (False, "invalid_request")
        assert cause in verdict.explain()
    assert SHOP.decide("bot", "pay", "0").reason == "invalid_request"
    assert SHOP.decide("bot", "pay", [0], roles="admin").reason == "invalid_request"


def test_a_compile_error_carries_the_drawn_diagnostics() -> None:
    with pytest.raises(CompileError, match=r"(?s)ward\.meld:1:2.*did you mean `forbiddenToDo`") as caught:
        Rules.from_text("(forbidenToDo a b)", "ward.meld")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.diagnostics[0]["code"]) == (str(caught.value), "unknown-form")


def test_a_project_and_a_signed_bundle_load(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(project.folder)
    rules = Rules.load()
    project.meldc("keygen", "key")
    project.meldc("build", "-o", "signed.meldb", "--sign", "key")
    signed = Rules.load("signed.meldb", trust=["key.pub"])
    assert rules.digest == Rules.load("meld.toml").digest == Rules.from_bytes(rules.to_bytes()).digest
    assert Rules.from_bytes(signed.to_bytes(), trust=[Path("key.pub")]).decide("helpdesk", "useSecret", ["crm", "read"])
    for load, cause in [
        (lambda: Rules.from_bytes(rules.to_bytes(), trust=["key.pub"]), "not signed"),
        (lambda: Rules.load(".", trust=["key.pub"]), "not signed"),
        (lambda: Rules.from_bytes(rules.to_bytes()[:-1]), "damaged"),
        (lambda: Rules.load("absent"), "does not exist"),
    ]:
        with pytest.raises(LoadError, match=cause):
            load()
    Path("more.meld").write_text("(forbiddenToDo * reply)")
    with pytest.warns(UserWarning, match="more.meld` is not read"):
        Rules.load()
