"""The tool `bash`."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from webreach.agent.tools.outcome import CallOutcome
from webreach.agent.tools.workspace import Workspace
from webreach.agent.user import User
from webreach.config.keys import Keys
from webreach.errors import CommandFailed, UsageError
from webreach.gate.call_log import Entry
from webreach.gate.gate import Gate
from webreach.policy.calls import CommandCall
from webreach.policy.secrets import Secrets

DEFAULT_SECONDS = 120
MAX_SECONDS = 3600
MAX_COMMAND_CHARS = 100_000
MAX_OUTPUT_CHARS = 20_000
# Far more is kept than is shown, so that a key is whole when it is masked.
KEPT_BYTES = 4 * MAX_OUTPUT_CHARS
LINGER_SECONDS = 0.2


class Bash:
    def __init__(self, workspace: Workspace, gate: Gate, keys: Keys, user: User) -> None:
        self._workspace, self._gate, self._keys, self._user = workspace, gate, keys, user

    async def run(self, command: str, timeout_seconds: int = DEFAULT_SECONDS) -> CallOutcome:
        if not command.strip() or "\0" in command or len(command) > MAX_COMMAND_CHARS:
            raise UsageError(f"command must be text of 1 to {MAX_COMMAND_CHARS:,} characters, without NUL.")
        if not 1 <= timeout_seconds <= MAX_SECONDS:
            raise UsageError(f"timeout_seconds must be from 1 to {MAX_SECONDS}.")
        call = CommandCall.of(command)
        with self._gate.recording(Entry("bash", command)) as entry:
            self._gate.refuse_secrets(command)
            self._workspace.screen(call.line)
            entry.why = await self._gate.approve(call)
            entry.verdict = "ran"
        with self._user.must_wait():
            return await self._execute(command, timeout_seconds)

    async def _execute(self, command: str, timeout_seconds: int) -> CallOutcome:
        secrets = self._keys.secrets()
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in self._keys.variables and not secrets.found_in(value)
        }
        if not (bash := shutil.which("bash")):
            raise CommandFailed("No bash is on the PATH, so commands cannot run. On Windows, Git brings one.")
        try:
            # Its own session has no terminal to prompt on or to draw on, and can be ended as a whole.
            process, output = await asyncio.get_running_loop().subprocess_exec(
                _Output,
                *(bash, "-c", "--", command),
                cwd=self._workspace.root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise CommandFailed(f"bash could not be started: {error}.") from None
        try:
            try:
                await asyncio.wait([output.exited], timeout=timeout_seconds)
            finally:
                if timed_out := not output.exited.done():
                    _kill_with_children(process.get_pid())
                    await asyncio.wait([output.exited], timeout=5)
            await asyncio.wait([output.closed], timeout=LINGER_SECONDS)
            left_open = not output.closed.done()
        finally:
            process.close()
        text, status = output.text(self._gate.secrets()), process.get_returncode()
        notes = []
        if timed_out:
            notes.append(f"[Killed after {timeout_seconds} s. Raise timeout_seconds if it needs longer.]")
        elif status:
            notes.append(f"[Exit status {status}.]" if status > 0 else f"[Ended by signal {-status}.]")
        if left_open:
            notes.append("[A background process still held the output, which is now closed. Redirect it to a file.]")
        error_code = "timeout" if timed_out else CommandFailed.code if status else None
        return CallOutcome("\n".join(filter(None, [text, *notes])) or "(no output)", error_code, texts=(text,))


def _kill_with_children(pid: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
        else:
            os.killpg(pid, signal.SIGKILL)


class _Output(asyncio.SubprocessProtocol):
    """Keeps the start and the end of the output, however much there is."""

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.closed: asyncio.Future[None] = loop.create_future()
        self._kept = bytearray()
        self._total_bytes = 0

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._total_bytes += len(data)
        self._kept += data
        del self._kept[KEPT_BYTES:-KEPT_BYTES]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.closed.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def text(self, secrets: Secrets) -> str:
        text = secrets.redact(self._kept.decode(errors="replace")).rstrip("\n")
        if len(text) <= MAX_OUTPUT_CHARS and self._total_bytes == len(self._kept):
            return text
        half = min(MAX_OUTPUT_CHARS, len(text)) // 2
        cut = f"[The middle of {self._total_bytes:,} bytes was cut. Filter the output, or send it to a file.]"
        return f"{text[:half]}\n{cut}\n{text[-half:]}"
