"""Activities may read the clock and do I/O, because a replay uses their recorded results."""

from datetime import datetime, timezone

from temporalio import activity


@activity.defn
async def charge(payment_id: str) -> None:
    print(f"charged payment {payment_id}")


@activity.defn
async def ship(customer: str) -> None:
    print(f"shipped to {customer} at {datetime.now(timezone.utc):%H:%M}")
