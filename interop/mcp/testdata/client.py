"""Uses the help desk through the official Python SDK: client.py REVISION (URL | COMMAND...)"""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TICKET = {"title": "No dock", "description": "My laptop dock is dead."}


async def main(revision, target, *args):
    if args:
        server = StdioServerParameters(command=target, args=list(args))
    else:
        headers = {"Authorization": "Bearer " + os.environ["WARRANT_MCP_TOKEN"]}
        server = streamable_http_client(target, http_client=httpx2.AsyncClient(headers=headers, timeout=60))
    async with Client(server, mode="legacy" if revision < "2026" else "auto") as client:
        print("revision:", client.protocol_version)
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        print("tools:", *sorted(tools))
        print("services:", *tools["check_service_status"].input_schema["properties"]["service"]["enum"])
        for service in ("vpn", "fax"):
            result = await client.call_tool("check_service_status", {"service": service})
            print("failed:" if result.is_error else "status:", result.content[0].text)
        run = (await client.call_tool("ask", {"question": "How do I reset my password?"})).structured_content
        print("asked:", run["status"], *(source["id"] for source in run["sources"]))
        for _ in range(2):
            [task] = (await client.call_tool("draft_ticket", TICKET)).structured_content["tasks"]
            print("drafted:", task["id"], task["status"])
        documents = (await client.list_resources()).resources
        print("documents:", len(documents))
        print("document:", (await client.read_resource(documents[0].uri)).contents[0].text)


asyncio.run(main(*sys.argv[1:]))
