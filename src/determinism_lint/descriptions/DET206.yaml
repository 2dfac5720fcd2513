name: thread
summary: Workflow code uses a thread or a second event loop.
why: |
  The engine can replay only what its own event loop schedules. A thread finishes at a moment that the history does not
  record, and the workflow API raises inside it. Use asyncio tasks for concurrency, and an activity for blocking work.

  This covers `threading.Thread`, executors, `asyncio.to_thread`, `run_in_executor`, the threads of anyio and trio,
  `asyncio.run`, `run_until_complete`, and structlog's async methods, such as `ainfo`.
quiet: |
  - asyncio's tasks, locks, queues and `gather`. DET301 looks at task groups.
  - `threading.Lock`, `RLock`, `Event` and `local`, which start nothing.
example: |
  import asyncio
  import zlib

  from temporalio import workflow


  @workflow.defn
  class Checksum:
      @workflow.run
      async def run(self, text: str) -> int:
          return await asyncio.to_thread(zlib.crc32, text.encode())
replacement: |
  import zlib
  from datetime import timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def checksum(text: str) -> int:
      return zlib.crc32(text.encode())


  @workflow.defn
  class Checksum:
      @workflow.run
      async def run(self, text: str) -> int:
          return await workflow.execute_activity(checksum, text, start_to_close_timeout=TIMEOUT)
fix-safety: |
  No fix: quick, pure work can be called directly, and anything else belongs in an activity.
