language: 2
doc: The spec's task or supervisor takes the place of the recorded one.
rows:
  - id: refused
    when: {refused: yes}
    then: {fail: Refused}
    say: "Druid refuses the payload: {refusal}"
  - id: former-active
    when: {record: superseded, former: active}
    then: stop
    say: Stopping the {former_subject}, which the spec no longer asks for
  - id: former-unknown
    when: {record: superseded, former: unknown}
    then: {wait: DruidUnavailable}
    say: "Waiting to stop the {former_subject}: {obstacle}"
  - id: already-there
    when: {druid: ours}
    then: adopt
    say: Druid already has the {subject}
  - id: submit
    then: submit
    say: Submitting the {subject}
