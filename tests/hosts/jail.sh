#!/usr/bin/env bash
# jail.sh COMMAND...: runs it as `nobody`, with an empty environment and no network but loopback. Needs root.
# $WORK shows as /mnt in there only: MELD and Codex both treat paths under /tmp as special. All processes end with it.
set -euo pipefail
: "${MELDC:?}" "${PREFIX:?}" "${WORK:?}"
install -D -m 755 "$MELDC" "$WORK/bin/meldc"
install -D -m 644 -t "$WORK/tests" "$(dirname "$0")"/*.py
chown 65534:65534 "$WORK"
# shellcheck disable=SC2016
exec unshare -n -m -p -f --mount-proc --kill-child sh -euc '
    ip link set lo up
    mount --bind "$WORK" /mnt
    cd /mnt
    exec setpriv --reuid=65534 --regid=65534 --clear-groups env -i LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 \
        PYTHONUNBUFFERED=1 PATH="/mnt/bin:$PREFIX/node/bin:$PREFIX/node_modules/.bin:/usr/bin:/bin" "$@"' jail "$@"
