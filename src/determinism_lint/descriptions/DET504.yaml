name: shifted-draw
summary: An edit adds or removes a random draw before one that decides a command.
why: |
  `workflow.uuid4()` and `workflow.random()` share one seeded stream, and a child without an id takes its id from there.
  One more draw before it gives it another id than the history has. A branch on a random value can flip in the same way.
quiet: |
  Draws after the last such place, and children whose id does not come from the stream.
before: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="parcel")
  class Parcel:
      @workflow.entrypoint
      async def run(self) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await workflow.execute_workflow(Parcel, None)
          await ship(order)
example: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="parcel")
  class Parcel:
      @workflow.entrypoint
      async def run(self) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          label = workflow.uuid4()
          await workflow.execute_workflow(Parcel, None)
          await ship(str(label))
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="parcel")
  class Parcel:
      @workflow.entrypoint
      async def run(self) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await workflow.execute_workflow(Parcel, None)
          label = workflow.uuid4()
          await ship(str(label))
fix-safety: |
  No fix: move the draw, or gate it by hand.
