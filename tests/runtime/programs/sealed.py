"""A worker with a codec and an interceptor. sealed.json is a dev server's history of `Order`, made with both."""

from datetime import timedelta

from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec
from temporalio.worker import Interceptor, WorkflowInboundInterceptor

LIMIT = timedelta(seconds=30)


class Reversing(PayloadCodec):
    async def encode(self, payloads):
        return [Payload(metadata={"encoding": b"reversed"}, data=each.SerializeToString()[::-1]) for each in payloads]

    async def decode(self, payloads):
        return [Payload.FromString(each.data[::-1]) for each in payloads]


class Audit(Interceptor):
    class Inbound(WorkflowInboundInterceptor):
        async def execute_workflow(self, input):
            await workflow.execute_activity("audit", start_to_close_timeout=LIMIT)
            return await super().execute_workflow(input)

    def workflow_interceptor_class(self, input):
        return self.Inbound


@workflow.defn
class Order:
    @workflow.run
    async def run(self, dish: str) -> str:
        if workflow.patched("check-stock"):
            await workflow.execute_local_activity("stock", dish, start_to_close_timeout=LIMIT)
        await workflow.sleep(0.5)
        await workflow.execute_activity("cook", dish, start_to_close_timeout=LIMIT)
        return "served"
