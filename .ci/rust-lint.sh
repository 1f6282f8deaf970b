# rustfmt and clippy, for the workspace and for those that stand apart from it.
for manifest in Cargo.toml fuzz/Cargo.toml benches/peers/Cargo.toml benches/peers/dogwood/Cargo.toml; do
    cargo fmt --manifest-path "$manifest" --all --check
done
# This runs clippy on all of it, through RUSTC_WORKSPACE_WRAPPER, and the later steps use what it builds.
cargo build --locked --workspace --all-targets
export CARGO_TARGET_DIR=$PWD/target
cargo clippy --locked --manifest-path fuzz/Cargo.toml --all-targets --no-default-features -- --deny warnings
cargo clippy --locked --manifest-path benches/peers/Cargo.toml --all-targets -- --deny warnings
# Embedders build the engine without the compiler's features.
cargo clippy --locked -p ddic-engine -- --deny warnings
