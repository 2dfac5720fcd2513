# Product analytics. A replay sends each event again, and a feature flag can give another answer.
ban:
  DET202:
    - posthog.Posthog
    - posthog{,.Posthog()}.{capture,capture_exception,set,set_once,alias,group_identify,flush,shutdown,feature_enabled,
        get_feature_flag*,get_all_flags*,get_remote_config_payload,load_feature_flags,evaluate_flags}
    - segment.analytics{,.Client()}.{track,identify,group,alias,page,screen,flush,shutdown}
    - mixpanel.Mixpanel().{track,import_data,alias,merge,people_*,group_*}
    - amplitude.Amplitude().{track,identify,group_identify,set_group,revenue,flush}

same:
  posthog{,.client}.Client: posthog.Posthog
  segment.analytics.client.Client: segment.analytics.Client
