# What the check lets pass: each reason, with its names. `*` matches any text. A name that needs no reason fails too.
not-found:
  It has no wheel for Linux, and a source distribution cannot be unpacked without running it:
    - "{MySQLdb,cuid,cx_Oracle,etcd3,mariadb}"
  Its wheel is too large for the few names that it has: [torch]
  Only earlier releases have it, and projects still use those:
    - mistralai.{Mistral,sdk,async_client,client.MistralClient}
    - mistralai_workflows
    - mcp.client.{websocket,streamable_http.streamablehttp_client}
  Another distribution with the same package name has it, ulid-py: ["ulid.{new,from_timestamp,monotonic}"]
  It is set at run time: [celery.Signature, "django.db.models.Model.{objects,_default_manager}"]
  Something that `same` leads here has it:
    - redis{,.asyncio}.Valkey
    - sqlalchemy.{orm.Session,ext.asyncio.AsyncSession}().exec
    - django.db.models.QuerySet().get_queryset
    - langgraph.graph.StateGraph().{invoke,ainvoke,stream,astream}
  It stands for the right side of an operator: ["tenacity.stop_{after,before}_delay().__r{or,and}__"]

other-arguments: {}

restricted-without-a-ban:
  The sandbox only warns, and DET301 or DET302 reports the uses that matter: ["asyncio.{TaskGroup,wait,as_completed}"]
  The SDK lists a name that does not exist: ["pathlib.Path.{link_to,read_link}", zoneinfo.ZoneInfo.reset_tzpath]
  It computes from its arguments alone:
    - os.{W*,fsdecode,fsencode,fspath,major,minor,makedev,strerror,waitstatus_to_exitcode}
    - os.path.{basename,common*,dirname,isabs,join,norm*,samestat,split*}
    - "{getopt.*,glob.{escape,translate},locale.normalize,platform.system_alias,shutil.{ignore_patterns,get_*_formats}}"
    - "{smtplib.quote*,imaplib.{Int2AP,ParseFlags,Time2Internaldate},tempfile.gettempprefix*}"
    - socket.{CMSG_*,hton?,ntoh?,inet_*}
    - signal.{strsignal,valid_signals}
    - urllib.request.{pathname2url,url2pathname}
  It is a record, a base class or a description, and the call that acts on it has the ban:
    - "{concurrent.futures.{Executor,Future},subprocess.CompletedProcess,http.{client.HTTPResponse,server.*Handler}}"
    - os.{DirEntry,*_result,sched_param,terminal_size}
    - "{platform.{uname_result,AndroidVer,IOSVersionInfo},signal.{Handlers,Sigmasks,Signals,struct_siginfo}}"
    - "{selectors.*,socket.{AddressFamily,Socket*},socketserver.{Base*,*Handler,*MixIn}}"
    - urllib.request.{*Handler,HTTP*,Request,OpenerDirector,build_opener}
    - "{gettext.*Translations,shelve.{Shelf,BsdDbShelf},multiprocessing.get_context}"
  It works on something that is open already, and opening that has the ban:
    - "{marshal.{dump,load},shutil.copyfileobj,zoneinfo.ZoneInfo.from_file,socket.{close,dup},curses.*}"
    - fileinput.{close,file*,hook_*,is*,lineno,nextfile}
    - os.{device_encoding,?et_blocking,?et_inheritable,posix_fadvise,splice,tc?etpgrp,login_tty}
  It is a lock or a thread's own storage, which starts nothing:
    - "{threading,multiprocessing}.{Barrier,BoundedSemaphore,Condition,Event,Lock,RLock,Semaphore}"
    - threading.local
  It is a setting, a hook or a cache of the process, and gives the workflow no value:
    - "{filecmp,zoneinfo.ZoneInfo}.clear_cache"
    - "{gettext.{bindtextdomain,textdomain},shutil.*register_*,webbrowser.{get,register},os.register_at_fork}"
    - multiprocessing.{allow_*,freeze_support,get_*_method*,get_logger,log_to_stderr,set_*}
    - threading.{ExceptHookArgs,excepthook,?etprofile*,?ettrace*,stack_size}
    - "{urllib.request.{install_opener,urlcleanup},signal.default_int_handler,readline.*,random.main}"
  Only some systems or Pythons have it, and it is too rare to keep track of which:
    - os.{eventfd*,timerfd_*,pidfd_open,setns,unshare,grantpt,posix_openpt,ptsname,unlockpt,path.isdevdrive}
    - os.sched_{get_priority_*,rr_get_interval,yield}
    - "{platform.{android,ios,java}_ver,signal.pidfd_send_signal,socketserver.ForkingUnix*,urllib.request.*URLopener}"

restricted-without-the-role:
  sandbox.yaml says why: [secrets.SystemRandom, time.clock_gettime*]
