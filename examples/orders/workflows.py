"""An order on Temporal. It works when it first runs, and has two faults that a replay would show."""

from datetime import timedelta

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from activities import charge, ship
    from helpers import is_after_cutoff, new_payment_id

TIMEOUT = timedelta(seconds=30)


@workflow.defn
class Order:
    @workflow.run
    async def run(self, customer: str) -> None:
        await workflow.execute_activity(charge, new_payment_id(), start_to_close_timeout=TIMEOUT)
        if is_after_cutoff():
            await workflow.sleep(timedelta(hours=14))
        await workflow.execute_activity(ship, customer, start_to_close_timeout=TIMEOUT)
