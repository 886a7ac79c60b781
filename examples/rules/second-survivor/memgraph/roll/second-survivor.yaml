doc: With three instances or more, the MAIN restarts only if two replicas could take over.
adds_to: main
reasons:
  AwaitingSecondSurvivor: {outcome: wait, because: {survivors: 1}, help: Repair another replica.}
rows:
  - id: second-survivor
    when: {data: {min: 3}, survivors: 1}
    then: {wait: AwaitingSecondSurvivor}
    say: Only {survivors} could take over from {next}; waiting for a second replica
invariants:
  two-could-take-over:
    outcome: restart
    when: {data: {min: 3}, next.role: main, next.pod: ready}
    requires: {survivors: {min: 2}}
