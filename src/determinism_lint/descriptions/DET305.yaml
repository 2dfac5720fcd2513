name: import-time-value
summary: Workflow code reads a value that was computed from a hazard at import.
why: |
  A module constant, a class attribute or a default argument is computed when its module is imported. If it comes from
  the environment, the clock, a file or a random source, the next worker computes another value. The sandbox allows this,
  and the replay diverges.

  The finding is where the workflow reads the value, and its trace leads to the hazard. The rule reports only when the
  value can matter, because it reaches a command, a result, a branch that does more than log, or code that cannot be
  followed.
quiet: |
  - Values that no workflow reads, or that are only logged.
  - A setting that goes straight to a timeout, a retry policy or a task queue, which a replay does not compare.
example: |
  import os

  from mistralai.workflows import activity, workflow

  ROUNDS = int(os.environ.get("POLL_ROUNDS", "3"))


  @activity()
  async def poll() -> None:
      print("polling")


  @workflow.define(name="polling")
  class Polling:
      @workflow.entrypoint
      async def run(self) -> None:
          for _ in range(ROUNDS):
              await poll()
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def poll() -> None:
      print("polling")


  @workflow.define(name="polling")
  class Polling:
      @workflow.entrypoint
      async def run(self, rounds: int) -> None:
          for _ in range(rounds):
              await poll()
fix-safety: |
  No fix: pass the value in the workflow's input, or return it from an activity.
