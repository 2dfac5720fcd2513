name: local-timezone
summary: Workflow code depends on the host's time zone.
why: |
  Converting to or from a naive time uses the zone of the machine. A worker with another zone, or the same one after its
  settings change, replays with other hours and dates.

  This covers `astimezone()` and `fromtimestamp(x)` without a zone, `.timestamp()` and `.astimezone(zone)` of a value
  that the code shows to be naive, `time.mktime`, `time.localtime(x)` and `time.tzname`.
quiet: |
  - Values that have a zone, and values of which the linter cannot tell whether they have one.
  - `fromtimestamp(x, zone)`, `time.gmtime(x)` and `calendar.timegm`.
example: |
  from datetime import datetime, timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def book(day: str) -> None:
      print("booking", day)


  @workflow.defn
  class Booking:
      @workflow.run
      async def run(self, paid_at: float) -> None:
          paid = datetime.fromtimestamp(paid_at)
          await workflow.execute_activity(book, paid.isoformat(), start_to_close_timeout=TIMEOUT)
replacement: |
  from datetime import UTC, datetime, timedelta

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def book(day: str) -> None:
      print("booking", day)


  @workflow.defn
  class Booking:
      @workflow.run
      async def run(self, paid_at: float) -> None:
          paid = datetime.fromtimestamp(paid_at, UTC)
          await workflow.execute_activity(book, paid.isoformat(), start_to_close_timeout=TIMEOUT)
fix-safety: |
  No fix: only the author knows which zone is meant.
