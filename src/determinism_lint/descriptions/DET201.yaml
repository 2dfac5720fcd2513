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
  from datetime import timedelta
  from pathlib import Path

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def send(text: str) -> None:
      print(text)


  @workflow.defn
  class Welcome:
      @workflow.run
      async def run(self) -> None:
          text = Path("welcome.txt").read_text()
          await workflow.execute_activity(send, text, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta
  from pathlib import Path

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def send(text: str) -> None:
      print(text)


  @activity.defn
  async def read_template() -> str:
      return Path("welcome.txt").read_text()


  @workflow.defn
  class Welcome:
      @workflow.run
      async def run(self) -> None:
          text = await workflow.execute_activity(read_template, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity(send, text, start_to_close_timeout=TIMEOUT)
fix-safety: |
  An unsafe fix moves a call such as `Path(name).read_text()`, a `with open(...)` block or a helper call into a new
  activity. A run that is still open has no such activity in its history, so keep the old code for it behind
  `workflow.patched(...)`. If the linter cannot work out how to move the code, there is no fix, and the report says why.
