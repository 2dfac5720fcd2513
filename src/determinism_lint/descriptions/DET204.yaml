name: environment-read
summary: Workflow code depends on the worker's environment.
why: |
  A run outlives deployments and moves between workers. When a variable changes, every open run that has read it replays
  with the new value, and may take another path. Pass the setting in the workflow's input, or read it in an activity.
  Both put it into the history, so read a secret only in the activity that uses it.

  This covers `os.environ` in any form, `os.getenv`, `.env` loaders, pydantic's `BaseSettings()`, the working and home
  folders, the process id, the host name, `sys.argv` and `input`.
quiet: |
  - Reads in activities and in the code that starts the worker.
  - Reads at import. DET305 reports those where a workflow uses the value.
example: |
  import os

  from mistralai.workflows import activity, workflow


  @activity()
  async def review(order: str) -> None:
      print("reviewing", order)


  @workflow.define(name="approval")
  class Approval:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if os.environ.get("REVIEW_ORDERS"):
              await review(order)
replacement: |
  import os

  from mistralai.workflows import activity, workflow


  @activity()
  async def review(order: str) -> None:
      print("reviewing", order)


  @activity()
  async def reviews_are_on() -> bool:
      return bool(os.environ.get("REVIEW_ORDERS"))


  @workflow.define(name="approval")
  class Approval:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if await reviews_are_on():
              await review(order)
fix-safety: |
  An unsafe fix moves the read into a new activity. A secret gets none, because an activity's result is kept in the
  history as plain text: move the code that uses it. A run that is still open needs a `patched` gate.
