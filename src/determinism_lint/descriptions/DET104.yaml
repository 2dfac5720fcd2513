name: blocking-sleep
summary: Workflow code blocks the worker's thread to wait.
why: |
  `time.sleep` records no timer, so every replay waits again. Meanwhile the run handles no signal or query, and a long
  wait fails the workflow task. `workflow.sleep` starts a timer on the server, which survives a restart and takes no time
  on replay.
quiet: |
  `asyncio.sleep` and `workflow.sleep`, which are both durable timers.
example: |
  import time
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def remind(user: str) -> None:
      print("reminding", user)


  @workflow.defn
  class Reminder:
      @workflow.run
      async def run(self, user: str) -> None:
          time.sleep(1)
          await workflow.execute_activity(remind, user, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def remind(user: str) -> None:
      print("reminding", user)


  @workflow.defn
  class Reminder:
      @workflow.run
      async def run(self, user: str) -> None:
          await workflow.sleep(1)
          await workflow.execute_activity(remind, user, start_to_close_timeout=TIMEOUT)
fix-safety: |
  In an `async def`, `time.sleep(x)` becomes `await workflow.sleep(x)`. The fix is unsafe: the history of a run that is
  still open has no timer at that point, so its replay fails. There is no fix in a plain `def`, a query or a validator.
