import subprocess


def test_the_completion_script_completes_in_bash(command):
    script = command("completion", "bash").stdout
    ask = 'COMP_WORDS=(webreach fetch --max-c); COMP_CWORD=2; _shtab_webreach; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash"], input=f"{script}\n{ask}", capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["--max-chars"]
