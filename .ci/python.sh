# The wheel: alone in a new environment away from the checkout, and then under its tests and the official MCP SDK.
tools=$PWD/target/python/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$tools/maturin" build --quiet --profile dev --out "$scratch"

python3 -m venv --without-pip "$scratch/fresh"
"$tools/pip" --python "$scratch/fresh/bin/python" install --quiet --no-index "$scratch"/*-abi3-*.whl
PATH=$scratch/fresh/bin:$PATH cargo test --locked --workspace --test docs -- --ignored README

"$tools/pip" install --quiet --force-reinstall "$scratch"/*.whl
(cd "$scratch" && "$tools/python" -m mypy.stubtest meld_rules)
"$tools/pytest" --quiet tests/python tests/mcp
