# The standard library's processes, threads and event loops. Locks, events and queues start nothing, so have no row.
ban:
  DET205:
    - subprocess.{run,call,check_call,check_output,getoutput,getstatusoutput,Popen}
    - os.{system,popen,fork,forkpty,startfile,posix_spawn,posix_spawnp,kill,killpg,wait,wait3,wait4,waitid,waitpid,
        abort,_exit}
    - os.{exec,spawn}{l,le,lp,lpe,v,ve,vp,vpe}
    - pty.{spawn,fork}
    - signal.{signal,alarm,setitimer,raise_signal,pthread_kill,pthread_sigmask,set_wakeup_fd,siginterrupt}
    - webbrowser.{open,open_new,open_new_tab}
    - multiprocessing.{Process,Pool,Manager,Pipe,Queue,SimpleQueue,JoinableQueue}
    - multiprocessing.get_context().{Process,Pool,Manager,Pipe,Queue,SimpleQueue,JoinableQueue}
    - multiprocessing.{Value,Array,RawValue,RawArray}
    - multiprocessing.Process().start
    - multiprocessing.Pool().{apply,apply_async,map,map_async,imap,imap_unordered,starmap,starmap_async}
    - multiprocessing.shared_memory.{SharedMemory,ShareableList}
    - concurrent.futures.ProcessPoolExecutor{,().submit,().map}
    - asyncio.create_subprocess_{exec,shell}
    - asyncio.get_event_loop().{subprocess_exec,subprocess_shell,add_signal_handler}
  DET206:
    - threading.{Thread,Timer}{,().start}
    - _thread.start_new_thread
    - concurrent.futures.{ThreadPoolExecutor,InterpreterPoolExecutor}{,().submit,().map}
    - concurrent.futures.Executor().{submit,map}
    - concurrent.futures.{wait,as_completed}
    - concurrent.interpreters.create
    - multiprocessing.pool.ThreadPool{,().{apply,apply_async,map,map_async,imap,imap_unordered,starmap,starmap_async}}
    - multiprocessing.dummy.Process
    - asyncio.{to_thread,run,Runner,new_event_loop,set_event_loop,run_coroutine_threadsafe,SelectorEventLoop}
    - asyncio.Runner().run
    - asyncio.get_event_loop().{run_in_executor,run_until_complete,run_forever,set_default_executor}
    - asyncio.get_event_loop_policy().{new_event_loop,set_event_loop}

same:
  asyncio.{get_running_loop,new_event_loop,AbstractEventLoop,BaseEventLoop}(): asyncio.get_event_loop()
  asyncio.events.AbstractEventLoop: asyncio.AbstractEventLoop
  asyncio.events.get_event_loop: asyncio.get_event_loop
  asyncio.get_event_loop().create_future(): asyncio.Future()
  asyncio.events.get_running_loop: asyncio.get_running_loop
  asyncio.runners.run: asyncio.run
  asyncio.threads.to_thread: asyncio.to_thread
  asyncio.subprocess.create_subprocess_exec: asyncio.create_subprocess_exec
  asyncio.subprocess.create_subprocess_shell: asyncio.create_subprocess_shell
  concurrent.futures.thread.ThreadPoolExecutor: concurrent.futures.ThreadPoolExecutor
  concurrent.futures.process.ProcessPoolExecutor: concurrent.futures.ProcessPoolExecutor
  multiprocessing.pool.Pool: multiprocessing.Pool
  multiprocessing.dummy.Pool: multiprocessing.pool.ThreadPool
