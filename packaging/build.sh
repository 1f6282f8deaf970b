#!/usr/bin/env bash
# Builds this machine's part of a release into target/dist: an archive with `meldc`, and the wheel. The files for the npm
# package go to target/dist/native/PLATFORM. It needs Rust, Node.js and Python.
# COMPATIBILITY is the wheel's tag on Linux, such as manylinux_2_28. Set it only on a system that is that old.
set -euo pipefail
cd "$(dirname "$0")/.."
dist=target/dist
version=$(cargo pkgid -p meld-cli) && version=${version##*[#@]}
native=$dist/native/$(node -p 'process.platform + "-" + process.arch')
rm -rf "$dist"
mkdir -p "$native"

cargo build --locked --release -p meld-cli -p meld-node
for name in meldc.exe meld_node.dll libmeld_node.so libmeld_node.dylib; do
    [[ ! -f target/release/$name ]] || cp "target/release/$name" "$native"
done
[[ -f $native/meldc.exe ]] || cp target/release/meldc "$native"
meldc=$(echo "$native"/meldc*)

folder=meldc-$version-$(rustc --print host-tuple)
mkdir "$dist/$folder"
cp "$meldc" README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$dist/$folder"
tar -C "$dist" -czf "$dist/$folder.tar.gz" "$folder"
rm -r "${dist:?}/$folder"

"${PYTHON:-python3}" -m pip wheel --no-deps --wheel-dir "$dist" --config-settings "meldc=$meldc" \
    --config-settings "maturin.build-args=--compatibility ${COMPATIBILITY:-off}" .
