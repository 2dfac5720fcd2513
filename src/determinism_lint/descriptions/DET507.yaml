name: misused-patch
summary: "`patched` does not keep the old code for open runs, or its marker is renamed, moved or removed."
why: |
  `patched(id)` is false in a run that has passed the call without a marker, so the false path must be the old code. In
  other runs it records a marker, which is a command with a place. Once an id is deployed, its true path is frozen too.
  Before the call goes, `deprecate_patch` must stand in its place until the runs with the marker have ended.
quiet: |
  A result that is kept in a variable or on `self`, or used inside `and` and `or`; later calls for the same id; and
  dropping the old path. Two revisions cannot show whether runs from before a patch are still open.
before: |
  from mistralai.workflows import activity, workflow
  from temporalio.workflow import patched


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          if patched("charge-first"):
              await charge(order)
          await ship(order)
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await charge(order)
          await ship(order)
replacement: |
  from mistralai.workflows import activity, workflow
  from temporalio.workflow import deprecate_patch


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          deprecate_patch("charge-first")
          await charge(order)
          await ship(order)
fix-safety: |
  No fix.
