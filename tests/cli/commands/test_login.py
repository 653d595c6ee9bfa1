from tests.support.pseudo_terminal import PseudoTerminal


def test_login_does_not_echo_the_key(home):
    with PseudoTerminal("login", "exa") as terminal:
        terminal.wait_for("Key for exa")
        terminal.type("typed-0123456789\n")
        assert terminal.finish() == 0
    assert "typed-" not in terminal.output
    assert "typed-0123456789" in (home / "keys.json").read_text()
