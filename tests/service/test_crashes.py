"""Instances and the database are killed while many agents call. No limit is passed, and no answer loses its record."""

import http.client
import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from cluster import Cluster
from conftest import Project, Service, wait_until

BUDGET = 40
RULES = f"""(permittedToDo * *) (requireApproval * mail)
(limitBudget * pay :max {BUDGET} :per 3600 :cost 1) (limitRate * ping :max 999999 :per 3600)"""
AGENTS = ["a", "b", "c", "d"]


def test_answers_outlive_kills_under_load(project: Project, cluster: Cluster | None) -> None:
    project.write_rules(RULES)
    store = ["--store", cluster.url if cluster else ".meld"]
    pair: list[Service] = [project.serve(*store) for _ in range(2)]
    # Each answer that has a record: its number, and the agent, action and outcome.
    answered: list[tuple[int, tuple[str, str, str]]] = []
    stop = Event()

    def call(seed: int) -> None:
        choose = random.Random(seed).choice
        while not stop.is_set():
            agent, action = choose(AGENTS), choose(["ping", "pay", "mail"])
            try:
                _, answer = choose(pair).ask("/v1/guard", {"agent": agent, "action": action})
            except (OSError, http.client.HTTPException, json.JSONDecodeError):
                continue
            if answer["record"]:
                answered.append((answer["record"], (agent, action, answer["outcome"])))
            else:
                assert answer["outcome"] == "deny"

    def wait_for_calls(count: int) -> None:
        wanted = len(answered) + count
        wait_until(lambda: len(answered) >= wanted)

    with ThreadPoolExecutor(16) as pool:
        callers = [pool.submit(call, seed) for seed in range(16)]
        try:
            for turn in range(6):
                wait_for_calls(100)
                waiting = project.meldc("approvals", "list", "--format", "json", *store).splitlines()
                project.meldc("approvals", "approve", json.loads(waiting[0])["id"], *store)
                if cluster and turn % 3 == 2:
                    cluster.stop()
                    cluster.start()
                else:
                    pair[turn % 2].process.kill()
                    pair[turn % 2] = project.serve(*store)
            wait_until(lambda: all(any(said == (agent, "pay", "deny") for _, said in answered) for agent in AGENTS))
            wait_for_calls(200)
        finally:
            stop.set()
        for caller in callers:
            caller.result()

    project.meldc("audit", "verify", *store)
    records = project.records(*store)
    assert [record["number"] for record in records] == list(range(1, len(records) + 1))
    calls = {it["number"]: (it["agent"], it["request"]["action"], it["outcome"]) for it in records if "request" in it}
    assert len(dict(answered)) == len(answered)
    assert dict(answered).items() <= calls.items()

    counts = Counter(calls.values())
    spending = json.loads(project.meldc("budget", "list", "--format", "json", *store))["spending"]
    spent = {(it["agent"], it["check"]): int(it["spent"]) for it in spending}
    for agent in AGENTS:
        assert counts[agent, "pay", "allow"] == spent[agent, "limitBudget"] == BUDGET
        assert counts[agent, "ping", "allow"] == spent[agent, "limitRate"]
    used = [it["approval"] for it in records if it.get("outcome") == "allow" and "approval" in it]
    assert sorted(used) == sorted(it["approval"] for it in records if it["event"] == "approved")
