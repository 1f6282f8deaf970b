"""Runs `corpus/airline` and `corpus/retail` on labelled conversations from Sierra's τ-bench.

This host computes nothing for the rules. It passes each call, the calls and messages before it, the time, and the raw
records that a verdict asks for. It ends with status 1 unless exactly the marked calls are refused.

The folder holds, for each DOMAIN:
  DOMAIN-tables.json  the records before any conversation, by table and key
  DOMAIN.jsonl        a conversation a line, as `steps`. A step has `action` and `args`, and either `event`, or `status`,
                      `refused` and perhaps `result`, `breaks` (the clauses that ban it) and `changed` (newer records)
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
TIME = "2024-05-15T15:00:00Z"


def ask(engine: subprocess.Popen[str], request: Json) -> Json:
    assert engine.stdin and engine.stdout
    print(json.dumps(request), file=engine.stdin, flush=True)
    verdict: Json = json.loads(engine.stdout.readline())
    if "error" in verdict:
        raise ValueError(verdict["error"])
    return verdict


def decide(engine: subprocess.Popen[str], request: Json, records: Json) -> Json:
    """Asks again for as long as the verdict needs records."""
    lookups: Json = {}
    while True:
        verdict = ask(engine, {**request, "lookups": lookups})
        if not verdict.get("needs"):
            return verdict
        for need in verdict["needs"]:
            table, key = need["table"], need["key"]
            lookups.setdefault(table, {})[key] = records[table].get(key)


def banning_clauses(engine: subprocess.Popen[str], request: Json, records: Json) -> set[str]:
    """One ban settles a verdict before all records are fetched, so to hear of every ban this gives them all."""
    bans = ask(engine, {**request, "lookups": records})["winning"]
    # A ban that is only in doubt has no `because`. An id is a clause, and perhaps a hyphen and a tool.
    return {ban["id"].split("-")[0] for ban in bans if "because" in ban}


def calls(folder: Path, domain: str) -> Iterator[tuple[str, Json, Json, Json]]:
    """Each call's place, step, request and records. Every call ran, so each joins the history."""
    tables = json.loads((folder / f"{domain}-tables.json").read_bytes())
    for number, line in enumerate((folder / f"{domain}.jsonl").read_bytes().splitlines(), 1):
        history: list[Json] = []
        for step in json.loads(line)["steps"]:
            call = {"agent": "assistant", "action": step["action"], "args": step["args"], "time": TIME}
            if not step.get("event"):
                records = {name: table | step.get("changed", {}).get(name, {}) for name, table in tables.items()}
                yield f"{domain}.jsonl:{number}", step, {**call, "history": history}, records
            history.append(call | {key: step[key] for key in ("status", "result") if key in step})


def check(meldc: str, folder: Path, domain: str) -> bool:
    counts: Counter[str] = Counter()
    command = [meldc, "decide", "-r", str(CORPUS / domain), "--batch", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as engine:
        for place, step, request, records in calls(folder, domain):
            decision = decide(engine, request, records)["decision"]
            is_refused = decision != "PERMITTED"
            clauses = banning_clauses(engine, request, records) if is_refused else set()
            marked = set(step.get("breaks", []))
            counts.update(["calls", decision])
            counts["took effect"] += is_refused and step["status"] == "ok"
            counts["wrong"] += is_refused != step["refused"]
            counts["same clauses"] += is_refused and clauses == marked
            if is_refused != step["refused"] or clauses != marked:
                print(f"{place}: {step['action']} is {decision} by {sorted(clauses)}, marked {sorted(marked)}")
    print(f"{domain}: {counts['calls']} calls, {counts['FORBIDDEN']} FORBIDDEN, {counts['UNDECIDABLE']} UNDECIDABLE")
    print(f"  of the refused, {counts['took effect']} took effect; {counts['same clauses']} cite the marked clauses")
    print(f"  {counts['wrong']} verdicts differ from their marks")
    return counts["calls"] > 0 and counts["wrong"] == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--meldc", default=os.environ.get("MELDC", "meldc"))
    arguments = parser.parse_args()
    passed = [check(arguments.meldc, arguments.folder, domain) for domain in ("airline", "retail")]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
