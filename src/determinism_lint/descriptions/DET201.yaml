name: file-access
summary: Workflow code reads or changes the file system.
why: |
  A replay may run on another machine, or after the file has changed, so a read gives another answer. A write happens
  again on every replay. An activity's result is recorded, and a replay uses the record.

  This covers `open`, the I/O methods of `Path`, `os`, `shutil`, `glob`, `tempfile`, aiofiles, and the readers and writers
  of pandas and similar libraries.
quiet: |
  - Path arithmetic, such as `Path("a") / "b"`, `.with_suffix()` and `os.path.join`.
  - `io.StringIO` and `io.BytesIO`.
  - Logging and `print`.
example: |
  from pathlib import Path

  from mistralai.workflows import activity, workflow


  @activity()
  async def send(text: str) -> None:
      print(text)


  @workflow.define(name="welcome")
  class Welcome:
      @workflow.entrypoint
      async def run(self) -> None:
          text = Path("welcome.txt").read_text()
          await send(text)
replacement: |
  from pathlib import Path

  from mistralai.workflows import activity, workflow


  @activity()
  async def send(text: str) -> None:
      print(text)


  @activity()
  async def read_template() -> str:
      return Path("welcome.txt").read_text()


  @workflow.define(name="welcome")
  class Welcome:
      @workflow.entrypoint
      async def run(self) -> None:
          text = await read_template()
          await send(text)
fix-safety: |
  An unsafe fix moves a call such as `Path(name).read_text()`, a `with open(...)` block or a helper call into a new activity.
  A run that is still open has no such activity in its history, and needs a `patched` gate. Where the move is not evident,
  there is no fix, and the help says why.
