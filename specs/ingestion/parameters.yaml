parameters:
  lands_within:
    doc: >-
      How long a call that got no answer may still take effect. Druid can hold a call for a supervisor's
      `shutdownTimeout`, 80 seconds by default, and does not list that supervisor meanwhile.
    default: 2m
    min: 100s
    max: 1h
  remembered_for:
    doc: How long Druid is trusted to list a task. After that, its absence does not show that it never ran.
    default: 1h
    min: 5m
    max: 24h
  retry_refused_after:
    doc: How long Druid's refusal of a payload or a setting stands, unless the spec is edited.
    default: 5m
    min: 10s
    max: 24h
  give_up_after:
    doc: How long a deletion waits for a Druid that exists and does not answer, or refuses the login.
    default: 5m
    min: 2m
    max: 24h
