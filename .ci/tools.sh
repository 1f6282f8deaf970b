# What the later steps need beside Rust, Python, Node.js and micromamba.
as_root() { if ((EUID)); then sudo --preserve-env=DEBIAN_FRONTEND "$@"; else "$@"; fi; }
packages=(bubblewrap chromium cppcheck curl iproute2 jq openssl pgbouncer postgresql socat)
# The step `shell` runs these.
packages+=(binutils bzip2 fd-find gawk git patch ripgrep rsync wget xxd xz-utils)
if ! dpkg --status "${packages[@]}" &>/dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    as_root apt-get update --quiet=2
    as_root apt-get install --quiet=2 --no-install-recommends --no-upgrade "${packages[@]}" >/dev/null
fi
python3 -m venv target/python
target/python/bin/pip install --quiet --no-compile --requirement tests/requirements.txt
for folder in editors/vscode tests/service; do (cd "$folder" && npm ci --no-audit --no-fund); done
[[ -d target/conda ]] || micromamba create --yes --quiet --prefix "$PWD/target/conda" --channel conda-forge \
    actionlint cargo-deny lychee mdbook nvim selene shellcheck
# The frameworks and the MCP SDK for TypeScript need a newer Node.js than many systems have.
[[ -d target/node ]] || micromamba create --yes --quiet --prefix "$PWD/target/node" --channel conda-forge nodejs=22
