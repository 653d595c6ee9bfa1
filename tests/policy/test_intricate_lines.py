import pytest

from webreach.policy.calls import CommandCall
from webreach.policy.rules import Mode, Rules, decide


def verdict(line, mode=Mode.FULL_ACCESS, **rules):
    return decide(CommandCall.of(line), Rules(**rules), mode).effect


@pytest.mark.parametrize(
    "line",
    [
        *("$unset rm x", "${unset}rm x", "$(true) rm x", "{rm,x}", "exec {rm,x}", ">&-rm x", "A[1 + 1]=1 rm x"),
        *(r"$'\x72m' x", r"$'\162m' x", r"$'\u0072m' x", r"$'rm\0a' x"),
        *(f"{shift}\nrm x" for shift in ("echo $((1<<2))", "((1<<2))", "echo $[1<<2]", "a[1<<2]=1")),
        *(f"{start}; rm x" for start in ("echo ${a:- #}", "cat <(ls)#b", r"echo $$'\'")),
        *(f"cat <<E\n{body}\nit's\nE\nrm x" for body in ("\tE", "a\\\nE")),
        "echo $(cat <<E\n'\nE)\nrm x",
        "cat <<E $(ls\n)\n'\nE\nrm x",
        "cat <\\\n<E\n'\nE\nrm x",
        'echo "$\\\n(rm x)"',
        'echo "$(case a in a) rm x;; esac)"',
        'echo "' + "$(" * 20 + "rm x" + ")" * 20 + '"',
        "for a do rm x; done",
        "coproc name { rm x; }",
        "let 'a[$(rm x)]'",
        "jobs -x rm x",
        "echo 'rm x' | sh",
    ],
)
def test_syntax_that_the_splitter_does_not_follow_cannot_hide_a_denied_command(line):
    assert verdict(line, deny=["bash(rm *)"]) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m \"$(cat <<'E'\nDon't rm (or git push) it\nE\n)\"",
        'cd "${HOME}/$name" && grep rm notes 2>&1 >"$(mktemp)"',
        "timeout 5 make && echo rm",
        "for name in a b; do " + "git add $name; " * 100 + "done",
    ],
)
def test_everyday_lines_are_not_denied_for_words_that_are_data(line):
    assert verdict(line, deny=["bash(rm *)", "bash(git push)"]) == "allow"


@pytest.mark.parametrize("climb", ["..", ".?", ".*", ".[.]", "..*"])
def test_an_allowed_folder_cannot_be_left_by_a_wildcard(climb):
    assert verdict(f"rm build/{climb}/x", Mode.ASK, allow=["bash(rm build/*)"]) == "ask"


def test_a_deny_rule_copied_from_another_agent_still_guards():
    rules = ["bash(git push:*)", "bash(rm:*)"]
    assert [verdict(line, deny=rules) for line in ("git push origin", "rm x", "rmdir x")] == ["deny", "deny", "allow"]
