"""Several instances on one PostgreSQL."""

import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from meld_rules import Guard, Rules
from relay import Relay

from cluster import PASSWORD, Cluster
from conftest import Project, Service, make_certificate, wait_until

RULES = """(permittedToDo * ping) (permittedToDo * pay) (permittedToDo * mail)
(limitRate * pay :max 25 :per 3600) (requireApproval * mail)"""


@pytest.fixture
def cluster(project: Project) -> Iterator[Cluster]:
    project.write_rules(RULES)
    with Cluster() as cluster:
        yield cluster


def call(service: Service, action: str) -> tuple[int, str]:
    status, answer = service.ask("/v1/guard", {"agent": "bot", "action": action})
    return status, answer["outcome"]


def why(service: Service) -> str:
    return service.ask("/v1/guard", {"agent": "bot", "action": "ping"})[1]["message"]


def test_two_instances_share_a_limit_an_approval_and_the_chain(project: Project, cluster: Cluster) -> None:
    with ThreadPoolExecutor(8) as pool:
        pair = list(pool.map(lambda _: project.serve("--store", cluster.url), range(2)))

        def race(action: str) -> Counter[tuple[int, str]]:
            return Counter(pool.map(call, pair * 40, [action] * 80))

        assert race("pay") == {(200, "allow"): 25, (429, "deny"): 55}
        assert race("mail") == {(403, "hold"): 80}
        [held] = pair[0].ask("/v1/approvals")[1]["approvals"]
        assert pair[1].ask(f"/v1/approvals/{held['id']}/approve", {"by": "kim"})[0] == 200
        assert race("mail") == {(200, "allow"): 1, (403, "hold"): 79}
    assert Guard(Rules.load(project.folder), agent="bot", store=cluster.url).judge("pay").findings[0]["retry_after"]
    assert project.meldc("audit", "verify", "--store", cluster.url).startswith("ok: 243 records")
    assert not (project.folder / ".meld").exists()


def test_one_instance_follows_the_holds_and_answers_of_another(project: Project, cluster: Cluster) -> None:
    first, second = (project.serve("--store", cluster.url) for _ in range(2))
    assert second.ask("/v1/queue")[1]["total"] == 0
    assert [call(first, action)[1] for action in ("mail", "ping")] == ["hold", "allow"]
    [card] = second.ask("/v1/queue")[1]["cards"]
    route = f"/v1/approvals/{card['id']}"
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(second.ask, f"{route}?wait=60")
        assert second.ask(f"{route}?wait=0.3")[1]["state"] == "pending"
        assert first.ask(f"{route}/approve", {"by": "kim", "shown": card["shown"]})[0] == 200
        assert waiting.result(timeout=30)[1]["by"] == "kim"
    assert second.ask(f"{route}/deny", {"by": "lee", "shown": card["shown"]})[1]["conflict"] == "answered"
    assert second.ask("/v1/queue")[1]["total"] == 0
    wait_until(lambda: second.ask("/v1/overview")[1]["totals"] == {"allow": 1, "ask": 0, "hold": 1, "deny": 0})
    wait_until(lambda: [row["event"] for row in second.ask("/v1/trail?action=mail")[1]["rows"]] == ["approved", "call"])


