"""A session across two instances, and across their deaths."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import Any

from cluster import Cluster
from conftest import Project, Service

RULES = """(permittedToDo-WRT Shop * *)
(forbiddenToDo * (refund ?order) :when (called (refund ?order)))
(forbiddenToDo * pay :when (>= (count (calls pay :status any)) 5))"""


def call(service: Service, agent: str, action: str, *args: object) -> Any:
    return service.ask("/v1/guard", {"agent": agent, "action": action, "args": args, "session": "s1"})[1]


def test_of_24_parallel_calls_one_passes_and_history_outlives_a_kill(project: Project, cluster: Cluster | None) -> None:
    project.write_rules(RULES)
    store = ["--store", cluster.url if cluster else ".meld"]
    pair = [project.serve(*store) for _ in range(2)]
    barrier = Barrier(24)

    def at_once(*request: Any) -> list[Any]:
        def one(number: int) -> Any:
            barrier.wait()
            return call(pair[number % 2], f"agent {number % 3}", *request)

        with ThreadPoolExecutor(24) as pool:
            return list(pool.map(one, range(24)))

    records = []
    for order in range(10):
        answers = at_once("refund", order)
        assert Counter(answer["outcome"] for answer in answers) == {"allow": 1, "hold": 23}
        records += [answer["record"] for answer in answers if answer["outcome"] == "allow"]
    assert Counter(answer["outcome"] for answer in at_once("pay")) == {"allow": 5, "deny": 19}
    assert pair[0].ask("/v1/result", {"record": records[0], "status": "ok"})[0] == 200
    assert pair[1].ask("/v1/result", {"record": records[1], "status": "failed"})[0] == 200

    for service in pair:
        service.process.kill()
    if cluster:
        cluster.stop()
        cluster.start()
    pair = [project.serve(*store) for _ in range(2)]
    assert [call(pair[order % 2], "a", "refund", order)["outcome"] for order in range(3)] == ["deny", "allow", "hold"]

    def report(number: int) -> int:
        barrier.wait()
        return pair[number % 2].ask("/v1/result", {"record": records[2], "status": "ok"})[0]

    with ThreadPoolExecutor(24) as pool:
        assert Counter(pool.map(report, range(24))) == {200: 1, 409: 23}
    assert call(pair[0], "a", "refund", 2)["outcome"] == "deny"
    project.meldc("audit", "verify", *store)
