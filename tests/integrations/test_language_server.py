import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient

pytestmark = pytest.mark.asyncio
SERVER = [sys.executable, "-m", "determinism_lint", "server"]


@pytest_lsp.fixture(config=ClientServerConfig(server_command=SERVER))
async def client(lsp_client: LanguageClient, store):
    await lsp_client.initialize_session(types.InitializeParams(types.ClientCapabilities(), root_uri=store.as_uri()))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, store):
        self.client, self.store = client, store

    def uri(self, name):
        return (self.store / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text=None):
        item = types.TextDocumentItem(self.uri(name), "python", 1, text or (self.store / name).read_text())
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name, text):
        document = types.VersionedTextDocumentIdentifier(version=2, uri=self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.02)

    async def diagnostics(self, name="order.py"):
        """The next ones that arrive."""
        await self.until(lambda: self.uri(name) in self.client.diagnostics)
        return self.client.diagnostics.pop(self.uri(name))

    async def codes(self, name="order.py"):
        return [diagnostic.code for diagnostic in await self.diagnostics(name)]

    async def actions(self, row, only=None):
        cursor = types.Position(row - 1, 0)
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(self.document("order.py"), types.Range(cursor, cursor), context)
        return await self.client.text_document_code_action_async(params)


@pytest.fixture
def editor(client, store):
    return Editor(client, store)


def applied(text, edits):
    """As an editor does it, counting UTF-16 units."""
    lines = [line.encode("utf-16-le") for line in text.splitlines(keepends=True)]
    data = b"".join(lines)

    def offset(position):
        return sum(map(len, lines[: position.line])) + 2 * position.character

    for edit in sorted(edits, key=lambda edit: offset(edit.range.start))[::-1]:
        data = data[: offset(edit.range.start)] + edit.new_text.encode("utf-16-le") + data[offset(edit.range.end) :]
    return data.decode("utf-16-le")


async def test_an_unsaved_buffer_gets_utf16_columns_and_traces(editor, store):
    editor.open("order.py", (store / "order.py").read_text().replace("self.key =", "self.key = '😀',"))
    key, net, _ = await editor.diagnostics()
    assert (key.code, key.range.start) == ("DET102", types.Position(11, len("        self.key = '..', ")))
    hazard = net.related_information[-1].location
    assert (hazard.uri, hazard.range.start) == (editor.uri("pricing.py"), types.Position(4, 11))

    editor.type("order.py", "x = 1\n")
    assert await editor.codes() == []


async def test_a_helper_refreshes_the_workflow_while_typed_closed_and_saved(editor, client, store):
    editor.open("order.py")
    assert await editor.codes() == ["DET102", "DET204", "DET204"]
    editor.open("pricing.py", "def price():\n    return 1\n")
    assert await editor.codes() == ["DET102"]
    client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document("pricing.py")))
    assert await editor.codes() == ["DET102", "DET204", "DET204"]
    (store / "pricing.py").write_text("import time\ndef price():\n    return time.time()\n")
    client.text_document_did_save(types.DidSaveTextDocumentParams(editor.document("pricing.py")))
    assert await editor.codes() == ["DET102", "DET101"]
    client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document("order.py")))
    assert await editor.codes() == []


async def test_a_quick_fix_edits_the_buffer(editor, store):
    text = (store / "order.py").read_text().replace("self.key =", "self.key = '😀',")
    editor.open("order.py", text)
    (action,) = await editor.actions(12, ["quickfix"])
    fixed = applied(text, action.edit.changes[editor.uri("order.py")])
    assert action.is_preferred
    assert "self.key = '😀', workflow.uuid4()\n" in fixed and "import uuid" not in fixed
    assert not await editor.actions(13)


async def test_a_quick_fix_in_a_helper_keeps_its_line_ends(editor, store):
    helper = "import time\r\n\r\ndef price():\r\n    return time.time()\r\n"
    (store / "pricing.py").write_bytes(helper.encode())
    editor.open("order.py")
    (action,) = await editor.actions(13, ["quickfix"])
    fixed = applied(helper, action.edit.changes[editor.uri("pricing.py")])
    assert "pricing.py" in action.title
    assert "from temporalio import workflow\r\n" in fixed and "\n" not in fixed.replace("\r\n", "")


async def test_fix_all_applies_the_safe_fixes_and_writes_nothing(editor, store):
    on_disk = (store / "order.py").read_text()
    text = "import time\n" + on_disk.replace("return price()\n", "time.sleep(1)\n        return price(), time.time()")
    editor.open("order.py", text)
    (action,) = await editor.actions(1, ["source.fixAll"])
    fixed = applied(text, action.edit.changes[editor.uri("order.py")])
    assert "workflow.uuid4()" in fixed and "time.sleep(1)" in fixed and fixed.endswith("workflow.now().timestamp()")
    assert (store / "order.py").read_text() == on_disk


async def test_a_bad_setting_is_shown_and_a_mended_one_counts(editor, client, store):
    settings = store / "pyproject.toml"
    settings.write_text("[tool.determinism-lint]\nselct = []\n")
    editor.open("order.py")
    await editor.until(lambda: client.messages)
    assert "unknown setting `selct`" in client.messages[0].message

    settings.write_text('[tool.determinism-lint]\nselect = ["DET102"]\nextend-exclude = ["old"]\n')
    change = types.FileEvent(settings.as_uri(), types.FileChangeType.Changed)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    assert await editor.codes() == ["DET102"]
    editor.open("old/order.py", (store / "order.py").read_text())
    assert await editor.codes("old/order.py") == []


async def test_a_uri_that_names_localhost(editor, store):
    editor.uri = lambda name: (store / name).as_uri().replace("file://", "file://localhost")
    editor.open("order.py")
    assert await editor.codes() == ["DET102", "DET204", "DET204"]


async def test_the_impact_gives_the_severity_and_chooses_what_is_shown(editor, client, store, unsandboxed):
    editor.open("order.py")
    clock, net, _ = await editor.diagnostics()
    assert (clock.severity, net.severity) == (types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning)
    assert "charge_card" in clock.related_information[0].message and net.message.endswith("[data]")

    (store / "pyproject.toml").write_text('[tool.determinism-lint]\nmin-impact = "side-effect"\n')
    client.text_document_did_save(types.DidSaveTextDocumentParams(editor.document("order.py")))
    assert await editor.codes() == ["DET101"]


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[*SERVER, "--min-impact=commands"]))
async def strict_client(lsp_client: LanguageClient, store):
    await lsp_client.initialize_session(types.InitializeParams(types.ClientCapabilities(), root_uri=store.as_uri()))
    yield
    await lsp_client.shutdown_session()


async def test_the_server_takes_min_impact_as_a_flag(strict_client, store, unsandboxed):
    editor = Editor(strict_client, store)
    editor.open("order.py")
    assert await editor.codes() == ["DET101"]
