# The hook under the real coding agents, against a scripted model in a jail with no network. Run it before a release.
# It needs root on Linux, unshare, setpriv, ip, git, tmux, and Node.js 22 or later or else micromamba.
# CASES picks cases by a pattern, as in 'claude/' or 'worktree', and JOBS says how many run at once.
# PREFIX keeps the hosts between runs, and must be readable by `nobody`. LATEST=1 takes their newest versions.
hosts=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102
    opencode-ai@1.18.33 @modelcontextprotocol/server-filesystem@2026.8.31)
[[ -z ${LATEST:-} ]] || hosts=("${hosts[@]/%@[0-9]*/@latest}")
export PREFIX=${PREFIX:-${TMPDIR:-/tmp}/meld-hosts} WORK=${WORK:-$(mktemp -d)}

if [[ ! -x $PREFIX/node/bin/node ]]; then
    if node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null; then
        install -D "$(node -p process.execPath)" "$PREFIX/node/bin/node"
    else
        micromamba create --yes --quiet --prefix "$PREFIX/node" --channel conda-forge 'nodejs>=22'
    fi
fi
if [[ -n ${LATEST:-} || $(cat "$PREFIX/versions" 2>/dev/null) != "${hosts[*]}" ]]; then
    PATH=$PREFIX/node/bin:$PATH npm install --prefix "$PREFIX" --save-exact --no-audit --no-fund --loglevel error "${hosts[@]}"
    echo "${hosts[*]}" >"$PREFIX/versions"
fi

cargo build --locked -p meld-cli
echo "the files of each case are in $WORK"
tests/hosts/jail.sh python3 /mnt/tests/main.py "${CASES:-}" "${JOBS:-1}"
