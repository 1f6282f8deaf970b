# The supported crates still offer all that the last release did. A version before 1.0 could break that, so the check is
# told that this is a minor release.
unset RUSTC_WORKSPACE_WRAPPER
released=dc47e63
PATH=$PWD/target/tools/bin:$PATH
command -v cargo-semver-checks >/dev/null || cargo install --locked --debug --root target/tools cargo-semver-checks
cargo semver-checks --baseline-rev "$released" --release-type minor \
    -p ddic-engine -p meld-syntax -p meld-compile -p meld-project -p meld-json -p meld-guard
