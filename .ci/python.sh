# The wheel: alone in a new environment away from the checkout, and then under its tests and the real agent frameworks.
as_root() { if ((EUID)); then sudo --preserve-env=MELDC,PYTHONPATH "$@"; else "$@"; fi; }
tools=$PWD/target/python/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Most of a debug build is symbols, which take long to compress. The step `install` tries this wheel too.
strip "$MELDC" -o "$scratch/meldc"
rm -f target/dist/*.whl
"$tools/pip" wheel --quiet --no-deps --no-build-isolation --wheel-dir target/dist -C "meldc=$scratch/meldc" \
    -C 'maturin.build-args=--profile dev --strip' .
wheel=$(echo "$PWD"/target/dist/*-abi3-*.whl)

python3 -m venv --without-pip "$scratch/fresh"
"$tools/pip" --python "$scratch/fresh/bin/python" install --quiet --no-index "$wheel"
PATH=$scratch/fresh/bin:$PATH cargo test --locked --workspace --test docs -- --ignored tutorial

# The pinned frameworks are there already, so this fails unless they are what the extras ask for.
"$tools/pip" install --quiet --force-reinstall "$wheel"
"$tools/pip" install --quiet --no-index "${wheel}[claude-agent-sdk,langchain,openai-agents,pydantic-ai]"
# Only the native module has a stub. The adapters are checked from their source.
(cd "$scratch" && "$tools/python" -m mypy.stubtest meld_rules._native)
"$tools/pytest" --quiet tests/python

chmod 755 "$scratch"
PYTHONPATH=$(echo "$scratch"/fresh/lib/*/site-packages) as_root tests/frameworks/run.sh
