"""One-line edits, and an editor that times the language server's answer to them."""

import json
import re
import subprocess
import time
from itertools import count
from pathlib import Path
from typing import Any

# A line that ends a function's head, and the indentation of the next.
_BODY = re.compile(r"^ *(?:(?:async )?def .*|\).*):\n(?= +[a-z_])( +)", re.MULTILINE)


class Edits:
    """Each adds a line to the function in the middle of a file, or to one at its end that nothing calls."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._numbers = count()

    def log_line(self) -> str:
        return self._with(f'workflow.logger.info("step {next(self._numbers)}")')

    def new_call(self) -> str:
        return self._with(f"len(str({next(self._numbers)}))")

    def unreached(self) -> str:
        self.text += f"    len(str({next(self._numbers)}))\n"
        return self.text

    def _with(self, line: str) -> str:
        bodies = list(_BODY.finditer(self.text))
        body = bodies[len(bodies) // 2]
        self.text = f"{self.text[: body.end()]}{line}\n{body[1]}{self.text[body.end() :]}"
        return self.text


class Editor:
    def __init__(self, folder: Path, path: Path) -> None:
        command = ["determinism-lint", "server"]
        self._server = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._document = {"uri": path.as_uri(), "version": 0}
        self._send("initialize", {"rootUri": folder.as_uri(), "capabilities": {}}, id=1)
        self._receive()
        self._send("initialized", {})
        opened = {**self._document, "languageId": "python", "text": path.read_text(encoding="utf-8")}
        self._send("textDocument/didOpen", {"textDocument": opened})
        self._receive()

    def seconds_for(self, text: str) -> float:
        """From the change to its diagnostics."""
        start = time.perf_counter()
        self._send("textDocument/didChange", {"textDocument": self._document, "contentChanges": [{"text": text}]})
        assert self._receive()["method"] == "textDocument/publishDiagnostics"
        return time.perf_counter() - start

    def close(self) -> None:
        self._server.terminate()
        self._server.wait()

    def _send(self, method: str, params: object, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Any:
        headers = dict(line.split(b": ") for line in iter(self._server.stdout.readline, b"\r\n"))
        return json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))
