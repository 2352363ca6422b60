"""Gives the help desk's tools to a Microsoft Agent Framework agent: framework.py (URL | COMMAND...)"""

import asyncio
import os
import sys

import httpx2
from agent_framework import Agent, MCPStdioTool, MCPStreamableHTTPTool
from agent_framework.openai import OpenAIChatCompletionClient

QUESTIONS = [
    'check_service_status {"service": "email"}',
    'ask {"question": "How do I reset my password?"}',
    'draft_ticket {"title": "No dock", "description": "My laptop dock is dead."}',
]


async def main(target, *args):
    if args:
        tools = MCPStdioTool(name="helpdesk", command=target, args=list(args))
    else:
        headers = {"Authorization": "Bearer " + os.environ["WARRANT_MCP_TOKEN"]}
        tools = MCPStreamableHTTPTool(name="helpdesk", url=target, http_client=httpx2.AsyncClient(headers=headers, timeout=60))
    model = OpenAIChatCompletionClient(model="obey", base_url=os.environ["OPENAI_BASE_URL"], api_key="none")
    async with tools:
        agent = Agent(client=model, name="front-desk", tools=tools)
        for question in QUESTIONS:
            answer = "".join([update.text async for update in agent.run(question, stream=True)])
            print(f"{question.split()[0]}: {answer}")


asyncio.run(main(*sys.argv[1:]))
