doc: No pod that serves restarts while the error rate is up, or cannot be read.
adds_to: start
facts:
  errors:
    prometheus:
      url: http://prometheus.monitoring:9090
      query: cluster:query_errors:ratio5m{namespace="$namespace", cluster="$name"}
      thresholds: {high: 0.01}
reasons:
  ErrorRateHigh: {outcome: wait, because: {errors: [high, unknown]}, help: "Find the cause of the errors. If the rate is unknown, check Prometheus and the query."}
rows:
  - id: errors-up
    when: {errors: [high, unknown], target: serving}
    then: {wait: ErrorRateHigh}
    say: "{name} waits for the error rate to be normal"
