import shutil
import subprocess
from pathlib import PurePath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webreach import Settings
from webreach.errors import BadSettings
from webreach.policy.calls import CommandCall, FileCall
from webreach.policy.files import Location
from webreach.policy.rules import Mode, Rules, decide
from webreach.policy.shell import split_line


def verdict(line, mode=Mode.ASK, **rules):
    return decide(CommandCall.of(line), Rules(**rules), mode).effect


def file_verdict(tool, name, mode=Mode.ASK, **rules):
    path = PurePath("/home/me/work", name)
    file = Location(path, path, PurePath("/home/me/work"), PurePath("/home/me"), lambda path: path)
    return decide(FileCall(tool, file), Rules(**rules), mode).effect


@pytest.mark.parametrize(
    ("mode", "effects"),
    [("ask", "allow ask ask ask"), ("allowEdits", "allow allow allow ask"), ("fullAccess", "allow allow allow allow")],
)
def test_the_mode_speaks_for_files_and_commands_that_no_rule_mentions(mode, effects):
    found = [file_verdict(tool, "a", Mode(mode)) for tool in ("read", "write", "edit")] + [verdict("ls", Mode(mode))]
    assert found == effects.split()


ALLOW = ["bash(git status)", "bash(git log *)", "bash(grep *)", "bash(find *)", "bash(rm build/*)"]


@pytest.mark.parametrize(
    "line",
    [
        "git status",
        "  git   'sta'\"tus\" # ; rm x",
        "git log",
        "git log -3 HEAD@{1} | grep 'a; b $(c) > d' && git status\ngit status &",
        "git \\\n status",
        'grep "end$" a\\;b *.py',
        "find . -name '*.py'",
        "rm build/a.o",
    ],
)
def test_a_line_is_allowed_when_every_simple_command_is(line):
    assert verdict(line, allow=ALLOW) == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *(f"git status{separator}other" for separator in (";", "&", "&&", "||", "|", "|&", "\n", " #\\\n")),
        "git log a#b; other",
        "git log \\'; other; git log \\'",
        "git log 'a\\'; other",
        'git log "a\\\\"; other',
        "git log \\ #; other",
        "git status --short",
        "git logs",
        "./git status",
        "/tmp/git status",
        "'git status'",
        "git\u00a0status",
        "git status\rother",
        "rm build/../../x",
        "rm build/a b",
        "# nothing",
    ],
)
def test_one_command_that_no_rule_allows_makes_the_line_a_question(line):
    assert verdict(line, allow=ALLOW) == "ask"


@pytest.mark.parametrize(
    "line",
    [
        *(f"git log {rest}" for rest in ("$(x)", "`x`", '"$(x)"', '"`x`"', "$X", "${X}", "$((1))", "$'\\n'", "<(x)")),
        *(f"git log {rest}" for rest in (">a", ">>a", "2>&1", "&>a", "<a", "<<<a", "<<E\na\nE", "{a,b}", "'open")),
        *(f"{start} git log" for start in ("sudo", "env", "xargs", "/usr/bin/env", "time", "!", "PATH=.", "A[1]+=b")),
        "sh -c 'git log'",
        "(git log)",
        "{ git log; }",
        "git() { grep a; }; git log",
        "PATH=.; git log",
        "find . -exec grep a {} +",
        "gi? log",
        "export PATH=.; git log",
        "printf -v PATH .; git log",
        "test -v 'a[$(x)]'",
        'git log "$\\\n(x)"',
    ],
)
def test_substitution_redirection_or_a_launcher_is_allowed_only_by_a_blanket(line):
    assert verdict(line, allow=[*ALLOW, "bash(* *)"]) == "ask"
    assert verdict(line, allow=["bash(*)"]) == "allow"
    assert verdict(line, Mode.FULL_ACCESS, deny=["bash"]) == "deny"
    assert CommandCall.of(line).grant is None


