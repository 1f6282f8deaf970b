"""A shop on the official SDK, which checks nothing. It notes each refund in the file that it is given."""

import sys
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer

from serving import serve

server = MCPServer("shop", log_level="CRITICAL")
CUSTOMERS = {"W1": "ann", "W2": "bo", "W3": "ann"}


@server.tool()
def log_in(name: str) -> dict[str, str]:
    if name not in CUSTOMERS.values():
        raise ValueError("no such customer")
    return {"customer": name}


@server.tool(structured_output=False)
def get_order(order_id: str) -> dict[str, str]:
    return {"id": order_id, "customer": CUSTOMERS[order_id]}


@server.tool()
def refund(order_id: str) -> str:
    time.sleep(0.1)
    with Path(sys.argv[1]).open("a") as log:
        log.write(order_id + "\n")
    return "refunded"


serve(server)
