import asyncio

import job
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient

client = OpenAIChatCompletionClient(model="stand-in", base_url=job.JOB["URL"], api_key="none")
client.function_invocation_configuration["max_iterations"] = job.JOB["Steps"] + 10
agent = Agent(client=client, instructions=job.INSTRUCTIONS, tools=job.tools())


async def run() -> str:
    return "".join([update.text async for update in agent.run(job.QUESTION, stream=True)])


asyncio.run(job.measure(run))
