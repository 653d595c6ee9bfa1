"""python examples/langchain_agent.py PROVIDER:MODEL "QUESTION". Needs `langchain`, that provider's package and key."""

import asyncio
import sys

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool

import webreach


async def main(model: str, question: str) -> None:
    async with webreach.Tools() as tools:
        # Given a schema, LangChain passes every argument on. Given only a function, it drops unknown ones unsaid.
        offered = [
            StructuredTool(name=t["name"], description=t["description"], args_schema=t["input_schema"], coroutine=run)
            for run, t in zip(tools.functions, tools.for_anthropic(), strict=True)
        ]
        agent = create_agent(model, tools=offered)
        state = await agent.ainvoke({"messages": [{"role": "user", "content": question}]})
    print(state["messages"][-1].text)


if len(sys.argv) != 3:
    sys.exit(__doc__)
asyncio.run(main(*sys.argv[1:]))
