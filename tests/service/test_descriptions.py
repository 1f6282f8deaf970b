"""The OpenAPI document and the metrics, read by their usual tools."""

import re
import urllib.request
from typing import Any

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from conftest import CHECKOUT, Project

REQUEST = {"action": "refund", "args": {"amount": 250}}
SUBJECT = {"subject": {"type": "agent", "id": "helpdesk"}, "action": {"name": "refund"}}
FORM = {"modality": "forbidden", "axiom": True, "agent": "helpdesk", "action": {"any": True}}
RESOURCE = {"resource": {"type": "order", "id": "7"}}

# In an order in which each finds what it needs.
EXCHANGES = [
    ("/v1/guard", "agent", REQUEST, 403),
    ("/v1/approvals", "approver", None, 200),
    ("/v1/approvals/{id}", "agent", None, 200),
    ("/v1/approvals/{id}/approve", "approver", {"because": "Yes."}, 200),
    ("/v1/approvals/{id}/deny", "approver", {"because": "No, after all."}, 200),
    ("/v1/approvals/{id}/deny", "approver", {}, 409),
    ("/v1/guard", "agent", {"action": "reply", "args": ["Hello."]}, 200),
    ("/v1/guard", "agent", {"action": "reply", "args": ["Hello."]}, 429),
    ("/v1/guard", "agent", {}, 400),
    ("/v1/guard", "nobody", REQUEST, 401),
    ("/v1/secret", "agent", {"system": "crm", "scope": "read"}, 200),
    (
        "/v1/guard",
        "gateway",
        {"agent": "other", "roles": ["helpdesk"], "action": "reply", "args": ["Hi."], "session": "s"},
        200,
    ),
    ("/v1/result", "gateway", {"record": 9, "status": "ok", "result": {"sent": True}}, 200),
    ("/v1/result", "gateway", {"record": 9, "status": "ok"}, 409),
    ("/v1/event", "gateway", {"agent": "user", "action": "userSays", "session": "s"}, 200),
    ("/v1/decide", "gateway", REQUEST | {"agent": "a", "history": [{"agent": "a", "action": "b"}], "lookups": {}}, 200),
    ("/v1/decide", "agent", REQUEST, 200),
    ("/v1/decide", "agent", {}, 400),
    ("/v1/dry-run", "agent", REQUEST, 200),
    ("/v1/plan", "agent", {"steps": [REQUEST]}, 200),
    ("/v1/check", "agent", {"action_type": "closeAccount"}, 200),
    ("/v1/plan_check", "agent", {"plan_id": "p", "steps": [{"action_type": "closeAccount"}]}, 200),
    ("/v1/plan_check", "agent", {"steps": []}, 200),
    ("/v1/health", "nobody", None, 200),
    ("/access/v1/evaluation", "agent", SUBJECT | RESOURCE, 200),
    ("/access/v1/evaluations", "agent", SUBJECT | {"evaluations": [RESOURCE, {}]}, 200),
    ("/.well-known/authzen-configuration", "nobody", None, 200),
    ("/v1/audit", "approver", None, 200),
    ("/v1/approvals/{id}/revoke", "approver", {"shown": "another call"}, 409),
    ("/v1/answers", "approver", {"answer": "deny", "items": [{"id": "2", "shown": "another call"}]}, 200),
    ("/v1/answers", "approver", None, 200),
    ("/v1/guard", "agent", {"action": "refund", "args": {"amount": 260}}, 403),
    ("/v1/queue", "approver", None, 200),
    ("/v1/cards?ids=2", "approver", None, 200),
    ("/v1/cards/{id}", "approver", None, 200),
    ("/v1/trail", "approver", None, 200),
    ("/v1/names", "approver", None, 200),
    ("/v1/overview", "approver", None, 200),
    ("/v1/rule-counts", "approver", None, 200),
    ("/v1/rules", "approver", None, 200),
    ("/v1/rule-files", "approver", None, 200),
    ("/v1/drafts", "approver", {"add": {"file": "support.meld", "form": FORM}}, 200),
    ("/v1/status", "approver", None, 200),
    ("/healthz", "nobody", None, 200),
]


def test_every_route_is_described_and_answers_as_described(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CRM_TOKEN", "a value")
    tokens = {kind: project.token(f"--{kind}", "helpdesk") for kind in ("agent", "approver", "gateway")}
    service = project.serve("--tokens", "tokens.toml")
    document = service.ask("/openapi.json")[1]
    validate(document)

    source = "".join(path.read_text() for path in (CHECKOUT / "crates/meld-service/src/routes").glob("*.rs"))
    routes = re.findall(r'(?:\.route\(|EVALUATIONS?: &str = )"([^"]+)"', source)
    assert set(routes) == set(document["paths"]) == {path.split("?")[0] for path, *_ in EXCHANGES} | {"/metrics"}

    def check(value: object, described: dict[str, Any]) -> None:
        if "$ref" in described:
            described = document["components"]["responses"][described["$ref"].split("/")[-1]]
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(value)

    for path, holder, body, expected in EXCHANGES:
        status, answer = service.ask(path.format(id=2), body, tokens.get(holder, ""))
        assert status == expected, (path, answer)
        operation = document["paths"][path.split("?")[0]]["get" if body is None else "post"]
        check(answer, operation["responses"].get(str(status), document["components"]["responses"]["Refusal"]))
        if body is not None and status == 200:
            check(body, operation["requestBody"])

    with urllib.request.urlopen(service.url + "/metrics") as response:
        families = {family.name: family for family in text_string_to_metric_families(response.read().decode())}
    assert sum(sample.value for sample in families["meld_requests"].samples) == len(EXCHANGES) + 1
