"""Orders placed before noon are delivered the same day. Workflow time decides, so a replay agrees."""

from determinism_runtime import activity, workflow


@activity()
async def take_payment(dish: str) -> None:
    print(f"charged for {dish}")


@activity()
async def deliver_today(dish: str) -> None:
    print(f"{dish} goes out today")


@activity()
async def deliver_tomorrow(dish: str) -> None:
    print(f"{dish} goes out tomorrow")


@workflow.define(name="lunch")
class Lunch:
    @workflow.entrypoint
    async def run(self, dish: str) -> str:
        await take_payment(dish)
        if workflow.now().hour < 12:
            await deliver_today(dish)
        else:
            await deliver_tomorrow(dish)
        await workflow.sleep(600)
        return "delivered"