def test_calls_are_denied_while_the_database_is_down_and_then_recover(
    project: Project, cluster: Cluster, capfd: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    early, idle = (project.serve("--store", cluster.url) for _ in range(2))
    assert [call(early, "pay") for _ in range(24)] == [(200, "allow")] * 24
    cluster.stop()
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    late = project.serve("--store", cluster.bare_url)
    for service in (early, late) * 2:
        assert call(service, "ping") == (503, "deny")
        assert service.ask("/v1/decide", {"agent": "bot", "action": "ping"})[1]["decision"] == "PERMITTED"
    said = why(early) + str(early.ask("/v1/status"))
    cluster.start()
    assert [call(service, "ping") for service in (early, idle, late)] == [(200, "allow")] * 3
    assert [call(late, "pay")[0] for _ in range(2)] == [200, 429]
    said += capfd.readouterr().err
    assert "the store works again" in said
    assert "sesame" not in said
    project.meldc("audit", "verify", "--store", cluster.url)


@contextmanager
def holding(cluster: Cluster, statement: str) -> Iterator[None]:
    """Keeps the locks that a statement takes."""
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", cluster.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdin
        assert holder.stdout
        holder.stdin.write(f"BEGIN; {statement}; SELECT 'held';\n")
        holder.stdin.flush()
        assert "held\n" in iter(holder.stdout.readline, "")
        yield


def through(relay: Relay, cluster: Cluster) -> str:
    return cluster.url.replace(f":{cluster.port}/", f":{relay.port}/")


def test_a_database_that_hangs_or_is_locked_denies_too(project: Project, cluster: Cluster) -> None:
    with Relay(cluster.port) as relay:
        frozen, waiting = (project.serve("--store", url) for url in (through(relay, cluster), cluster.url))
        relay.is_running.clear()
        with holding(cluster, "LOCK meld_seal IN EXCLUSIVE MODE"), ThreadPoolExecutor(2) as pool:
            silence, lock = pool.map(why, (frozen, waiting))
        assert "does not answer" in silence
        assert "is locked" in lock
        relay.is_running.set()
        assert [call(service, "ping") for service in (frozen, waiting)] == [(200, "allow")] * 2


def test_a_call_waits_for_neither_the_chain_nor_another_agent(project: Project, cluster: Cluster) -> None:
    first, second = (project.serve("--store", cluster.url) for _ in range(2))
    project.meldc("audit", "verify", "--store", cluster.url)
    chain = "SELECT pg_advisory_xact_lock(2 # 'meld_seal'::regclass::bigint)"
    waits = "SELECT count(*) FROM pg_locks WHERE NOT granted AND (relation IS NOT NULL OR classid <> 0)"
    with ThreadPoolExecutor(2) as pool:
        # The first call of `bot` sticks with its agent's lock in hand, and the second waits for that lock.
        with holding(cluster, f"{chain}; LOCK meld_approvals"):
            stuck = [pool.submit(call, service, "mail") for service in (first, second)]
            wait_until(lambda: int(cluster.sql(waits)) >= 2)
            for service in (first, second):
                assert service.ask("/v1/guard", {"agent": "other", "action": "pay"})[0] == 200
            assert not any(future.done() for future in stuck)
        assert [future.result() for future in stuck] == [(403, "hold")] * 2
    # The instances add to the chain by themselves.
    wait_until(lambda: cluster.sql("SELECT count(*) FROM meld_chain") == "5")


def test_a_call_takes_two_round_trips_however_many_limits_it_has(project: Project, cluster: Cluster) -> None:
    project.write_rules("(permittedToDo * ping)" + "".join(f"(limitRate * * :max 99 :per {it})" for it in range(7, 12)))
    with Relay(cluster.port) as relay:
        guard = Guard(Rules.load(project.folder), agent="bot", store=through(relay, cluster) + "?sslmode=disable")
        assert guard.judge("ping")
        [sent] = relay.sent
        sent.clear()
        assert all(guard.judge("ping") for _ in range(20))
        assert len(sent) == 40


def test_limits_are_exact_through_a_pooler(project: Project, cluster: Cluster) -> None:
    with cluster.pooler() as url, ThreadPoolExecutor(16) as pool:
        pair = [project.serve("--store", url) for _ in range(2)]
        assert Counter(pool.map(call, pair * 40, ["pay"] * 80)) == {(200, "allow"): 25, (429, "deny"): 55}
        assert project.meldc("audit", "verify", "--store", url).startswith("ok: 81 records")


def test_a_frozen_primary_gives_way_to_the_next_host(project: Project, cluster: Cluster) -> None:
    with Relay(cluster.port) as primary:
        url = cluster.url.replace("127.0.0.1:", f"127.0.0.1:{primary.port},127.0.0.1:")
        running = project.serve("--store", url)
        assert [call(running, "pay") for _ in range(8)] == [(200, "allow")] * 8
        primary.is_running.clear()
        assert call(project.serve("--store", url), "pay") == (200, "allow")
        # A call that was sent to the frozen host may have counted, and so is not sent again.
        assert [call(running, "pay")[0] for _ in range(9)][1:] == [200] * 8
        project.meldc("audit", "verify", "--store", url)


def test_tls_is_verified_and_never_given_up(
    project: Project, cluster: Cluster, monkeypatch: pytest.MonkeyPatch
) -> None:
    (certificate, key), (other, _) = (make_certificate(cluster.folder, name) for name in ("server", "other"))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    trusting = project.serve("--store", cluster.url + "?sslmode=require")
    assert "does not support TLS" in why(trusting)
    cluster.give(key)
    cluster.stop()
    cluster.start(f"-l -c ssl_cert_file={certificate} -c ssl_key_file={key}")
    assert call(trusting, "ping") == (200, "allow")
    monkeypatch.setenv("SSL_CERT_FILE", str(other))
    assert "invalid peer certificate" in why(project.serve("--store", cluster.url + "?sslmode=require"))


def test_tls_follows_the_options_and_variables_of_libpq(
    project: Project, cluster: Cluster, monkeypatch: pytest.MonkeyPatch
) -> None:
    (certificate, key), (other, _) = (make_certificate(cluster.folder, name) for name in ("server", "other"))
    with monkeypatch.context() as patch:
        patch.setenv("PGSSLMODE", "verify-full")
        patch.setenv("PGSSLROOTCERT", str(certificate))
        assert "does not support TLS" in why(project.serve("--store", cluster.url))
    cluster.give(key)
    cluster.stop()
    cluster.start(f"-l -c ssl_cert_file={certificate} -c ssl_key_file={key}")
    by_name = cluster.url.replace("127.0.0.1", "localhost")
    for url, mode, root, outcome in [
        (cluster.url, "verify-full", certificate, "allow"),
        (cluster.url, "verify-ca", other, "deny"),
        (by_name, "verify-ca", certificate, "allow"),
        (by_name, "verify-full", certificate, "deny"),
        (by_name, "require", certificate, "deny"),
    ]:
        service = project.serve("--store", f"{url}?sslmode={mode}&sslrootcert={root}")
        assert call(service, "ping")[1] == outcome, (url, mode, root)
