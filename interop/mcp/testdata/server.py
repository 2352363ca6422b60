"""check_service_status on the official Python SDK, for the benchmark: server.py (stdio | http)

Like Warrant's, it reads the status file at each call. It does so in the
cheapest way: with no YAML parser and no worker thread.
"""

import socket
import sys
from typing import Literal

import uvicorn
from mcp.server import MCPServer

server = MCPServer("helpdesk", log_level="ERROR")


@server.tool(structured_output=False)
async def check_service_status(service: Literal["vpn", "email", "wifi"]) -> str:
    """Check whether a service is working right now."""
    with open("status.yaml") as file:
        states = dict(line.strip().split(": ") for line in file)
    return f"{service} is {states[service]}.\nCite this as status:{service}"


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.socket(proto=socket.IPPROTO_TCP)  # with which asyncio turns off Nagle's delay
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
