# The official MCP SDK's client and server, through the proxy.
cargo build --locked --workspace --all-targets
python3 -m venv target/python
target/python/bin/pip install --quiet --requirement tests/mcp/requirements.txt
target/python/bin/ruff check tests
target/python/bin/ruff format --check tests
MELDC=$PWD/target/debug/meldc target/python/bin/python -m unittest discover tests/mcp
