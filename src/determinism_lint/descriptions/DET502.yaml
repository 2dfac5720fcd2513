name: changed-condition
summary: An edit changes a condition or a bound that decides which commands run.
why: |
  A run that took one branch replays into the other, and meets a command that its history lacks. The edit may be far
  from the test: in a constant, or in the default of an input that the caller left out.
quiet: |
  Conditions that decide no command, inverted tests with swapped branches, guard clauses, and a `for` that becomes the
  same `while`. A test whose value cannot be followed is listed in the summary instead.
before: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str, total: int) -> None:
          if total > 100:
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
      async def run(self, order: str, total: int) -> None:
          if total > 50:
              await charge(order)
          await ship(order)
replacement: |
  from mistralai.workflows import activity, workflow
  from temporalio.workflow import patched


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str, total: int) -> None:
          if total > (50 if patched("lower-limit") else 100):
              await charge(order)
          await ship(order)
fix-safety: |
  No fix: gate the new value by hand.
