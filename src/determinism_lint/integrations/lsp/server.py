"""Decides when the language server checks, and what it tells the editor."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from determinism_lint.integrations.lsp.snapshot import FIX_ALL, NAME, Snapshot
from determinism_lint.project.settings_file import WrittenSettings
from determinism_lint.reports.text import failure
from determinism_lint.version import __version__

_TYPING_PAUSE_SECONDS = 0.05
_IDLE_SECONDS = 1
_OBJECTS_OF_AN_ANALYSIS = 200_000
_WATCHED = ("**/*.py", "**/pyproject.toml")
_Result = TypeVar("_Result")


class _Server(LanguageServer):
    def __init__(self, overrides: WrittenSettings) -> None:
        # It asks for whole texts, because pygls splits lines at form feeds too and would misplace partial changes.
        super().__init__(NAME, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self._overrides = overrides
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._refresh: asyncio.Task[None] | None = None
        self._last_error = ""

    def refresh_soon(self) -> None:
        """Checks every open file, because any of them may reach the one that changed."""
        if self._refresh:
            self._refresh.cancel()
        self._refresh = asyncio.create_task(self._publish())

    async def _publish(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        gc.disable()  # The collector would visit all objects of the analysis before the answer is sent.
        try:
            for uri, diagnostics in (await self.ask(Snapshot.diagnostics) or {}).items():
                version = self.workspace.get_text_document(uri).version
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))
        finally:
            if gc.get_count()[0] > _OBJECTS_OF_AN_ANALYSIS:
                # This pair moves the objects to the oldest generation without visiting them.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
        # Otherwise Python collects the earlier analyses in the middle of some later check.
        await asyncio.sleep(_IDLE_SECONDS)
        self._worker.submit(gc.collect)

    async def ask(self, question: Callable[[Snapshot], _Result]) -> _Result | None:
        """Runs the checker off the event loop. A failure is shown once, not at every keystroke."""
        try:
            answer = await asyncio.wrap_future(self._worker.submit(question, Snapshot(self.workspace, self._overrides)))
        except Exception as error:
            reason = failure(error)
            if reason != self._last_error:
                self._last_error = reason
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"{NAME}: {reason}"))
            return None
        self._last_error = ""
        return answer


def create_server(overrides: WrittenSettings) -> LanguageServer:
    server = _Server(overrides)

    for event in (
        types.TEXT_DOCUMENT_DID_OPEN,
        types.TEXT_DOCUMENT_DID_CHANGE,
        types.TEXT_DOCUMENT_DID_SAVE,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    ):
        server.feature(event)(lambda params: server.refresh_soon())

    @server.feature(types.INITIALIZED)
    def watch_files(params: types.InitializedParams) -> None:
        workspace = server.client_capabilities.workspace
        if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(it) for it in _WATCHED])
            registration = types.Registration(NAME, types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def forget(params: types.DidCloseTextDocumentParams) -> None:
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
        server.refresh_soon()

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        return await server.ask(lambda snapshot: _actions(snapshot, params))

    return server


def _actions(snapshot: Snapshot, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, only = params.text_document.uri, params.context.only

    def is_requested(kind: str) -> bool:
        return any(f"{kind}.".startswith(wanted + ".") for wanted in only or ())

    actions = snapshot.quick_fixes(uri, params.range) if not only or is_requested("quickfix") else []
    # Editors ask at every move of the cursor, so the costly action waits for a request or for a safe fix here.
    if is_requested(FIX_ALL) or (not only and any(action.is_preferred for action in actions)):
        actions += snapshot.fix_all(uri)
    return actions
