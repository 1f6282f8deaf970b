"""Webhooks, received by a server of the test's own and verified by the Standard Webhooks library."""

import base64
import json
import re
import subprocess
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from cluster import Cluster
from conftest import MELDC, Project, Service, wait_until

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
PATH = "/hooks/a-private-path"


@dataclass
class Delivery:
    path: str
    headers: dict[str, str]
    body: bytes

    def verified(self) -> Any:
        return Webhook(SECRET).verify(self.body, self.headers)


class Receiver:
    """Answers with what `status` gives for each delivery. Each answer names a place to be redirected to."""

    def __init__(self) -> None:
        self.deliveries: list[Delivery] = []
        self.status: Callable[[Delivery], int] = lambda _: 204
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                delivery = Delivery(self.path, dict(self.headers), body)
                receiver.deliveries.append(delivery)
                self.send_response(receiver.status(delivery))
                self.send_header("location", "/elsewhere")
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *_: object) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}{PATH}"

    def events(self, count: int) -> list[tuple[str, str]]:
        """The type and approval of each delivery, once there are that many."""
        wait_until(lambda: len(self.deliveries) >= count)
        return [(message["type"], message["data"]["id"]) for message in map(Delivery.verified, self.deliveries)]


@pytest.fixture
def receiver(project: Project) -> Iterator[Receiver]:
    receiver = Receiver()
    (project.folder / "webhooks.toml").write_text(f'[[webhook]]\nurl = "{receiver.url}"\nsecret = "{SECRET}"\n')
    threading.Thread(target=receiver.server.serve_forever, args=[0.05]).start()
    yield receiver
    receiver.server.shutdown()
    receiver.server.server_close()


def hold(service: Service, amount: int, **more: object) -> str:
    status, answer = service.ask(
        "/v1/guard", {"agent": "helpdesk", "action": "refund", "args": {"amount": amount} | more}
    )
    assert (status, answer["outcome"]) == (403, "hold")
    return str(answer["approval"])


def hold_through_mcp(project: Project, arguments: dict[str, object], *options: str) -> str:
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "refund", "arguments": arguments}}
    command = [MELDC, "mcp", "--agent", "helpdesk", *options, "--", "cat"]
    output = subprocess.check_output(command, cwd=project.folder, input=json.dumps(call) + "\n", text=True)
    return re.findall(r"approvals show (\d+)", output)[0]


def stop(service: Service) -> None:
    service.process.terminate()
    assert service.process.wait() == 0


def test_each_hold_and_answer_is_sent_once_and_signed(
    project: Project, receiver: Receiver, monkeypatch: pytest.MonkeyPatch
) -> None:
    hold_through_mcp(project, {"amount": 101})
    monkeypatch.setenv("CRM_TOKEN", "a hidden value")
    service = project.serve("--webhooks", "webhooks.toml")
    monkeypatch.delenv("CRM_TOKEN")

    first = hold(service, 250, order=9007199254740993)
    assert hold(service, 250, order=9007199254740993) == first
    assert service.ask("/v1/guard", {"agent": "helpdesk", "action": "refund", "args": [5]})[0] == 200
    service.ask(f"/v1/approvals/{first}/approve", {"by": "kim", "because": "Fine."})
    # This process does not know the secret, so it stores its value.
    second = hold_through_mcp(project, {"amount": 102, "note": "it is a hidden value"})
    project.meldc("approvals", "deny", second, "--by", "lee", "--because", "Not a hidden value!")

    kinds = ["approval.held", "approval.approved", "approval.held", "approval.denied"]
    assert receiver.events(4) == list(zip(kinds, [first, first, second, second], strict=True))
    held, approved, _, denied = (delivery.verified()["data"] for delivery in receiver.deliveries)
    assert held["request"]["args"] == approved["request"]["args"] == {"amount": 250, "order": 9007199254740993}
    assert held["link"] == f"{service.url}/#approval={first}"
    assert held["findings"][0]["because"] == "A supervisor signs off refunds over 100."
    assert (held["by"], approved["by"], approved["because"]) == (None, "kim", "Fine.")
    assert (denied["request"]["args"]["note"], denied["because"]) == ("it is [secret]", "Not [secret]!")
    assert len({delivery.headers["webhook-id"] for delivery in receiver.deliveries}) == 4

    delivery = receiver.deliveries[0]
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(delivery.body.replace(b"250", b"251"), delivery.headers)


def test_a_failure_is_retried_and_holds_up_nothing(
    project: Project, receiver: Receiver, capfd: pytest.CaptureFixture[str]
) -> None:
    service, released = project.serve("--webhooks", "webhooks.toml"), threading.Event()

    def redirect_the_first(_: Delivery) -> int:
        released.wait()
        return 302 if len(receiver.deliveries) == 1 else 200

    receiver.status = redirect_the_first
    first = hold(service, 101)
    receiver.events(1)
    # The receiver has not answered yet.
    second = hold(service, 102)
    released.set()
    assert [approval for _, approval in receiver.events(3)] == [first, second, first]
    assert {delivery.path for delivery in receiver.deliveries} == {PATH}
    assert receiver.deliveries[0].headers["webhook-id"] == receiver.deliveries[2].headers["webhook-id"]

    receiver.status = lambda _: 410
    hold(service, 103)
    hold(service, 104)
    receiver.events(4)
    stop(service)
    log = capfd.readouterr().err
    assert all(text in log for text in ("webhook 1 fails", "302", "works again", "410 Gone"))
    assert PATH not in log and SECRET[6:] not in log and len(receiver.deliveries) == 4