@pytest.mark.parametrize(
    "line",
    [
        "ls; rm x",
        "ls & r''m x",
        "ls\n\\rm x",
        "/bin/RM x",
        "rm x >/dev/null 2>&1",
        "2>log rm x",
        "A=1 rm x",
        "sudo -u root rm x",
        "ls | xargs rm",
        "find . -exec rm {} +",
        "bash -c 'ls; sh -c \"rm x\"'",
        'echo "$(echo ")"; rm x)"',
        "echo `rm x`",
        "if true; then rm x; fi",
        "for f in *; do rm $f; done",
        "function f { rm x; }",
        "cat <<E\nit's\nE\nrm x",
        'cat <<E\n"$(rm x)\nE',
        "cat <<'E' | sh\nrm x\nE",
        "git push",
        "git -C repo --no-pager push origin",
        "npm publish a --force",
    ],
)
@pytest.mark.parametrize("effect", ["deny", "ask"])
def test_deny_and_ask_need_only_one_command_and_are_not_dodged_by_a_redirection(line, effect):
    rules = ["bash(rm *)", "bash(git push)", "bash(npm publish --force)"]
    assert verdict(line, Mode.FULL_ACCESS, allow=["bash(*)"], **{effect: rules}) == effect


@pytest.mark.parametrize(
    "line",
    ["echo rm x", "echo 'a; rm x'", "ls # ; rm x", "rmdir x", "git commit -m push", "cat >a <<'E'\nrm $(rm x)\nE"],
)
def test_words_that_are_only_data_do_not_meet_a_deny_rule(line):
    assert verdict(line, Mode.FULL_ACCESS, deny=["bash(rm *)", "bash(git push *)"]) == "allow"


@pytest.mark.parametrize(
    "rule", ["bash()", "bash(a; b)", "bash(a > b)", "bash('a)", "bash(sudo ls)", "read(../a)", "ls(a)"]
)
def test_a_rule_that_could_never_match_stops_start_up(rule):
    with pytest.raises(BadSettings, match=r"permissions\.allow"):
        Settings(permissions={"allow": [rule]})


PIECES = [
    "p",
    "q",
    "p ",
    " ",
    " ",
    "\t",
    "\n",
    ";",
    "&",
    "&&",
    "|",
    "'",
    '"',
    "\\",
    "\\\n",
    "#",
    "=",
    "$",
    "`",
    "(",
    ")",
]
PIECES += ["{", "}", ",", "!", "\r", "é", "''", '""', "'; q'", '"; q"', "\\;", "-", "$(q)", '$"']
lines = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "p " + "".join(pieces))


@settings(max_examples=6)
@given(st.lists(lines, min_size=60, max_size=60))
def test_bash_runs_no_command_of_a_plain_line_that_the_splitter_did_not_list(tmp_path, batch):
    """With an empty PATH, bash hands each command to a function that writes its words down."""
    batch = [line for line in batch if split_line(line).plain]
    script = """command_not_found_handle() { local IFS=$'\\2'; printf '%s\\1' "$number"$'\\2'"${*//$'\\n'/N}"; } >&3
    exec 3>&1; number=0; for line; do (eval "$line"; wait); number=$((number + 1)); done"""
    run = [shutil.which("bash"), "-c", script, "bash", *batch]
    output = subprocess.run(run, env={"PATH": str(tmp_path)}, cwd=tmp_path, capture_output=True, check=True).stdout
    for record in output.decode().split("\1")[:-1]:
        number, *words = record.split("\2")
        line = batch[int(number)]
        assert words in [[word.replace("\n", "N") for word in each] for each in split_line(line).commands], line
    assert output or len(batch) < 20


@given(lines)
def test_the_rules_that_a_refusal_names_would_allow_the_line(line):
    if "\r" not in line and not any(
        "\n" in word or "\t" in word for each in split_line(line).commands for word in each
    ):
        assert verdict(line, allow=CommandCall.of(line).rules) == "allow"


@given(st.lists(st.sampled_from([*PIECES, "<<", "<", ">", "sh ", "$'", "$("])).map("".join))
def test_nothing_after_a_denied_command_hides_it(rest):
    assert verdict(f"rm x\n{rest}", Mode.FULL_ACCESS, deny=["bash(rm *)"]) == "deny"


@pytest.mark.parametrize("piece", ["$(", '"$(', "`", "sh -c '", "<<a\n", "(", "sudo "])
def test_deep_nesting_is_split_without_overflowing(piece):
    assert verdict(piece * 5000, allow=["bash(ls)"], deny=["bash(rm -r *)"]) == "ask"


