from webreach.cli.chat.history import PromptHistory
from webreach.policy.secrets import Secrets


def test_a_torn_line_in_the_prompts_file_costs_no_other_prompt(home):
    (file := home / "prompts.jsonl").write_text('"one"\n"tw')
    prompts = PromptHistory(file, lambda: Secrets({}))
    prompts.append_string("three")
    assert list(prompts.load_history_strings()) == ["three", "one"]


async def test_a_prompt_that_turns_out_to_hold_a_key_does_not_come_back(home):
    keys = {}
    prompts = PromptHistory(home / "prompts.jsonl", lambda: Secrets(keys))
    assert [each async for each in prompts.load()] == []
    prompts.append_string("tides")
    prompts.append_string("try later-0123456789")
    keys["the new key"] = "later-0123456789"
    prompts.drop_keys()
    assert [each async for each in prompts.load()] == prompts.get_strings() == ["tides"]
