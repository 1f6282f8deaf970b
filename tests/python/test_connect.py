"""A guard behind a service: its tokens, and its outages."""

import asyncio
import socket

import pytest
from meld_rules import Guard, PolicyReject

from conftest import Project


def test_a_token_says_who_calls_and_who_answers(project: Project) -> None:
    agent_token, approver_token = project.token("--agent", "helpdesk"), project.token("--approver", "lee")
    url = project.serve("--tokens", "tokens.toml").url
    agent, approver = Guard.connect(url, agent_token), Guard.connect(url, approver_token)
    held = agent.judge("refund", {"amount": 250})
    assert held.approval is not None
    assert held.approval in (held.link or "")
    with pytest.raises(OSError, match="403"):
        agent.approve(held.approval, by="helpdesk")
    assert approver.approve(held.approval, because="Agreed.").by == "lee"
    assert agent.wait(held.approval)
    assert agent.judge("refund", {"amount": 250})
    for guard in (approver, Guard.connect(url, "wrong"), Guard.connect(url, agent_token, agent="other")):
        assert guard.judge("refund", {"amount": 5}).outcome == "deny"


def test_a_service_that_has_gone_denies(project: Project) -> None:
    service = project.serve()
    guard = Guard.connect(service.url, agent="helpdesk")
    assert guard.judge("refund", {"amount": 5})
    service.process.kill()
    service.process.wait()
    with pytest.raises(PolicyReject, match="cannot be reached"):
        guard.tool(action="refund")(lambda amount: pytest.fail("the body ran"))(5)
    assert not guard.dry_run("refund", {"amount": 5})
    with pytest.raises(OSError, match="cannot be reached"):
        guard.approvals()


def test_a_silent_service_denies_and_the_event_loop_goes_on() -> None:
    async def work(listener: socket.socket) -> None:
        guard = Guard.connect(f"http://127.0.0.1:{listener.getsockname()[1]}", agent="bot", timeout=1)
        judging = asyncio.create_task(guard.judge_async("refund"))
        connection, _ = await asyncio.get_running_loop().sock_accept(listener)
        with connection:
            assert not judging.done()
            assert "did not answer in time" in str(await judging)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        asyncio.run(work(listener))


@pytest.mark.parametrize(("url", "timeout"), [("127.0.0.1:6353", 1), ("http://127.0.0.1", -1)])
def test_a_faulty_address_or_timeout_is_an_error(url: str, timeout: float) -> None:
    with pytest.raises(ValueError, match="must be"):
        Guard.connect(url, timeout=timeout)
