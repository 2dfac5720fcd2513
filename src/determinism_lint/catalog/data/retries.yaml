# Retry libraries. `NAME()` is a round of attempts, or a call of a policy. `NAME().sleep` pauses a plain `def`.
ban:
  DET101:
    - tenacity.stop_{after,before}_delay()
    - {name: "backoff.on_{exception,predicate}()", if-argument: [max_time]}
  DET103:
    - tenacity.{wait_random,wait_random_exponential,wait_full_jitter,wait_exponential_jitter}()
    - backoff.{full_jitter,random_jitter}
    - {name: "backoff.on_{exception,predicate}()", unless-given: [jitter]}
    - {name: "stamina.{retry,retry_context}()", unless-given: [wait_jitter]}
  DET104:
    - {name: "tenacity.{retry().sleep,Retrying()}", if-argument: [wait], unless-argument: [sleep]}
    - tenacity{,.nap}.sleep
    - backoff.on_{exception,predicate}().sleep

same:
  tenacity.{stop,wait,asyncio}: tenacity
  # A policy that is joined to another still does what it did.
  tenacity.stop_after_delay().__{,r}{or,and}__(): tenacity.stop_after_delay()
  tenacity.stop_before_delay().__{,r}{or,and}__(): tenacity.stop_before_delay()
  tenacity.wait_random().__{,r}add__(): tenacity.wait_random()
  tenacity.wait_{random_exponential,full_jitter}().__{,r}add__(): tenacity.wait_random_exponential()
  tenacity.wait_exponential_jitter().__{,r}add__(): tenacity.wait_exponential_jitter()

roles:
  retry-decorator: [tenacity.retry, "backoff.on_{exception,predicate}", stamina.retry]
  retry-loop: ["tenacity.{Retrying,AsyncRetrying}", stamina.retry_context]
  combines-policies: ["tenacity.{stop_any,stop_all,wait_combine,wait_chain}"]
  retry-policy:
    - tenacity.{stop_{after,before}_delay,wait_{random,random_exponential,full_jitter,exponential_jitter}}()
    - tenacity.{retry().sleep,Retrying()}
    - backoff.{full_jitter,random_jitter,on_{exception,predicate}(){,.sleep}}
    - stamina.{retry,retry_context}()
