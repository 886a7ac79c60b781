parameters:
  stuck_after:
    doc: >-
      How long a pod may be unready before it counts as stuck, and its group as failing. A pod
      whose start-up probe allows more time gets that time.
    default: 5m
    min: 30s
    max: 24h
  stuck_reasons:
    doc: >-
      The reasons for which a pod counts as stuck at once. Kubernetes gives them for a container that waits
      or has stopped, or for a pod that is not scheduled. Those of an ordinary start are not allowed.
    default:
      - CrashLoopBackOff
      - CreateContainerConfigError
      - CreateContainerError
      - ErrImagePull
      - ImagePullBackOff
      - InvalidImageName
      - RunContainerError
      - Unschedulable
    never: [Completed, ContainerCreating, Pending, PodInitializing]
  orphan_grace:
    doc: How long a claim that nothing needs stays marked before it is deleted.
    default: 1m
    min: 30s
    max: 720h
  service_lag:
    doc: How long a broker or a router keeps running after it has left its Services.
    default: 5s
    min: 2s
    max: 10m
  drain_timeout:
    doc: How long a disabled worker's tasks are awaited, unless the spec gives a drainTimeout.
    default: 1h
    min: 1m
    max: 168h
  hand_off_retry:
    doc: How long a streaming task may go on reading before it is asked again to hand off.
    default: 30s
    min: 5s
    max: 1h
  undated_run:
    doc: >-
      How long after the last historical got ready a coordinator is taken to have run, where Druid does not
      date its runs. Keep it above twice druid.coordinator.period.
    default: 3m
    min: 10s
    max: 2h
  eviction_wait:
    doc: How long a pod that was drained for a cordon waits for its eviction. Then it goes back to work.
    default: 2m
    min: 15s
    max: 1h
  eviction_retry:
    doc: How long after it was last let go such a pod is drained again, if its node is still cordoned.
    default: 10m
    min: 1m
    max: 24h
  lands_within:
    doc: How long a call to Druid that got no answer may still take effect. A drain stays recorded for this long.
    default: 15s
    min: 15s
    max: 10m
