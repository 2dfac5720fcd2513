# What else runs as workflow code: classes that a worker installs, and the functions that frameworks call back.
same:
  pydantic_ai.agent.Agent: pydantic_ai.Agent
  pydantic_ai.Agent[]: pydantic_ai.Agent
  pydantic_ai.tools.Tool: pydantic_ai.Tool
  pydantic_ai.toolsets{,.function}.FunctionToolset: pydantic_ai.FunctionToolset
  pydantic_ai.durable_exec.temporal.TemporalAgent(): pydantic_ai.Agent()
  langgraph.graph.state.StateGraph: langgraph.graph.StateGraph
  langgraph.graph.StateGraph().{compile,add_node,add_edge,add_conditional_edges}(): langgraph.graph.StateGraph()
  temporalio.contrib.langgraph.graph(): langgraph.graph.StateGraph()
  jinja2.{environment.Environment,sandbox.SandboxedEnvironment,nativetypes.NativeEnvironment}: jinja2.Environment
  jinja2.Environment().{from_string,get_template,select_template}(): jinja2.Template()

roles:
  runs as a workflow interceptor:
    - temporalio.worker.Workflow{In,Out}boundInterceptor
    - temporalio.contrib.opentelemetry.TracingWorkflowInboundInterceptor
  runs as a payload converter:
    - temporalio.converter.{,Encoding,Composite,Default,JSONPlain}PayloadConverter
    - temporalio.contrib.pydantic.Pydantic{,JSONPlain}PayloadConverter
    - temporalio.converter.{JSONTypeConverter,AdvancedJSONEncoder,FailureConverter,DefaultFailureConverter}
  forwards:
    - temporalio.worker.Workflow{In,Out}boundInterceptor(){,.next}.*
    - temporalio.contrib.opentelemetry.TracingWorkflowInboundInterceptor(){,.next}.*

  holds-callbacks:
    - pydantic_ai.{Agent,Tool,FunctionToolset,durable_exec.temporal.TemporalAgent}
    - pydantic_ai.capabilities.{PrepareTools,ProcessHistory}
    - langgraph.graph.StateGraph{,().compile,().add_node,().add_edge,().add_conditional_edges}
    - jinja2.Template
    - jinja2.Environment{,().from_string,().get_template,().select_template}
  runs-callbacks:
    - pydantic_ai.Agent().{run,run_stream,run_stream_events,iter}
    - langgraph.graph.StateGraph().{invoke,ainvoke,stream,astream}
    - jinja2.Template().{render,render_async,generate}
  # An agent's tools are no callbacks: they run as activities.
  calls back any:
    - pydantic_ai.Agent().{instructions,system_prompt,output_validator}{,()}
    - pydantic_ai.capabilities.{PrepareTools,ProcessHistory}
    - langgraph.graph.StateGraph().{add_conditional_edges,set_conditional_entry_point}
    - jinja2.Environment().{globals,filters,tests}{,.update}
    - jinja2.Template().globals{,.update}
  calls back if told: [langgraph.graph.StateGraph().add_node]
  calls back prepare:
    - pydantic_ai.{Tool,Agent().tool,Agent().tool_plain,FunctionToolset().tool}
  calls back instructions: ["pydantic_ai.Agent{,().run,().run_stream,().iter}"]
  calls back output_type: [pydantic_ai.Agent]
  calls back prepare_tools: [pydantic_ai.Agent]
  calls back history_processors: [pydantic_ai.Agent]
  calls back capabilities: [pydantic_ai.Agent]
  hooks:
    - agents{,.lifecycle}.{RunHooks,AgentHooks}{,[]}
    - pydantic_ai.capabilities.AbstractCapability{,[]}
  holds-tools:
    - google.adk{,.agents}.Agent
    - google.adk.agents.LlmAgent
  registers-by-name: [temporalio.contrib.langgraph.LangGraphPlugin]
  looks up in LangGraphPlugin: [temporalio.contrib.langgraph.graph]
