# Date and time libraries.
ban:
  DET101:
    - pendulum.{now,today,tomorrow,yesterday}
    - pendulum.DateTime{,()}.{now,utcnow,today}
    - pendulum.Date.today
    - pendulum.DateTime().{is_past,is_future}
    - {name: pendulum.DateTime().diff, unless-argument: [0, dt]}
    - {name: pendulum.DateTime().diff_for_humans, unless-argument: [0, other]}
    - arrow.{now,utcnow}
    - arrow.Arrow{,()}.{now,utcnow}
    - {name: arrow.get, unless-argument: [0]}
    - {name: arrow.Arrow().humanize, unless-argument: [0, other]}
    - whenever.Instant.now
    - whenever.{ZonedDateTime,OffsetDateTime}.now
    - whenever.ZonedDateTime.now_in_system_tz
    - whenever.Date.today_in_system_tz
    - pandas.Timestamp.{now,utcnow,today}
    - django.utils.timezone.now
    - {name: "django.utils.timezone.{localtime,localdate}", unless-argument: [0, value]}
    - {name: "django.utils.timesince.{timesince,timeuntil}", unless-argument: [1, now]}
    - dateutil.utils.today
    - {name: humanize.naturaltime, unless-argument: [4, when]}
    - humanize.{naturalday,naturaldate}
    - google.protobuf.timestamp_pb2.Timestamp().GetCurrentTime
  DET105:
    - pendulum.{local,local_timezone}
    - {name: arrow.Arrow.fromtimestamp, unless-argument: [1, tzinfo]}
    - {name: pandas.Timestamp.fromtimestamp, unless-argument: [1, tz]}
    - dateutil.tz.tzlocal
    - {name: dateutil.tz.gettz, unless-argument: [0, name]}
    - tzlocal.{get_localzone,get_localzone_name}

same:
  pendulum.{now,today,tomorrow,yesterday,datetime,instance,parse,from_timestamp,from_format}(): pendulum.DateTime()
  pendulum.DateTime().{add,subtract,in_timezone,in_tz,start_of,end_of}(): pendulum.DateTime()
  arrow.arrow.Arrow: arrow.Arrow
  arrow.{get,now,utcnow}(): arrow.Arrow()
  arrow.Arrow().{shift,to,replace,floor,ceil}(): arrow.Arrow()
  dateutil.parser.{parse,isoparse}(): datetime.datetime()
  django.utils.timezone.now(): datetime.datetime()
