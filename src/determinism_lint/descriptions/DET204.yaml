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
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def review(order: str) -> None:
      print("reviewing", order)


  @workflow.defn
  class Approval:
      @workflow.run
      async def run(self, order: str) -> None:
          if os.environ.get("REVIEW_ORDERS"):
              await workflow.execute_activity(review, order, start_to_close_timeout=TIMEOUT)
replacement: |
  import os
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def review(order: str) -> None:
      print("reviewing", order)


  @activity.defn
  async def reviews_are_on() -> bool:
      return bool(os.environ.get("REVIEW_ORDERS"))


  @workflow.defn
  class Approval:
      @workflow.run
      async def run(self, order: str) -> None:
          if await workflow.execute_activity(reviews_are_on, start_to_close_timeout=TIMEOUT):
              await workflow.execute_activity(review, order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  An unsafe fix moves the read into a new activity. A run that is still open has no such activity in its history, so
  keep the old code for it behind `workflow.patched(...)`.

  Reading a secret gets no fix, because an activity's result is kept in the history as plain text. Move the code that
  uses the secret into an activity instead.
