name: random-uuid
summary: Workflow code makes a random or time-based identifier.
why: |
  Each replay makes another identifier. As the id of a child workflow, that fails the replay. As an order number or an
  idempotency key, it silently differs from the one that earlier activities were given. `workflow.uuid4()` draws from a
  stream whose seed is in the history.

  This covers `uuid1`, `uuid4`, `uuid6` to `uuid8`, ULIDs and similar libraries, and the Mistral SDK's models that default
  to a UUID. Give a `CanvasResource` its `uri`. A `TodoListItem` takes no id, so it is reported only where its `id` is
  read.
quiet: |
  - `uuid3`, `uuid5` and `UUID(text)`, which depend only on their arguments.
  - A `default_factory` of a field that the workflow fills in.
example: |
  import uuid

  from mistralai.workflows import activity, workflow


  @activity()
  async def charge(key: str) -> None:
      print("charging", key)


  @workflow.define(name="payment")
  class Payment:
      @workflow.entrypoint
      async def run(self) -> str:
          key = str(uuid.uuid4())
          await charge(key)
          return key
replacement: |
  from mistralai.workflows import activity, workflow


  @activity()
  async def charge(key: str) -> None:
      print("charging", key)


  @workflow.define(name="payment")
  class Payment:
      @workflow.entrypoint
      async def run(self) -> str:
          key = str(workflow.uuid4())
          await charge(key)
          return key
fix-safety: |
  `uuid.uuid4()` becomes `workflow.uuid4()` as a safe fix, and `uuid.uuid1()` as an unsafe one. Other identifiers have
  no fix.

  A new draw shifts the later draws of runs that are still open, so the fix is unsafe where the workflow may already draw or
  start a child without an id. It is also unsafe in a helper that other code may use. A query or a validator gets no fix.
