#!/usr/bin/env bash
# Usage: diff-against.sh COMMIT [RULES]
# Fails if the rules in the work tree let agents do more than they did at COMMIT.
set -euo pipefail
commit=$1 rules=${2:-.}
if ! tree=$(git rev-parse --quiet --verify --end-of-options "$commit^{tree}"); then
    echo "error: there is no commit \`$commit\` to compare the rules with" >&2
    exit 2
fi
if [[ $rules == /* ]]; then
    echo "error: give the rules by a relative path, so that their earlier version can be found" >&2
    exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
old=$scratch/old/$(git rev-parse --show-prefix)$rules

# All of the tree, since a meld.toml may name files outside its folder. `git archive` would heed `export-ignore`.
(
    cd "$(git rev-parse --show-toplevel)"
    export GIT_INDEX_FILE=$scratch/index
    git read-tree "$tree"
    git checkout-index --all --prefix="$scratch/old/"
)
if [[ ! -e $old ]]; then
    echo "failed: \`$commit\` has no rules at \`$rules\`, so all that they permit is new" >&2
    exit 1
fi
meldc diff --deny-widening -- "$old" "$rules"
