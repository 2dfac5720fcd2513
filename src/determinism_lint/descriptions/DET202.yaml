name: network-call
summary: Workflow code opens or uses a network client.
why: |
  The call is sent again on every replay, and its answer may differ. So a payment or a message is repeated, or the run
  takes another path and is stuck. In an activity, the call is retried by policy and its result is recorded.

  This covers sockets, HTTP, gRPC, e-mail, message brokers, MCP, cloud and LLM clients, and Temporal's own client. A
  client that is built at import is reported where the workflow uses it.
quiet: |
  - The exception, data and settings classes of those libraries, such as `httpx.HTTPError` and `aiohttp.ClientTimeout`.
  - A client class in an annotation or in `isinstance`.
  - Agent frameworks whose calls a Mistral or Temporal plugin turns into activities.
example: |
  from urllib.request import urlopen

  from temporalio import workflow


  @workflow.defn
  class HealthCheck:
      @workflow.run
      async def run(self, url: str) -> bool:
          with urlopen(url) as response:
              return response.status == 200
replacement: |
  from datetime import timedelta
  from urllib.request import urlopen

  from temporalio import activity, workflow

  TIMEOUT = timedelta(seconds=30)


  @activity.defn
  async def is_healthy(url: str) -> bool:
      with urlopen(url) as response:
          return response.status == 200


  @workflow.defn
  class HealthCheck:
      @workflow.run
      async def run(self, url: str) -> bool:
          return await workflow.execute_activity(is_healthy, url, start_to_close_timeout=TIMEOUT)
fix-safety: |
  An unsafe fix moves a call such as `requests.get(url).json()`, or the call of a helper, into a new activity. A run
  that is still open has no such activity in its history, so keep the old code for it behind `workflow.patched(...)`. If
  the linter cannot work out how to move the code, there is no fix, and the report says why.
