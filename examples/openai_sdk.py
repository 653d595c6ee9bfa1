"""python examples/openai_sdk.py MODEL "QUESTION". Needs `openai` and OPENAI_API_KEY."""

import asyncio
import sys

import openai

import webreach


async def main(model: str, question: str) -> None:
    items = [{"role": "user", "content": question}]
    async with openai.AsyncOpenAI() as client, webreach.Tools() as tools:
        while True:
            reply = await client.responses.create(model=model, input=items, tools=tools.for_openai())
            results = [await tools.run(item) for item in reply.output if item.type == "function_call"]
            if not results:
                break
            items += [*reply.output, *results]
    print(reply.output_text)


if len(sys.argv) != 3:
    sys.exit(__doc__)
asyncio.run(main(*sys.argv[1:]))