@pytest.mark.parametrize(
    ("pattern", "covered", "not_covered"),
    [
        ("*.md", "a/b/c.md", "a.mdx"),
        ("src/**", "src/a/b.py", "lib/src/a.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("docs/", "a/docs/b", "docsy/b"),
        ("./a.txt", "a.txt", "b/a.txt"),
        ("src/**/test_*", "src/test_a", "test_a"),
        ("[id].tsx", "[id].tsx", "i.tsx"),
        ("~/work/a", "a/b", "b/a"),
        ("/home/*/work/a", "a", "b"),
    ],
)
def test_file_patterns_read_like_gitignore_lines(pattern, covered, not_covered):
    names = (covered, not_covered)
    assert [file_verdict("write", name, allow=[f"edit({pattern})"]) for name in names] == ["allow", "ask"]
    assert [file_verdict("read", name, deny=[f"read({pattern})"]) for name in names] == ["deny", "allow"]


@pytest.mark.parametrize(
    "name",
    [
        *(".env", "api/.ENV.local", "prod.env", "tls/site.key", ".ssh/config", "id_ed25519", "store.p12"),
        *("credentials.json", "secrets.yaml", "deploy/db-secret.yml", "client_secret_12.json", "secrets/db", "token"),
        *("terraform.tfstate", "terraform.tfstate.backup", "prod.auto.tfvars", "server.key~", "credentials.json.bak"),
        *(".bash_history", ".psql_history", ".config/gh/hosts.yml", ".git/config", ".git/modules/lib/config"),
        *("serviceAccountKey.json", "app-adminsdk-ab12c.json", "kubeconfig.yaml", ".vault_pass", "env.production"),
        *(".gradle/gradle.properties", ".sentryclirc", "appsettings.Production.json", "wg0.conf"),
    ],
)
def test_reading_credentials_needs_a_yes_or_a_rule(name):
    assert [file_verdict("read", name, mode) for mode in (Mode.ASK, Mode.ALLOW_EDITS)] == ["ask", "ask"]
    assert file_verdict("read", name, allow=[f"read(./{name})"]) == "allow"
    assert file_verdict("read", name, Mode.FULL_ACCESS) == "allow"


@pytest.mark.parametrize(
    ("workspace", "name", "effect"),
    [
        ("", ".zshrc", "ask"),
        ("", ".anytool/state", "ask"),
        ("", "notes.md", "allow"),
        (".aws", "sso/cache", "ask"),
        (".config/gh", "hosts.yml", "ask"),
        (".config/nvim", "init.lua", "allow"),
    ],
)
def test_what_programs_keep_in_the_home_folder_needs_a_yes(workspace, name, effect):
    home = PurePath("/home/me")
    file = Location(path := home / workspace / name, path, home / workspace, home, lambda path: path)
    assert decide(FileCall("read", file), Rules(), Mode.ASK).effect == effect


def test_ordinary_files_are_read_and_edited_unasked_but_not_what_git_would_run():
    for name in (
        *(".env.example", "env/app.py", "keys.md", "id_rsa.pub", ".gitignore", ".github/ci.yml", "config.yaml"),
        *("secrets.py", "docs/credentials.md", "tokenizer.json", "secrets.example.yaml", "HISTORY.md", "auth/views.py"),
        *("src/token/lexer.go", "app/reset_password/views.py", "docs/secrets/overview.md", "special_tokens_map.json"),
    ):
        assert [file_verdict(tool, name, Mode.ALLOW_EDITS) for tool in ("read", "write")] == ["allow", "allow"]
    for name in (".git/hooks/pre-commit", "vendor/.GIT/info/attributes"):
        assert [file_verdict(tool, name, Mode.ALLOW_EDITS) for tool in ("read", "write")] == ["allow", "ask"]


def test_guarding_a_read_guards_the_change_but_allowing_one_does_not():
    assert file_verdict("edit", ".ENV", Mode.FULL_ACCESS, deny=["read(.env)"]) == "deny"
    assert file_verdict("edit", "a", Mode.FULL_ACCESS, deny=["write(a)"]) == "deny"
    assert file_verdict("edit", "a", allow=["read(*)", "bash(*)", "web_fetch(*)"]) == "ask"
    assert file_verdict("read", "a", deny=["edit(*)"]) == "allow"
