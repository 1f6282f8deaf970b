"""An MCP server whose `get_order` fails for one order, with a text that looks like a result."""

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("shop", log_level="ERROR")


@server.tool()
def get_order(order: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text='{"status": "pending"}')], is_error=order != "W1")


@server.tool()
def cancel_order(order: str) -> str:
    return "cancelled"


server.run()
