"""Several instances on one PostgreSQL."""

import os
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from meld_rules import Guard, Rules

from cluster import PASSWORD, Cluster
from conftest import Project, Service, make_certificate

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


def test_a_database_that_hangs_or_is_locked_denies_too(project: Project, cluster: Cluster) -> None:
    frozen, waiting = (project.serve("--store", cluster.url + f"?application_name={name}") for name in "ab")
    backend = int(cluster.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'a'"))
    with subprocess.Popen(["psql", "-XAtq", cluster.url], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdin
        assert holder.stdout
        holder.stdin.write(b"BEGIN; LOCK meld_seal IN EXCLUSIVE MODE; SELECT 1;\n")
        holder.stdin.flush()
        holder.stdout.readline()
        os.kill(backend, signal.SIGSTOP)
        try:
            with ThreadPoolExecutor(2) as pool:
                silence, lock = pool.map(why, (frozen, waiting))
        finally:
            os.kill(backend, signal.SIGCONT)
    assert "does not answer" in silence
    assert "is locked" in lock
    assert [call(service, "ping") for service in (frozen, waiting)] == [(200, "allow")] * 2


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
