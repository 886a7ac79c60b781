language: 2
doc: What has to be settled before the task or the supervisor is looked at.
rows:
  - id: unguarded
    when: {finalizer: missing, paused: no}
    then: guard
    say: Adding the finalizer
  - id: landed
    when: {attempt: landed}
    then: confirm
    say: Druid has taken the submission
  - id: invalid
    when: {spec: invalid}
    then: {fail: InvalidSpec}
    say: "{problem}"
  - id: paused
    when: {paused: yes}
    then: {hold: Paused}
    say: The resource is paused
  - id: never-landed
    when: {attempt: obsolete, doubt: no}
    then: forget
    say: Druid has not taken the last submission
  - id: rival
    when: {rival: yes}
    then: {fail: Conflict}
    say: The DruidIngestion {rival_name} also asks for the {subject}
  - id: no-cluster
    when: {druid: no_cluster}
    then: {wait: DruidNotFound}
    say: "{obstacle}"
  - id: login-refused
    when: {druid: login_refused}
    then: {wait: CredentialsRefused}
    say: "{obstacle}"
  - id: unavailable
    when: {druid: unavailable}
    then: {wait: DruidUnavailable}
    say: "Waiting for Druid: {obstacle}"
  - id: attempt-unknown
    when: {attempt: unknown}
    then: {wait: DruidUnavailable}
    say: "Waiting to learn what became of the last submission: {obstacle}"
  - id: same-id-again
    when: {doubt: yes, kind: task, attempt: wanted, record: {not: same}}
    then: {table: task}
  - id: in-doubt
    when: {doubt: yes}
    then: {wait: CallUnanswered}
    say: "An earlier call may still take effect: {unanswered}"
  - id: submitted-task
    when: {kind: task, record: same}
    then: {table: result}
  - id: task
    when: {kind: task}
    then: {table: task}
  - id: supervisor
    then: {table: supervisor}
