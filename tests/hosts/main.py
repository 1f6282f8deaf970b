"""main.py [PATTERN [JOBS]]: runs the cases whose names match. The status is 0 only if all hold that can."""

import importlib
import re
import sys
from concurrent.futures import ThreadPoolExecutor

from cases import CASES, IMPOSSIBLE, Case
from rig import Rig


def outcome(case: Case) -> str:
    """Prints it, and gives `pass`, `FAIL`, `ERROR` or `known`."""
    word, detail = "pass", ""
    try:
        case.test(case)
    except AssertionError as error:
        word, detail = "FAIL", str(error)
    except Exception as error:  # noqa: BLE001 - The other cases still run.
        word, detail = "ERROR", repr(error)
    if word == "FAIL" and case.name in IMPOSSIBLE:
        word, detail = "known", IMPOSSIBLE[case.name]
    sys.stdout.write(f"{word:<6}{case.name}  {' '.join(detail.split())[:400]}".rstrip() + "\n")
    return word


def main(pattern: str = "", jobs: str = "1") -> int:
    for module in "places", "outcomes", "tools", "limits":
        importlib.import_module(module)
    chosen = [case for case in CASES if re.search(pattern, case.name)]
    rig = Rig("versions", init="")
    rig.env.update(XDG_CACHE_HOME="/mnt/cache")
    for program in ["meldc", *sorted({case.host for case in chosen} - {"stdio"})]:
        print(f"{program}:", *re.findall(r"\d+\.\d+\.\d+", rig.sh(f"{program} --version"))[:1])
    with ThreadPoolExecutor(int(jobs)) as pool:
        words = list(pool.map(outcome, chosen))
    print(f"{words.count('pass')} of {len(words)} hold, and the hosts make {words.count('known')} impossible")
    return int(not words or not set(words) <= {"pass", "known"})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
