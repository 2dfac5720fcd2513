# These are the roles of names outside the SDKs. catalog/roles.py says what each role means.
roles:
  logging:
    - builtins.print
    - "{logging,structlog,loguru,logfire,sentry_sdk,prometheus_client,statsd,opentelemetry}.**"
    - "{logging,structlog}.{getLogger,get_logger,Logger,LoggerAdapter,BoundLogger}().**"
    - "{warnings.warn,pprint.pprint,rich.print,traceback.print_*,sys.{stdout,stderr}.{write,flush}}"
    - prometheus_client.{Counter,Gauge,Histogram,Summary}(){,.labels()}.*
    - statsd.StatsClient().*
    - opentelemetry.metrics.get_meter().create_*().*
    - opentelemetry.trace.{get_current_span(),get_tracer(),get_tracer().start_span(),
        get_tracer().start_as_current_span()}.*
    - temporalio.{workflow,activity}.logger.**
    - temporalio.workflow.metric_meter().create_*().{add,record,set}
  keeps-callbacks:
    - builtins.{isinstance,issubclass,callable,hasattr,type,str,repr,id,hash,setattr,vars,dir}
    - "{inspect,typing,typing_extensions,dataclasses,atexit,signal,unittest.mock}.**"
    - "{temporalio.contrib,temporalio.worker,temporalio.client,langgraph,pydantic_ai}.**"
    - "{langgraph.graph.StateGraph,pydantic_ai.Agent,temporalio.client.Client}().**"
    - temporalio.workflow.get_external_workflow_handle_for
    - mistralai.workflows.{Depends,get_workflow_definition,get_workflow_registration_ref}
  schedules:
    - asyncio.{create_task,ensure_future}
    - asyncio.TaskGroup().create_task
    - asyncio.{get_event_loop,get_running_loop}().{create_task,call_soon,call_later}
    - asyncio.{create_task,ensure_future,Task,Task[],Future,Future[]}().{cancel,set_result,set_exception}
    - asyncio.Queue().{put,put_nowait}
  stateful:
    - itertools.{count,cycle}()
    - "{random.Random,threading.local}()"
    - numpy.random.{default_rng,RandomState,Generator}()
    - "{asyncio,queue}.{Queue,LifoQueue,PriorityQueue}()"
  other-thread:
    - threading.{Thread,Timer}
    - "{_thread.start_new_thread,multiprocessing{,.get_context(),.dummy}.Process}"
    - multiprocessing{.Pool,.pool.ThreadPool}().*
    - concurrent.futures.{Executor,*PoolExecutor}().{submit,map}
    - asyncio.{to_thread,get_event_loop().run_in_executor}
    - "{anyio.to_{thread,process}.run_sync,trio.to_thread.run_sync,starlette.concurrency.run_in_threadpool}"
  runs method __len__: [builtins.len]
  runs method __bool__/__len__: [builtins.bool]
  runs method __format__/__str__/__repr__: ["builtins.{str,format}"]
  runs method __repr__: ["builtins.{repr,ascii}"]
  runs method __hash__: [builtins.hash]
  runs method __int__/__index__: [builtins.int]
  runs method __float__: [builtins.float]
  runs method __abs__: [builtins.abs]
  runs method __round__: [builtins.round]
  runs method __bytes__: [builtins.bytes]
  runs method __reversed__: [builtins.reversed]
  runs method __copy__: [copy.copy]
  runs method __deepcopy__: [copy.deepcopy]
  runs method __enter__: ["contextlib.{,Async}ExitStack().enter_context"]
  runs method __exit__: ["contextlib.{,Async}ExitStack().{enter_context,push}"]
  runs method __aenter__: [contextlib.AsyncExitStack().enter_async_context]
  runs method __aexit__: ["contextlib.AsyncExitStack().{enter_async_context,push_async_exit}"]
  runs method __iter__:
    - "{builtins.{any,all,sum,dict},math.{fsum,prod},statistics.*,functools.reduce,heapq.{nsmallest,nlargest,merge}}"
    - itertools.{cycle,tee,accumulate,groupby,product,permutations,combinations,pairwise,batched,zip_longest}
  runs method __fspath__: [os.fspath]
  runs method close: [contextlib.closing]
  runs method aclose: [contextlib.aclosing]
  runs method default: ["json.{dump,dumps}"]
  runs method of elements __lt__/__gt__:
    - "{builtins.{sorted,min,max},heapq.{heap*,nsmallest,nlargest,merge},bisect.{bisect*,insort*}}"
  runs method of elements __radd__/__add__: [builtins.sum]
  runs own visit_/leave_: ["ast.{NodeVisitor,NodeTransformer}().{visit,generic_visit}"]
  runs own handle_: ["html.parser.HTMLParser().{feed,close}"]
  runs own default: ["json.JSONEncoder().{encode,iterencode}"]
  runs own get_value/get_field/format_field/convert_field: ["string.Formatter().{format,vformat}"]
  runs own __getitem__: ["{collections.abc,typing}.{,Mutable}Mapping().{get,items,values,pop,setdefault}"]
  runs own __iter__: ["{collections.abc,typing}.{,Mutable}Mapping().{keys,items,values}"]
  runs own __setitem__: ["{{collections.abc,typing}.MutableMapping,collections.UserDict}().{update,setdefault}"]
  hands-on:
    - asyncio.{get_event_loop,get_running_loop}().{call_soon,call_later,call_at}
    - contextlib.{,Async}ExitStack().{callback,push_async_callback}
  picks:
    - "{random,random.Random(),secrets,temporalio.workflow.random(),mistralai.workflows.workflow.random()}.choice"
  rearranges:
    - "{random,random.Random(),temporalio.workflow.random(),mistralai.workflows.workflow.random()}.{choices,sample}"
    - itertools.{cycle,tee,chain.from_iterable,compress,dropwhile,takewhile,filterfalse}
    - "{heapq.{nsmallest,nlargest,merge},collections.ChainMap}"
  orders-inner: ["{itertools.chain.from_iterable,graphlib.TopologicalSorter,builtins.{str,repr}}"]
  queues:
    - "{asyncio,queue}.{Queue,LifoQueue,PriorityQueue}{,[]}().{put,put_nowait}"
    - asyncio.Future{,[]}().set_result
  dequeues:
    - "{asyncio,queue}.{Queue,LifoQueue,PriorityQueue}{,[]}().{get,get_nowait}"
    - asyncio.Future{,[]}().result
  future: ["asyncio.Future{,[]}()"]
  waits-for: [asyncio.wait_for]
  awaits-its-arguments:
    - asyncio.{gather,wait,wait_for,shield,as_completed,create_task,ensure_future}
    - asyncio.{TaskGroup,get_event_loop,get_running_loop}().create_task
    - "{temporalio,determinism_runtime}.workflow.{wait,as_completed}"
  needs-loop: [asyncio.get_running_loop]
  dispatcher: ["functools.singledispatch{,method}"]
  property:
    - builtins.property
    - "{functools.cached_property,abc.abstractproperty}"
    - pydantic.computed_field{,()}
  static: [builtins.staticmethod]
  class-method: [builtins.classmethod]
  cached:
    - functools.{cache,lru_cache,lru_cache()}
    - "{cachetools.cached,cachetools.func.*_cache,async_lru.alru_cache,aiocache.cached}{,()}"
  context-manager:
    - contextlib.{contextmanager,asynccontextmanager}
  validator:
    - pydantic{{,.functional_validators}.{field,model}_validator,{,.v1}.{,root_}validator}{,()}
  record:
    - "{dataclasses,pydantic.dataclasses}.dataclass{,()}"
    - "{attr,attrs}.{s,attrs,define,frozen,mutable,dataclass}{,()}"
    - pydantic{{,.v1,.main}.BaseModel,{,.root_model}.RootModel,{,.v1}.BaseSettings}
    - "{pydantic_settings.BaseSettings,sqlmodel.SQLModel,msgspec.Struct,typing.NamedTuple}"
  parses:
    - pydantic.{{,v1.,main.}BaseModel,RootModel}.{parse_obj,parse_raw,construct}
    - pydantic.{{,main.}BaseModel,{,root_model.}RootModel}.model_{validate{,_json,_strings},construct}
  type-adapter: ["pydantic{,.type_adapter}.TypeAdapter"]
  checks-value:
    - pydantic{,.types}.{{Future,Past}{Date,Datetime},{File,Directory,New,Socket}Path}
  seeds: [faker.Faker().seed_instance, random.Random().seed]
  reads-lines: ["numpy.{loadtxt,genfromtxt}"]
  table: ["{pandas.{DataFrame,Series}(){,.loc,.iloc},polars.DataFrame()}"]
  chooses-imports: ["sys.{version_info,version,hexversion,implementation}"]
  logs-in-thread: ["structlog.get_logger().a{debug,info,warning,error,critical,fatal,exception,log}"]
  utc:
    - "{datetime.{UTC,timezone.utc},pytz.{UTC,utc},dateutil.tz.UTC}"
  zone:
    - "{datetime.{UTC,timezone.utc},pytz.{UTC,utc},dateutil.tz.UTC}"
    - "{datetime.{timezone,tzinfo},zoneinfo.ZoneInfo,pytz.timezone,dateutil.tz.{tzutc,tzoffset}}()"
  enumeration:
    - enum.{Enum,StrEnum,IntEnum,Flag,IntFlag}
  stable-hash:
    - builtins.{int,bool,float}()
    - "{uuid.UUID,uuid.uuid{1,3,4,5},enum.IntEnum,decimal.Decimal,datetime.timedelta}()"
  plain-base:
    - "{builtins.object,abc.ABC}"
    - typing{,_extensions}.{Generic,Protocol}
  starts-task:
    - asyncio.{create_task,ensure_future}
    - asyncio.TaskGroup().create_task
    - asyncio.{get_event_loop,get_running_loop}().{create_task,call_soon}
  local-when-naive: ["datetime.datetime().{timestamp,astimezone}"]
  in-memory-file: ["{io.{StringIO,BytesIO},zipfile.ZipFile}()"]
  unordered-completion: ["asyncio{,.tasks}.as_completed"]
  lists-elements: ["{builtins.{list,tuple,str},itertools.chain}"]
  keeps-no-time: [builtins, datetime, json, copy, dataclasses, typing, decimal, collections, hashlib, base64, uuid,
    asyncio]
