name: changed-commands
summary: An edit adds, removes, replaces or reorders a command that open runs have passed.
why: |
  Suppose that a run has recorded the activities `charge` and `ship`, and you deploy code that calls `screen` between
  them. When a worker replays that run, the code asks for `screen` where the history has `ship`, and the run is stuck.

  A command is a request that the history records: an activity, a local activity, a child workflow, a timer, or an
  upsert of search attributes or the memo. Mistral's `task`, `set_state` and `add_search_keys` are commands too. A
  replay compares their order, kind, name and id.
quiet: |
  Refactoring that keeps the commands, and changes to their arguments and options. Also commands that you add after the
  last one, in a branch that only new input can take, or under a new `workflow.patched`.
before: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
example: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("screen", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          if workflow.patched("screen"):
              await workflow.execute_activity("screen", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  If the edit is at most four whole statements, an unsafe fix puts them under `if workflow.patched(...)`, and the old
  statements under its `else`. It is unsafe for two reasons: the patch id must never have been deployed, and the worker
  must still have the activities that the old statements call.
