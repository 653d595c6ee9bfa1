"""python examples/pydantic_ai_agent.py PROVIDER:MODEL "QUESTION". Needs `pydantic-ai` and that provider's key."""

import asyncio
import sys

from pydantic_ai import Agent

import webreach


async def main(model: str, question: str) -> None:
    async with webreach.Tools() as tools:
        result = await Agent(model, tools=tools.functions).run(question)
    print(result.output)


if len(sys.argv) != 3:
    sys.exit(__doc__)
asyncio.run(main(*sys.argv[1:]))
