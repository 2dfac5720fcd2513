# What the standard library tells about the host, the process and its user.
ban:
  DET204:
    - {name: "os.{environ,environb,name}", when: read}
    - {name: "sys.{argv,orig_argv,stdin,executable,platform}", when: read}
    - {name: "sys.{version,version_info,hexversion,implementation}", when: read}
    - os.{getenv,getenvb,putenv,unsetenv,reload_environ,get_exec_path}
    - os.{getcwd,getcwdb,chdir,fchdir,chroot,umask}
    - os.{getpid,getppid,getpgid,getpgrp,getsid,getuid,geteuid,getgid,getegid,getgroups,getlogin,getpriority}
    - os.{uname,cpu_count,process_cpu_count,sched_getaffinity,getloadavg,sysconf,confstr,get_terminal_size,isatty,
        ttyname,ctermid,getgrouplist,getresuid,getresgid,sched_getparam,sched_getscheduler}
    - os.{setuid,seteuid,setreuid,setresuid,setgid,setegid,setregid,setresgid,setgroups,initgroups,setsid,setpgid,
        setpgrp,nice,setpriority,sched_setaffinity,sched_setparam,sched_setscheduler}
    - os.path.{abspath,expanduser,expandvars}
    - {name: os.path.relpath, unless-argument: [1, start]}
    - pathlib.Path{,()}.{cwd,home,absolute,expanduser}
    - contextlib.chdir
    - tempfile.{gettempdir,gettempdirb}
    - shutil.get_terminal_size
    - socket.{gethostname,getfqdn,if_nameindex,if_indextoname,if_nametoindex,sethostname,getservbyname,
        getservbyport,getprotobyname,has_dualstack_ipv6,getdefaulttimeout,setdefaulttimeout}
    - uuid.getnode
    - platform.{node,uname,platform,system,release,version,machine,processor,architecture,libc_ver,mac_ver,win32_ver,
        freedesktop_os_release,python_version,python_version_tuple,python_build,python_compiler,python_implementation,
        python_branch,python_revision,win32_edition,win32_is_iot}
    - multiprocessing.{cpu_count,current_process,parent_process,active_children}
    - threading.{get_ident,get_native_id,active_count,enumerate,current_thread,main_thread}
    - builtins.{input,breakpoint}
    - curses.{initscr,wrapper,setupterm}
    - time.{get_clock_info,pthread_getcpuclockid}
    - signal.{getsignal,getitimer,sigpending}
    - getpass.{getuser,getpass}
    - pwd.{getpwuid,getpwnam,getpwall}
    - grp.{getgrgid,getgrnam,getgrall}
    - resource.{getrusage,getrlimit,setrlimit}
    - tracemalloc.get_traced_memory
    - locale.{getlocale,getdefaultlocale,getencoding,getpreferredencoding,setlocale,localeconv,nl_langinfo,
        format_string,currency,atof,atoi,str,localize,delocalize,strcoll,strxfrm}
    - gettext.{,d}{,n}{,p}gettext
    - urllib.request.getproxies
    - importlib.metadata.{version,metadata,distribution,distributions,entry_points}
    - {name: "argparse.ArgumentParser().parse_{,known_}{,intermixed_}args", unless-argument: [0, args]}
    - {name: optparse.OptionParser().parse_args, unless-argument: [0, args]}
