# Date and time libraries.
ban:
  DET101:
    - jwt.decode  # it compares the token's expiry with the clock
    - pendulum.{now,today,tomorrow,yesterday}
    - pendulum.DateTime{,()}.{now,utcnow,today}
    - pendulum.Date.today
    - pendulum.{DateTime,Date}().{is_past,is_future}
    - {name: "pendulum.{DateTime,Date}().age", when: read}
    - {name: "pendulum.{DateTime,Date}().{diff,average,is_anniversary,is_birthday}", unless-argument: [0, dt]}
    - {name: "pendulum.{DateTime,Date}().diff_for_humans", unless-argument: [0, other]}
    # A time without a date is one of today.
    - {name: pendulum.parse, if-argument: [0, text], if-text: 'now|\d\d?:[\d:.]+', unless-argument: [now, exact]}
    - arrow.{now,utcnow}
    - arrow.Arrow{,()}.{now,utcnow}
    - {name: arrow.get, unless-argument: [0]}
    - {name: arrow.Arrow().humanize, unless-argument: [0, other]}
    - whenever.Instant.now
    - whenever.{ZonedDateTime,OffsetDateTime}.now
    - whenever.ZonedDateTime.now_in_system_tz
    - whenever.Date.today_in_system_tz
    - pandas.{Timestamp.{now,utcnow,today},Period.now}
    - {name: pandas.Timestamp, if-argument: [0, ts_input], if-text: 'now|today|\d\d?:[\d:.]+'}
    - {name: pandas.to_datetime, if-argument: [0, arg], if-text: now|today}
    - {name: pandas.Period, if-argument: [0, value], if-text: '(?i)now'}
    - {name: "pandas.{date_range,bdate_range}", if-argument: [0, 1, start, end], if-text: now|today}
    - {name: numpy.datetime64, if-argument: [0], if-text: '(?i)now|today'}
    - {name: dateutil.rrule.rrule, unless-argument: [1, dtstart]}
    - {name: dateutil.rrule.rrulestr, if-argument: [0], if-text: '(?is)(?!.*DTSTART).*', unless-argument: [dtstart]}
    # What the text leaves out is taken from today. This matches a weekday or a month, a day, and a time, with no year.
    - name: dateutil.parser.parse
      if-argument: [0, timestr]
      if-text: (?i)([a-z]+,? ?)?(\d\d?(?![\d:]) ?[a-z]*,? ?)?([a-z]+ )?(\d\d?(:[\d:.]+ ?[a-z]*| ?[ap]m))?
      unless-argument: [default]
    - pydantic{,.types}.{Future,Past}{Date,Datetime}
    - django.utils.timezone.now
    - {name: "django.utils.timezone.{localtime,localdate}", unless-argument: [0, value]}
    - {name: "django.utils.timesince.{timesince,timeuntil}", unless-argument: [1, now]}
    - dateutil.utils.today
    - {name: humanize.naturaltime, unless-argument: [4, when]}
    - humanize.{naturalday,naturaldate}
    - google.protobuf.timestamp_pb2.Timestamp().GetCurrentTime
  DET105:
    - pendulum.{local,local_timezone}
    - {name: "pendulum.DateTime().{in_timezone,in_tz}", if-argument: [0, tz], if-text: local}
    - {name: "pendulum.{datetime,parse,from_timestamp,from_format,instance}", if-argument: [tz], if-text: local}
    - {name: arrow.Arrow().to, if-argument: [0, tz], if-text: local}
    - {name: "arrow.{get,Arrow,Arrow().replace}", if-argument: [tzinfo], if-text: local}
    - {name: arrow.Arrow.fromtimestamp, unless-argument: [1, tzinfo]}
    - {name: pandas.Timestamp.fromtimestamp, unless-argument: [1, tz]}
    - dateutil.tz.tzlocal
    - {name: dateutil.tz.gettz, unless-argument: [0, name]}
    - tzlocal.{get_localzone,get_localzone_name}

same:
  pendulum.{now,today,tomorrow,yesterday,datetime,instance,parse,from_timestamp,from_format,local,naive}():
    pendulum.DateTime()
  pendulum.DateTime().{add,subtract,in_timezone,in_tz,start_of,end_of}(): pendulum.DateTime()
  pendulum.{date,DateTime().date,Date.today,Date().{add,subtract,start_of,end_of}}(): pendulum.Date()
  arrow.arrow.Arrow: arrow.Arrow
  arrow.{get,now,utcnow}(): arrow.Arrow()
  arrow.Arrow().{shift,to,replace,floor,ceil}(): arrow.Arrow()
  dateutil.parser.{parse,isoparse}(): datetime.datetime()
  django.utils.timezone.now(): datetime.datetime()
