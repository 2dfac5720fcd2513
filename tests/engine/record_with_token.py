"""Records `flow.Flow` on a Temporal server, with the codec and the interceptor that carry Mistral's execution token.

record_with_token.py SERVER TOKEN CUSTOMER HISTORY
"""

import asyncio
import dataclasses
import json
import os
import sys
from pathlib import Path

from determinism_replay.sdk.offline import MISTRAL_OFFLINE

os.environ.update(MISTRAL_OFFLINE)


async def main(server, token, customer, history):
    from flow import Flow
    from mistralai.workflows.core.activity import get_all_temporal_activities
    from mistralai.workflows.core.temporal.context_handler_interceptor import ContextHandlerInterceptor
    from mistralai.workflows.core.temporal.payload_codec import MistralWorkflowsPayloadCodec
    from mistralai.workflows.models import PayloadWithContext, WorkflowContext
    from temporalio.client import Client
    from temporalio.worker import Worker

    from determinism_replay.sdk.settings import worker_settings

    settings, queue = worker_settings([ContextHandlerInterceptor]), os.environ["DEPLOYMENT_NAME"]
    codec = MistralWorkflowsPayloadCodec(None, None)
    converter = dataclasses.replace(settings.pop("data_converter"), payload_codec=codec)
    client = await Client.connect(server, data_converter=converter)
    context = WorkflowContext(namespace="default", execution_id=queue, execution_token=token)
    argument = PayloadWithContext(context=context, payload=json.dumps({"customer": customer}))
    async with Worker(client, task_queue=queue, workflows=[Flow], activities=get_all_temporal_activities(), **settings):
        handle = await client.start_workflow("flow", argument, id=queue, task_queue=queue)
        await handle.result()
        Path(history).write_text((await handle.fetch_history()).to_json())


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
