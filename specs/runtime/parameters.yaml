parameters:
  takeover_trial:
    doc: >-
      How long the operator restarts nothing after it has taken over the first objects of a Go operator. If that
      operator still runs, it writes them back within this time: it looks at each cluster every 10 seconds.
    default: 30s
    min: 15s
    max: 1h
  stand_back:
    doc: How long the operator leaves a cluster alone after the Go operator has written to it, before it tries again.
    default: 1m
    min: 15s
    max: 1h
  undo_before_deletion:
    doc: How long a deletion waits for the operator to allow writes again or undo a drain, if the database does not answer.
    default: 1m
    min: 1m
    max: 1h
