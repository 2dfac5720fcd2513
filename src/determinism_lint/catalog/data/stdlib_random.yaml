# The standard library's random values and identifiers.
ban:
  DET102:
    - uuid.{uuid1,uuid4,uuid6,uuid7}
    # Each block that is left out is drawn.
    - {name: uuid.uuid8, unless-argument: [0, a]}
    - {name: uuid.uuid8, unless-argument: [1, b]}
    - {name: uuid.uuid8, unless-argument: [2, c]}
    - email.utils.make_msgid
  DET103:
    - random.{random,uniform,triangular,randint,randrange,randbytes,getrandbits,choice,choices,sample,shuffle,gauss,
        seed,getstate,setstate}
    - random.{beta,binomial,expo,gamma,lognorm,normal,pareto,vonmises,weibull}variate
    # A generator is as repeatable as its seed, so its draws have no row.
    - {name: random.Random, unless-argument: [0, x]}
    - {name: random.Random().seed, unless-argument: [0, a]}
    # This one ignores its seed, and draws from the system even when it was built at import.
    - random.SystemRandom
    - random.SystemRandom().{random,uniform,triangular,randint,randrange,randbytes,getrandbits,choice,choices,sample,
        shuffle,gauss,*variate}
    - secrets.{choice,randbelow,randbits,token_bytes,token_hex,token_urlsafe}
    - os.{urandom,getrandom}
    - ssl.RAND_bytes
    - crypt.mksalt
    - {name: crypt.crypt, unless-argument: [1, salt]}
    - {name: statistics.NormalDist().samples, unless-argument: [seed]}
    - {name: statistics.kde_random, unless-argument: [seed]}
    # These draw the boundary between the parts.
    - email.mime.multipart.MIMEMultipart().{as_string,as_bytes}

trust:
  - {name: email.mime.multipart.MIMEMultipart, if-argument: [1, boundary]}

same:
  secrets.SystemRandom: random.SystemRandom
