name: undecided-edit
summary: An edit changes code that a workflow reaches, and the comparison cannot tell whether open runs survive it.
why: |
  Suppose that you rewrite `order.startswith("x")` as `order.lower()[0] == "x"`, and the test decides whether `screen`
  runs. The linter cannot work out whether both agree for every order. Silence would look like a pass, so it reports the
  edit, with the commands at stake and the cause.

  Other causes are an awaited call of a package that it does not know, an edit of the code that fills a list of steps at
  import, a workflow too large to compare to its end, and an old revision that does not parse. Replay saved histories on
  the new code, or put the edit under `workflow.patched`.
quiet: |
  Workflows whose code is as it was, however large they are. Edits of comments, docstrings, layout, an activity's body
  or a function that the workflow never calls do not count. The rule is also left out while the workflow has a finding
  from DET501 to DET507.
before: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          if order.startswith("x"):
              await workflow.execute_activity("screen", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
example: |
  from datetime import timedelta

  from temporalio import workflow

  TIMEOUT = timedelta(minutes=1)


  @workflow.defn
  class Order:
      @workflow.run
      async def run(self, order: str) -> None:
          if order.lower()[0] == "x":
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
          if workflow.patched("any-case"):
              if order.lower()[0] == "x":
                  await workflow.execute_activity("screen", order, start_to_close_timeout=TIMEOUT)
          elif order.startswith("x"):
              await workflow.execute_activity("screen", order, start_to_close_timeout=TIMEOUT)
          await workflow.execute_activity("ship", order, start_to_close_timeout=TIMEOUT)
fix-safety: |
  There is no fix, because the edit may well be safe.
