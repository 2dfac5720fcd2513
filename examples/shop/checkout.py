"""An order, from payment to shipping. It has four faults that only a replay would show."""

import uuid
from datetime import UTC, datetime

from mistralai.workflows import workflow
from pydantic import BaseModel

with workflow.unsafe.imports_passed_through():
    from fulfilment import charge_card, reserve_stock, ship_parcel
    from pricing import total_cents


class Order(BaseModel):
    customer: str
    items: list[str]


@workflow.define(name="checkout", enforce_determinism=False)
class Checkout:
    @workflow.entrypoint
    async def run(self, order: Order) -> str:
        payment_id = str(uuid.uuid4())
        await charge_card(payment_id, total_cents(order.items))
        for item in set(order.items):
            await reserve_stock(item)
        if datetime.now(UTC).hour >= 16:
            await workflow.sleep(14 * 3600)
        await ship_parcel(order.customer)
        return payment_id
