"""Activities may read the clock and do I/O: their results are recorded."""

import os
from datetime import UTC, datetime

import httpx
from mistralai.workflows import activity


@activity()
async def charge_card(payment_id: str, cents: int) -> None:
    async with httpx.AsyncClient(base_url=os.environ["PAYMENTS_URL"]) as client:
        await client.put(f"/charges/{payment_id}", json={"cents": cents})


@activity()
async def reserve_stock(item: str) -> None:
    print(f"reserved a {item}")


@activity()
async def ship_parcel(customer: str) -> None:
    print(f"shipped to {customer} at {datetime.now(UTC):%H:%M}")
