# Libraries that start processes, threads or event loops of their own.
ban:
  DET104:
    - gevent.sleep
    - eventlet.sleep
  DET205:
    - anyio.{run_process,open_process,to_process.run_sync}
    - trio.{run_process,lowlevel.open_process}
    - psutil.Popen
    - pexpect.{spawn,run}
    - invoke.run
    - git.Repo{,.init,.clone_from,().git.*}
    - joblib.Parallel
    - ray.{init,get,put,wait}
  DET206:
    - anyio.{run,to_thread.run_sync,from_thread.{run,run_sync,start_blocking_portal}}
    - trio.{run,to_thread.run_sync,from_thread.{run,run_sync}}
    - asgiref.sync.{sync_to_async,async_to_sync}
    - "{starlette,fastapi}.concurrency.{run_in_threadpool,iterate_in_threadpool}"
    - asyncer.{asyncify,syncify,runnify}
    - uvloop.{run,new_event_loop}
    - nest_asyncio.apply
    - gevent.spawn
    - eventlet.spawn
    - structlog.get_logger().a{debug,info,warning,error,critical,fatal,exception,log}

same:
  structlog.{getLogger,wrap_logger,stdlib.get_logger,stdlib.BoundLogger,typing.FilteringBoundLogger}():
    structlog.get_logger()
  structlog.get_logger().{bind,new,unbind}(): structlog.get_logger()
