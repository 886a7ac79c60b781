language: 2
doc: How far the operator goes with a cluster.
rows:
  - id: ours
    when: {go_operator: absent}
    then: manage
    say: No other operator is known
  - id: alone
    when: {trial: over}
    then: manage
    say: The Go operator has written nothing back
  - id: two-operators
    when: {go_operator: returned, last_write: recent, trial: not_begun}
    then: {hold: AnotherOperator}
    say: The Go operator manages this resource too, so rollbook stands back
  - id: paused
    when: {paused: yes, trial: not_begun}
    then: {hold: Paused}
    say: Paused before the takeover
  - id: try-again
    when: {go_operator: returned}
    then: retry
    say: The Go operator managed this resource too. rollbook goes on if it writes nothing back for {takeover_trial}
  - id: first-trial
    then: adopt
    say: Taking over. Nothing restarts for {takeover_trial}, in case the Go operator still runs
