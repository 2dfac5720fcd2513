name: random-uuid
summary: Workflow code makes a random or time-based identifier.
why: |
  Each replay makes another identifier. As the id of a child workflow, that fails the replay. As an order number or an
  idempotency key, it silently differs from the one that earlier activities were given. `workflow.uuid4()` draws from a
  random stream whose seed is in the history, so a replay gets the same identifier.

  This covers `uuid1`, `uuid4`, `uuid6` to `uuid8`, ULIDs and similar libraries, and the Mistral SDK's models that default
  to a UUID. Give a `CanvasResource` its `uri`. A `TodoListItem` takes no id, so it is reported only where its `id` is
  read.
quiet: |
  - `uuid3`, `uuid5` and `UUID(text)`, which depend only on their arguments.
  - A field's `default_factory`, where the workflow passes that field itself.
example: |
  import uuid
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def charge(key: str) -> None:
      print("charging", key)


  @workflow.defn
  class Payment:
      @workflow.run
      async def run(self) -> str:
          key = str(uuid.uuid4())
          await workflow.execute_activity(charge, key, start_to_close_timeout=TIMEOUT)
          return key
replacement: |
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def charge(key: str) -> None:
      print("charging", key)


  @workflow.defn
  class Payment:
      @workflow.run
      async def run(self) -> str:
          key = str(workflow.uuid4())
          await workflow.execute_activity(charge, key, start_to_close_timeout=TIMEOUT)
          return key
fix-safety: |
  `uuid.uuid4()` becomes `workflow.uuid4()` as a safe fix, and `uuid.uuid1()` as an unsafe one. Other identifiers have
  no fix.

  `workflow.uuid4()`, `workflow.random()` and the default ids of child workflows all draw from one random stream. One
  more draw changes every later value, also for runs that are still open. So the fix is unsafe if the workflow may
  already use that stream. It is also unsafe in a helper that code outside a workflow may call. A query or an update
  validator may not draw, and gets no fix.
