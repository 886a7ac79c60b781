language: 2
doc: When a deleted resource may go.
rows:
  - id: shared
    when: {shared: yes}
    then: release
    say: The {subject} is left to another DruidIngestion
  - id: no-cluster
    when: {cluster: gone}
    then: release
    say: The Druid of the {subject} is gone
  - id: active
    when: {work: active}
    then: stop
    say: Stopping the {subject}
  - id: may-return
    when: {work: over, doubt: yes, cluster: there, waited: briefly}
    then: wait
    say: An earlier call may still start the {subject}
  - id: over
    when: {work: over}
    then: release
    say: The {subject} has stopped
  - id: unanswered
    when: {cluster: there, waited: briefly}
    then: wait
    say: "Trying for up to {give_up_after} to stop the {subject}: {obstacle}"
  - id: give-up
    then: abandon
    say: "The {subject} was not stopped, and may run whenever its Druid does: {obstacle}"
