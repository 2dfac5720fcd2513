name: misused-patch
summary: "`patched` does not keep the old code for open runs, or its marker is renamed, moved or removed."
why: |
  Suppose that you delete `if workflow.patched("charge-first")` and keep its body. Open runs have recorded a marker for
  that id, and their replay fails when the code no longer asks for it. `workflow.deprecate_patch` must stand in the
  call's place until those runs have ended.

  The marker is a command, so it must also keep its id and its place among the other commands. In a run that passed the
  place before the patch existed, `patched` returns false, so that branch must be the old code. Once an id is deployed,
  runs record the true branch, and an edit of that branch needs a new id.
quiet: |
  A result of `patched` that is kept in a variable or on `self`, or used inside `and` and `or`, and later calls for the
  same id. Also the removal of the false branch, since the code cannot show whether runs from before the patch are still
  open.
before: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          if workflow.patched("charge-first"):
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
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          workflow.deprecate_patch("charge-first")
          await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  There is no fix, because only you know which runs are still open.
