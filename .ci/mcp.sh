# The official MCP SDKs for Python and TypeScript, through the proxy over both transports.
PATH=$PWD/target/node/bin:$PWD/target/python/bin:$PWD/editors/vscode/node_modules/.bin:$PATH
(cd tests/mcp && npm ci --no-audit --no-fund && biome ci --error-on-warnings .)
pytest --quiet tests/mcp
