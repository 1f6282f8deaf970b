"""Times `decide` beside cedarpy on the workload in the folder that it is given. The `speed` program runs it.

For each line of its input, which names an engine, it writes the seconds that one decision took.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from cedarpy import Entities, PolicySet, is_authorized
from meld_rules import Rules

Engine = Callable[[str, str, str], bool]

REPEAT_SECONDS = 0.1


def meld(folder: Path) -> Engine:
    rules = Rules.load(folder / "rules.meld")
    return lambda agent, action, resource: bool(rules.decide(agent, action, [resource]))


def cedar(folder: Path) -> Engine:
    """At its best: all is parsed beforehand, and it is given only the policies for that action and resource."""
    texts: defaultdict[tuple[str, str], str] = defaultdict(str)
    for policy in (folder / "policies.cedar").read_text().splitlines():
        _role, action, resource = policy.split('"')[1::2]
        texts[action, resource] += policy
    slices = {key: PolicySet.from_str(text) for key, text in texts.items()}
    entities = Entities.from_json_str((folder / "entities.json").read_text())

    def permits(agent: str, action: str, resource: str) -> bool:
        policies = slices.get((action, resource))
        request = {
            "principal": {"type": "User", "id": agent},
            "action": {"type": "Action", "id": action},
            "resource": {"type": "Resource", "id": resource},
        }
        return policies is not None and is_authorized(request, policies, entities).allowed

    return permits


def main() -> None:
    folder = Path(sys.argv[1])
    queries: list[tuple[str, str, str, bool]] = json.loads((folder / "queries.json").read_text())
    engines = {"meld": meld(folder), "cedarpy": cedar(folder)}
    for name, engine in engines.items():
        if any(engine(agent, action, resource) != answer for agent, action, resource, answer in queries):
            sys.exit(f"{name} gave a wrong answer")
    print(f"Python {sys.version.split()[0]}, cedarpy {version('cedarpy')}.", flush=True)
    for line in sys.stdin:
        engine, start, passes = engines[line.strip()], time.perf_counter(), 0
        while time.perf_counter() - start < REPEAT_SECONDS:
            for agent, action, resource, _ in queries:
                engine(agent, action, resource)
            passes += 1
        print((time.perf_counter() - start) / passes / len(queries), flush=True)


if __name__ == "__main__":
    main()
