import asyncio

import job
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

model = OpenAIChatModel("stand-in", provider=OpenAIProvider(base_url=job.JOB["URL"], api_key="none"))
agent = Agent(model, instructions=job.INSTRUCTIONS, tools=job.tools())


async def run() -> str:
    async with agent.run_stream(job.QUESTION, usage_limits=UsageLimits(request_limit=None)) as result:
        return await result.get_output()


asyncio.run(job.measure(run))
