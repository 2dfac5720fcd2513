name: undecided-edit
summary: An edit changes code that a workflow reaches, and the comparison cannot tell whether open runs survive it.
why: |
  Silence would look like a pass. The finding names the commands at stake and the cause: a condition that is computed in
  another way, an awaited call that cannot be followed, a workflow too large to compare to its end, or an earlier
  revision that cannot be read. Replay saved histories on the new code, or put the edit behind `patched`.
quiet: |
  Workflows whose code is as it was, however large: edits of comments, docstrings, layout, an activity's body, or a
  function that the workflow does not reach. It is also left out while the workflow has a finding from DET501 to DET507.
before: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def screen(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if order.startswith("x"):
              await screen(order)
          await ship(order)
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def screen(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if order.lower()[0] == "x":
              await screen(order)
          await ship(order)
replacement: |
  from mistralai.workflows import activity, workflow
  from temporalio.workflow import patched


  @activity()
  async def screen(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if patched("any-case"):
              if order.lower()[0] == "x":
                  await screen(order)
          elif order.startswith("x"):
              await screen(order)
          await ship(order)
fix-safety: |
  There is no fix, because the edit may well be safe.
