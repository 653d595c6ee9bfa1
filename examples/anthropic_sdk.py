"""python examples/anthropic_sdk.py MODEL "QUESTION". Needs `anthropic` and ANTHROPIC_API_KEY."""

import asyncio
import sys

import anthropic

import webreach


async def main(model: str, question: str) -> None:
    messages = [{"role": "user", "content": question}]
    async with anthropic.AsyncAnthropic() as client, webreach.Tools() as tools:
        while True:
            reply = await client.messages.create(
                model=model, max_tokens=4096, messages=messages, tools=tools.for_anthropic()
            )
            results = [await tools.run(block) for block in reply.content if block.type == "tool_use"]
            if not results:
                break
            messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    print("".join(block.text for block in reply.content if block.type == "text"))


if len(sys.argv) != 3:
    sys.exit(__doc__)
asyncio.run(main(*sys.argv[1:]))
