name: changed-commands
summary: An edit adds, removes, replaces or reorders a command that open runs have passed.
why: |
  A replay matches the recorded commands against those of the code, in order: activities, local activities, children,
  timers and upserts. It compares their kind, name and id. At the first mismatch the run is stuck. Mistral's `task`,
  `set_state` and `add_search_keys` are commands too.
quiet: |
  Refactoring, other arguments and options, commands after the last one, branches that only new input can take, and
  edits behind a new `patched`.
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


  @activity()
  async def screen(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await charge(order)
          await screen(order)
          await ship(order)
replacement: |
  from mistralai.workflows import activity, workflow
  from temporalio.workflow import patched


  @activity()
  async def charge(order: str) -> None: ...


  @activity()
  async def ship(order: str) -> None: ...


  @activity()
  async def screen(order: str) -> None: ...


  @workflow.define(name="order")
  class Order:
      @workflow.entrypoint
      async def run(self, order: str) -> None:
          await charge(order)
          if patched("screen"):
              await screen(order)
          await ship(order)
fix-safety: |
  Where the edit is a short run of whole statements, an unsafe fix puts it behind `patched`, with the old statements in
  the `else`. It is unsafe because the id must never have been deployed, and because the old statements need their
  activities.
