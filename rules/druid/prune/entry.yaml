language: 2
doc: An inherited object stays, and so does a workload until its pods have gone one by one, whatever the table behind this one says.
rows:
  - id: inherited
    when: {inherited: yes}
    then: keep
    say: Keeping {name}, which the Go operator had left
  - id: pods-first
    when: {pods: leaving}
    then: keep
    say: Keeping {name} until its pods have gone
  - id: no-pods-to-wait-for
    then: {table: start}
