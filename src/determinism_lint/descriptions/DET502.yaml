name: changed-condition
summary: An edit changes a condition or a bound that decides which commands run.
why: |
  Suppose that you lower a limit from 100 to 50. An open run with a total of 80 has skipped `charge`. Its replay now
  takes the other branch, and asks for an activity that its history lacks.

  The edit may be far from the `if`: in a constant, or in the default of an input that the caller left out.
quiet: |
  Conditions that decide no command, and rewrites that keep the meaning: an inverted test with swapped branches, an
  early `return` in the place of an `else`, or a `for` that becomes the same `while`. A condition whose old and new
  value cannot be compared gets DET508 instead.
before: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str, total: int) -> None:
          if total > 100:
              await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
example: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str, total: int) -> None:
          if total > 50:
              await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str, total: int) -> None:
          if total > (50 if workflow.patched("lower-limit") else 100):
              await workflow.execute_activity("charge", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  There is no fix. Choose between the old and the new value with `workflow.patched`, as the replacement does.
