#!/usr/bin/env bash
# Once target/dist has each platform's files from build.sh, adds the npm package, the VS Code extension and the checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
dist=$PWD/target/dist

platforms=()
for folder in "$dist"/native/*; do
    platforms+=("${folder##*/}=$folder")
done
(cd crates/meld-node && npm ci --no-audit --no-fund && node pack.mts "$dist" "${platforms[@]}")
(cd editors/vscode && npm ci --no-audit --no-fund && npm run package && cp meld.vsix "$dist")

cd "$dist" || exit
rm -f SHA256SUMS
sums=$(find . -maxdepth 1 -type f -printf '%f\0' | sort -z | xargs -0 sha256sum)
echo "$sums" >SHA256SUMS
