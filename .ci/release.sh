# Builds the release's files for this machine, as the release workflow does, and tries them. It needs the step `tools`.
unset RUSTC_WORKSPACE_WRAPPER
PATH=$PWD/target/node/bin:$PATH
packaging/build.sh
packaging/assemble.sh
(cd target/dist && sha256sum --check SHA256SUMS)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tar -C "$scratch" --strip-components=1 -xzf target/dist/meldc-*.tar.gz
"$scratch/meldc" test corpus/airline
MELDC=$scratch/meldc bash -euo pipefail .ci/install.sh
