name: lost-name
summary: An edit renames or removes a workflow, a signal or an update.
why: |
  A history holds these by name. Without its workflow a run fails every task, and without its update it cannot replay. A
  recorded signal is dropped in silence, so the run diverges or waits for ever.
quiet: |
  A new Python name that keeps the old `name=`, a move to another file or a base class, and the removal of a signal on
  which no command and no wait depends.
before: |
  from mistralai.workflows import activity, workflow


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
          await workflow.wait_condition(lambda: self.approved)
          await ship(order)
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      approved = False

      @workflow.signal()
      async def accept(self) -> None:
          self.approved = True

      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await workflow.wait_condition(lambda: self.approved)
          await ship(order)
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      approved = False

      @workflow.signal(name="approve")
      async def accept(self) -> None:
          self.approved = True

      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await workflow.wait_condition(lambda: self.approved)
          await ship(order)
fix-safety: |
  No fix: keep the old name.
