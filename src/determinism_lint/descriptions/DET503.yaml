name: changed-waiting
summary: An edit makes the code wait where open runs went on, or changes which tasks overlap.
why: |
  A command may come earlier than it was recorded, but not later. A new wait, or a `gather` that becomes a loop, holds
  back a command that the history already has. Tasks with several commands each record them in another order than a loop
  does.
quiet: |
  A removed wait, a wait that a new signal can also end, and single activities that are now gathered.
before: |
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
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      approved = False

      @workflow.signal()
      async def approve(self) -> None:
          self.approved = True

      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await charge(order)
          await workflow.wait_condition(lambda: self.approved)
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
      approved = False

      @workflow.signal()
      async def approve(self) -> None:
          self.approved = True

      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await charge(order)
          if patched("approval"):
              await workflow.wait_condition(lambda: self.approved)
          await ship(order)
fix-safety: |
  Where the edit is a short run of whole statements, an unsafe fix puts it behind `patched`, with the old statements in
  the `else`. It is unsafe because the id must never have been deployed, and because the old statements need their
  activities.