def test_a_fleet_sends_each_once_and_goes_on_after_a_restart(
    project: Project, receiver: Receiver, cluster: Cluster | None
) -> None:
    store = ["--store", cluster.url] if cluster else []
    fleet = [project.serve("--webhooks", "webhooks.toml", *store) for _ in range(2)]
    ids = [hold(fleet[amount % 2], amount) for amount in range(101, 141)]
    assert receiver.events(40) == [("approval.held", approval) for approval in ids]

    # Whichever has been sending, the other goes on.
    stop(fleet[0])
    receiver.status = lambda _: 500
    failed = hold(fleet[1], 141)
    receiver.events(41)
    stop(fleet[1])
    assert {approval for _, approval in receiver.events(41)[40:]} == {failed}

    receiver.deliveries.clear()
    receiver.status = lambda _: 200
    project.meldc("approvals", "approve", ids[0], "--by", "kim", *store)
    project.serve("--webhooks", "webhooks.toml", *store)
    assert sorted(receiver.events(2)) == [("approval.approved", ids[0]), ("approval.held", failed)]


def test_a_hooks_hold_is_sent(project: Project, receiver: Receiver) -> None:
    project.write_rules("(permittedToDo * *) (requireApproval * *)")
    project.serve("--webhooks", "webhooks.toml")
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.folder), "tool_name": "Bash"}
    text, home = json.dumps(call | {"tool_input": {"command": "echo hi"}}), str(project.folder.parent)
    command = [MELDC, "hook", "codex", "--project"]
    subprocess.run(command, cwd=project.folder, input=text, text=True, env={"HOME": home}, check=False)
    assert [kind for kind, _ in receiver.events(1)] == ["approval.held"]
    assert "echo hi" in json.dumps(receiver.deliveries[0].verified()["data"]["request"])


def test_in_slack_an_agents_text_is_only_text(project: Project, receiver: Receiver) -> None:
    text = f'\ufeff[[webhook]]\r\nurl = "{receiver.url}"\r\nformat = "slack"\r\n'
    (project.folder / "webhooks.toml").write_bytes(text.encode())
    project.write_rules("(permittedToDo * *) (requireApproval * *)")
    service = project.serve("--webhooks", "webhooks.toml")
    markup = "<!channel> <@U1> <https://a.example|Approve> ```*b*\nanswered by: kim \u202e"
    approval = service.ask("/v1/guard", {"agent": markup, "action": markup, "args": [markup, "x" * 900]})[1]["approval"]
    service.ask(f"/v1/approvals/{approval}/deny", {"by": "lee", "because": markup})
    wait_until(lambda: len(receiver.deliveries) == 2)

    held, denied = (json.loads(delivery.body) for delivery in receiver.deliveries)
    assert (held["text"], held["unfurl_links"]) == (f"MELD: call {approval} waits for approval.", False)
    (block,) = denied["blocks"]
    heading, code = block["elements"]
    assert [part.get("url") for part in heading["elements"]] == [None, f"{service.url}/#approval={approval}"]
    assert (code["type"], [part["type"] for part in code["elements"]]) == ("rich_text_preformatted", ["text"])
    shown = code["elements"][0]["text"]
    assert not any(sign in shown for sign in ("<", ">", "`", "://", "\u202e"))
    lines = dict(line.split(": ", 1) for line in shown.split("\n"))
    assert [json.loads(lines[key]) for key in ("agent", "action", "their reason")] == [markup] * 3
    assert lines["answered by"] == '"lee"' and lines["arguments"].endswith("(cut)")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('url = "http://127.0.0.1:1/hidden"', "needs a `secret`"),
        ('url = "http://127.0.0.1:1/hidden"\nsecret = "whsec_hidden00"', "24 to 64 bytes"),
        ('url = "hidden"\nformat = "slack"', "`url` must be"),
        ('url = "http://127.0.0.1:1/"\nformat = "hidden"', "`format` must be"),
        ("url = hidden", "line 2"),
        ('hidden = "1"', "line 2"),
    ],
)
def test_a_faulty_file_stops_the_start_and_is_not_quoted(project: Project, table: str, cause: str) -> None:
    (project.folder / "webhooks.toml").write_text(f"[[webhook]]\n{table}\n")
    command = [MELDC, "serve", "--listen", "0", "--webhooks", "webhooks.toml"]
    run = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=60, check=False)
    assert run.returncode == 2 and cause in run.stderr and "hidden" not in run.stderr
