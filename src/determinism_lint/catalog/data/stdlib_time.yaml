# The standard library's clocks, sleeps and uses of the host's time zone.
ban:
  DET101:
    - time.{time,monotonic,perf_counter,process_time,thread_time,clock_gettime}{,_ns}
    - {name: "time.{gmtime,localtime,ctime,asctime}", unless-argument: [0]}
    - {name: time.strftime, unless-argument: [1]}
    - datetime.datetime.{now,utcnow,today}
    - datetime.date.today
    - os.times
    - timeit.{default_timer,timeit,repeat}
    - timeit.Timer().{timeit,repeat,autorange}
    - {name: email.utils.formatdate, unless-argument: [0, timeval]}
    - {name: email.utils.localtime, unless-argument: [0, dt]}
    - {name: "http.cookiejar.time2{isoz,netscape}", unless-argument: [0, t]}
    - {name: sched.scheduler, unless-argument: [0, timefunc]}
    # The header holds the time of writing. From Python 3.14 on, that of `compress` does not.
    - {name: gzip.compress, unless-argument: [mtime]}
  DET104:
    - time.sleep
    - signal.{pause,sigwait,sigwaitinfo,sigtimedwait}
  DET105:
    - time.{localtime,ctime,mktime,tzset}
    - {name: "time.{timezone,altzone,daylight,tzname}", when: read}
    - {name: datetime.datetime.fromtimestamp, unless-argument: [1, tz]}
    - {name: datetime.datetime().astimezone, unless-argument: [0, tz]}
    - datetime.date.fromtimestamp
    # `%s` takes the fields for local time, even those of an aware value.
    - {name: "{datetime.{datetime,date}(),time}.strftime", if-argument: [0, format], if-text: '(?s)([^%]|%.)*%s.*'}
    - email.utils.localtime
    - imaplib.Internaldate2tuple

same:
  # In a snippet without imports, `datetime` is taken for the class, and may be the module.
  datetime.datetime.datetime: datetime.datetime
  datetime.datetime.timedelta: datetime.timedelta
  datetime.datetime.timezone: datetime.timezone
  datetime.datetime.UTC: datetime.UTC
  datetime.datetime().now: datetime.datetime.now
  datetime.datetime().utcnow: datetime.datetime.utcnow
  datetime.datetime().today: datetime.datetime.today
  datetime.datetime().fromtimestamp: datetime.datetime.fromtimestamp
  datetime.date().today: datetime.date.today
  datetime.date().fromtimestamp: datetime.date.fromtimestamp
  ? datetime.datetime.{now,utcnow,today,fromtimestamp,utcfromtimestamp,fromisoformat,fromisocalendar,fromordinal,
      strptime,combine}()
  : datetime.datetime()
  datetime.datetime().{replace,astimezone,__add__}(): datetime.datetime()
  datetime.date.{today,fromtimestamp,fromisoformat,fromisocalendar,fromordinal}(): datetime.date()
  datetime.datetime().date(): datetime.date()
  email.utils.parsedate_to_datetime(): datetime.datetime()
