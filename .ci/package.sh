# The crates can be documented and published, and meldc and the Python package work when installed away from the checkout.
unset RUSTC_WORKSPACE_WRAPPER
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Linted only here, since it brings in a second Cedar.
cargo clippy --locked --manifest-path benches/peers/dogwood/Cargo.toml --target-dir target -- --deny warnings

RUSTDOCFLAGS='--deny warnings' cargo doc --locked --workspace --no-deps
unpublished=(meld-benches meld-bindings meld-c meld-evidence meld-model meld-node meld-python)
cargo package --locked --workspace --allow-dirty "${unpublished[@]/#/--exclude=}"
cargo install --locked --debug --path crates/meld-cli --root "$scratch/from-path" --target-dir target
"$scratch/from-path/bin/meldc" --version
cargo install --locked --debug --git "file://$checkout" meld-cli --root "$scratch" --target-dir target
python3 -m venv "$scratch/python"
# The step `release` builds the optimised wheel.
CARGO_TARGET_DIR=$checkout/target "$scratch/python/bin/pip" install --quiet -C "meldc=$scratch/bin/meldc" \
    -C 'maturin.build-args=--profile dev' "git+file://$checkout"
"$scratch/python/bin/meldc" --version
PATH=$scratch/python/bin:$PATH cargo test --locked --workspace --test docs -- --ignored tutorial
cd "$scratch" || exit
cp "$checkout/corpus/rules/hospital.meld" .
bin/meldc build hospital.meld -o hospital.meldb
bin/meldc decide -r hospital.meldb ada '(readRecord patientFile)'
