#!/usr/bin/env bash
# run.sh [PYTEST OPTIONS]: runs these tests in the jail of tests/hosts, since the Claude Agent SDK starts the real
# Claude Code. Needs root, and MELDC. PYTHONPATH may name a folder with the package, if `nobody` can read it.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
read -r version python < <("$checkout/target/python/bin/python" -c \
    'import sys; print("python%d.%d" % sys.version_info[:2], sys.base_prefix)')
PREFIX=$(mktemp -d) WORK=$(mktemp -d)
export PREFIX WORK
trap 'rm -rf "$WORK" "$PREFIX/checkout/pyproject.toml"; find "$PREFIX" -type d -empty -delete' EXIT
chmod 755 "$PREFIX"
mkdir -p "$PREFIX"/checkout/{corpus,docs,target,tests} "$PREFIX/python"
cp "$checkout/pyproject.toml" "$PREFIX/checkout"
# The checkout and Python may lie in a private home folder, so the jail gets a view of each that it can only read.
# shellcheck disable=SC2016
unshare --mount sh -euc '
    for name in corpus docs target tests; do mount --bind -o ro "$0/$name" "$PREFIX/checkout/$name"; done
    mount --bind -o ro "$1" "$PREFIX/python"
    shift && exec "$@"' "$checkout" "$python" \
    "$checkout/tests/hosts/jail.sh" env HOME=/mnt/home TMPDIR=/mnt MELDC=/mnt/bin/meldc MELD_JAILED=1 \
    LD_LIBRARY_PATH="$PREFIX/python/lib" \
    PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}/mnt/tests:$PREFIX/checkout/target/python/lib/$version/site-packages" \
    "$PREFIX/python/bin/$version" -S -m pytest --quiet -o cache_dir=/mnt/cache --basetemp /mnt/tmp \
    "$PREFIX/checkout/tests/frameworks" "$@"
