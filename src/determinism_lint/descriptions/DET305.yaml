name: import-time-value
summary: Workflow code reads a value that was taken from the environment, the clock or the like at import.
why: |
  A module constant, a class attribute or a default argument is computed when its module is imported. If it comes from
  the environment, the clock, a file or a random source, the next worker computes another value. The sandbox allows
  this, and the replay may then take another path.

  The rule points at the line where the workflow reads the value, and the report's `trace` leads from there to the line
  that computes it. The rule reports only if the value reaches a command (such as an activity or a timer), the
  workflow's result, a branch that does more than log, or code that the linter cannot follow.
quiet: |
  - Values that no workflow reads, or that are only logged.
  - A setting that goes straight to a timeout, a retry policy or a task queue, which a replay does not compare.
example: |
  import os
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)
  ROUNDS = int(os.environ.get("POLL_ROUNDS", "3"))


  @activity.defn
  async def poll() -> None:
      print("polling")


  @workflow.defn
  class Polling:
      @workflow.run
      async def run(self) -> None:
          for _ in range(ROUNDS):
              await workflow.execute_activity(poll, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def poll() -> None:
      print("polling")


  @workflow.defn
  class Polling:
      @workflow.run
      async def run(self, rounds: int) -> None:
          for _ in range(rounds):
              await workflow.execute_activity(poll, start_to_close_timeout=TIMEOUT)
fix-safety: |
  No fix: pass the value in the workflow's input, or return it from an activity.
