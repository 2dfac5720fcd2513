name: local-timezone
summary: Workflow code depends on the host's time zone.
why: |
  Converting to or from a naive time uses the zone of the machine. A worker with another zone, or the same one after its
  settings change, replays with other hours and dates.

  This covers `astimezone()` and `fromtimestamp(x)` without a zone, `.timestamp()` and `.astimezone(zone)` of a value
  that is evidently naive, `time.mktime`, `time.localtime(x)` and `time.tzname`.
quiet: |
  - Aware values, and values whose awareness is not evident.
  - `fromtimestamp(x, zone)`, `time.gmtime(x)` and `calendar.timegm`.
example: |
  from datetime import datetime

  from mistralai.workflows import activity, workflow


  @activity()
  async def book(day: str) -> None:
      print("booking", day)


  @workflow.define(name="booking")
  class Booking:
      @workflow.entrypoint
      async def run(self, paid_at: float) -> None:
          paid = datetime.fromtimestamp(paid_at)
          await book(paid.isoformat())
replacement: |
  from datetime import UTC, datetime

  from mistralai.workflows import activity, workflow


  @activity()
  async def book(day: str) -> None:
      print("booking", day)


  @workflow.define(name="booking")
  class Booking:
      @workflow.entrypoint
      async def run(self, paid_at: float) -> None:
          paid = datetime.fromtimestamp(paid_at, UTC)
          await book(paid.isoformat())
fix-safety: |
  No fix: only the author knows which zone is meant.
