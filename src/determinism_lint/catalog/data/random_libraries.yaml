# Libraries that make identifiers, random values and keys.
ban:
  DET101:
    # Their range ends now by default, whatever the seed.
    - faker.Faker().{date_of_birth,date_this_*,date_time_this_*,past_date*,future_date*}
    - {name: "faker.Faker().{date,date_time,iso8601}", unless-argument: [1, end_datetime]}
    - {name: "faker.Faker().{date_object,unix_time}", unless-argument: [0, end_datetime]}
    - {name: "faker.Faker().date{,_time}_between", unless-argument: [1, end_date]}
  DET102:
    - uuid6.{uuid6,uuid7,uuid8}
    - uuid_utils{,.compat}.{uuid1,uuid4,uuid6,uuid7}
    - uuid_extensions.{uuid7,uuid7str}
    - {name: "ulid.ULID", unless-argument: [0, value]}
    # These take the time and draw the rest.
    - ulid.ULID.{from_timestamp,from_datetime}
    - ulid.{new,from_timestamp,monotonic.new}
    - {name: "shortuuid{,.ShortUUID()}.uuid", unless-argument: [0, name]}
    - shortuuid{,.ShortUUID()}.random
    - nanoid.{generate,non_secure_generate}
    - cuid.{cuid,slug}
    - cuid2.{Cuid().generate,cuid_wrapper()}
    - ksuid.{Ksuid,KsuidMs}
    - {name: "bson{,.objectid}.ObjectId", unless-argument: [0, oid]}
  DET103:
    - numpy.random.{beta,binomial,bytes,chisquare,choice,dirichlet,exponential,f,gamma,geometric,gumbel,hypergeometric,
        laplace,logistic,lognormal,logseries,multinomial,multivariate_normal,negative_binomial,noncentral_chisquare,
        noncentral_f,normal,pareto,permutation,poisson,power,rand,randint,randn,random,random_integers,random_sample,
        ranf,rayleigh,sample,shuffle,standard_cauchy,standard_exponential,standard_gamma,standard_normal,standard_t,
        triangular,uniform,vonmises,wald,weibull,zipf,seed,get_state,set_state}
    - {name: "numpy.random.{default_rng,RandomState,PCG64,PCG64DXSM,MT19937,SFC64}", unless-argument: [0, seed]}
    - {name: numpy.random.Philox, unless-argument: [0, seed, key]}
    - {name: numpy.random.SeedSequence, unless-argument: [0, entropy]}
    - {name: "scipy.stats.*{,()}.rvs", unless-argument: [random_state]}
    - {name: "pandas.{DataFrame,Series}().sample", unless-argument: [4, random_state]}
    # A column that is got as an attribute.
    - {name: pandas.DataFrame().*.sample, unless-argument: [4, random_state]}
    - {name: "polars.{DataFrame,Series}().sample", unless-argument: [seed]}
    - {name: "torch.{rand,randn,randint,randperm,bernoulli,multinomial,normal}", unless-argument: [generator]}
    - faker.Faker().{**,date,date_time,iso8601,date_object,unix_time,date{,_time}_between}
    - django.utils.crypto.get_random_string
    - bcrypt.gensalt
    - cryptography.fernet.Fernet{.generate_key,().encrypt}
    - cryptography.hazmat.primitives.asymmetric.{rsa,ec,dsa}.generate_private_key
    - nacl.utils.random
    - Crypto.Random.get_random_bytes

trust:
  - faker.Faker().{seed_instance,seed_locale,add_provider}
