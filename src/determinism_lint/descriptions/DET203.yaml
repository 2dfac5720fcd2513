name: database-access
summary: Workflow code connects to or queries a database.
why: |
  Rows change between a run and its replay, so a query gives another answer, and a write is applied again on every
  replay. In an activity, the result is recorded.

  This covers sqlite3 and other SQL drivers, SQLAlchemy, Django's ORM, Redis, MongoDB, search engines and vector stores.
  A connection that is made at import is reported where the workflow uses it.
quiet: |
  - `sqlite3.connect(":memory:")` inside the run, and its queries.
  - Building a query without running it, such as SQLAlchemy's `select(...)` or Django's `filter(...)`.
  - Creating a model instance in memory, and the drivers' exception classes.
example: |
  import sqlite3
  from contextlib import closing

  from temporalio import workflow


  @workflow.defn
  class CountOrders:
      @workflow.run
      async def run(self) -> int:
          with closing(sqlite3.connect("shop.db")) as database:
              return database.execute("SELECT count(*) FROM orders").fetchone()[0]
replacement: |
  import sqlite3
  from contextlib import closing
  from datetime import timedelta

  from temporalio import activity, workflow


  @activity.defn
  async def count_orders() -> int:
      with closing(sqlite3.connect("shop.db")) as database:
          return database.execute("SELECT count(*) FROM orders").fetchone()[0]


  @workflow.defn
  class CountOrders:
      @workflow.run
      async def run(self) -> int:
          return await workflow.execute_activity(count_orders, start_to_close_timeout=timedelta(seconds=30))
fix-safety: |
  An unsafe fix moves the call of a helper that takes and returns plain data into a new activity. A run that is still
  open has no such activity in its history, so keep the old code for it behind `workflow.patched(...)`. If the linter
  cannot work out how to move the code, there is no fix, and the report says why.
