"""The work that every Python contender does, and how it is timed. See job/job.go."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable

INSTRUCTIONS = "You are a help desk. Use the tools, then answer."
QUESTION = "Why does my VPN drop?"
ANSWER = "The VPN drops because the hotel network blocks UDP. Switch to TCP."
RESULT = "Restart the client, then check the server address and sign in.  " * 32
JOB = json.loads(sys.argv[1])


def tools() -> list[Callable[..., Awaitable[str]]]:
    def tool(i: int) -> Callable[..., Awaitable[str]]:
        async def lookup(query: str, limit: int) -> str:
            """Look something up in one of the company's systems."""
            return RESULT

        lookup.__name__ = lookup.__qualname__ = f"lookup_{i}"
        return lookup

    return [tool(i) for i in range(10)]


async def measure(run: Callable[[], Awaitable[str]]) -> None:
    async def do(runs: int) -> None:
        left = iter(range(runs))

        async def work() -> None:
            for _ in left:
                answer = await run()
                assert answer == ANSWER, answer

        await asyncio.gather(*(work() for _ in range(JOB["Workers"])))

    await do(JOB["Warmup"])
    used, began = time.process_time(), time.perf_counter()
    await do(JOB["Runs"])
    print(json.dumps({"CPU": time.process_time() - used, "Wall": time.perf_counter() - began}))
