"""python examples/langchain_agent.py PROVIDER:MODEL "QUESTION". Needs `langchain`, that provider's package and key."""

import asyncio
import sys

from langchain.agents import create_agent
from langchain.tools import tool

import webreach


async def main(model: str, question: str) -> None:
    async with webreach.Tools() as tools:
        agent = create_agent(model, tools=[tool(each, parse_docstring=True) for each in tools.functions])
        state = await agent.ainvoke({"messages": [{"role": "user", "content": question}]})
    print(state["messages"][-1].text)


if len(sys.argv) != 3:
    sys.exit(__doc__)
asyncio.run(main(*sys.argv[1:]))
