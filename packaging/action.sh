#!/usr/bin/env bash
# The GitHub Action's work. RULES and BASE are its inputs. Every command runs, so that one log shows all that is wrong.
set -uo pipefail
status=0
meldc check -- "$RULES" || status=1
meldc fmt --check -- "$RULES" || status=1
meldc test -- "$RULES" || status=1
if [[ -n $BASE ]]; then
    # A checkout has one commit by default.
    if ! git rev-parse --quiet --verify --end-of-options "$BASE^{tree}" >/dev/null; then
        git fetch --quiet --no-tags --depth=1 --end-of-options origin "$BASE" || exit 1
        BASE=FETCH_HEAD
    fi
    "$(dirname "$0")/diff-against.sh" "$BASE" "$RULES" || status=1
fi
exit $status
