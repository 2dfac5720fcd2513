name: unfit-payload
summary: An edit changes a type so that recorded input or results no longer decode.
why: |
  A replay decodes the recorded input, signals, updates and results with today's types. A new required field fails, and
  so does a type that no longer admits the old values. Temporal passes arguments by position. Mistral passes them by
  name, and refuses any that it does not know. An activity that is already scheduled keeps its old arguments.
quiet: |
  New fields with a default, renamed classes, wider types, and models whose own validator sees the raw data first.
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
      @workflow.entrypoint
      async def run(self, order: str, express: bool) -> None:
          await charge(order)
          await ship(order)
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str, express: bool = False) -> None:
          await charge(order)
          await ship(order)
fix-safety: |
  No fix: only you know what an old payload should stand for.
