language: 2
doc: >-
  Whether the operator may manage a cluster that a Go operator has managed. The two share no lease. So the operator
  first takes over objects that restart nothing, and sees whether they are written back. Whatever the outcome,
  it still lifts a write fence and undoes a drain.
entry: start

facts:
  go_operator:
    doc: What the cluster's objects show of a Go operator.
    values:
      absent: Nothing, or the takeover is over.
      earlier: It wrote them before this operator came.
      returned: It has written one since this operator came.
  paused:
    doc: The annotation rollbook.io/paused is set, and is not "false".
    values: [yes, no]
  last_write:
    doc: When this operator noticed the Go operator's last write.
    values:
      recent: Less than `stand_back` ago.
      old: Earlier.
  trial:
    doc: The time in which a Go operator that runs would write an object back.
    values:
      not_begun: This operator has taken over no object since that write.
      running: It did so less than `takeover_trial` ago.
      over: It did so earlier, and nothing was written back.

outcomes:
  manage: {doc: Do whatever the other decisions ask for.}
  adopt:
    doc: Take over the objects, and take no step that could disturb a pod.
  retry:
    doc: Take over the objects again and take no step, to see whether the Go operator still runs.
    properties: {workloads: held}
  hold:
    doc: Write nothing but the status.
    properties: {workloads: held}
    reasons:
      AnotherOperator:
        doc: The Go operator manages this resource too.
        help: Stop one of the two operators, or keep it out of this namespace. rollbook goes on by itself once the Go operator has stopped.
        because: {go_operator: returned}
      Paused:
        doc: The resource was paused before its takeover.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {go_operator: [earlier, returned], paused: yes, trial: not_begun}

invariants:
  alone-before-a-restart:
    doc: Two operators that both restart pods would each think that the other's pod had failed.
    outcome: manage
    requires:
      - {go_operator: absent}
      - {trial: over}
  a-rival-gets-no-step:
    doc: The Go operator would undo a step, or take it a second time.
    outcome: adopt
    requires: {go_operator: earlier}
  no-fight:
    doc: Each write would set off one of the other operator's.
    outcome: retry
    requires:
      - {go_operator: returned, last_write: old, trial: not_begun}
      - {go_operator: returned, trial: running}
  a-pause-holds-the-whole-takeover:
    doc: Not even a count or a Service changes.
    outcome: [adopt, retry]
    requires:
      - {paused: no}
      - {trial: running}
  a-takeover-ends:
    doc: Once the operator is alone, nothing holds it back.
    when:
      - {go_operator: absent}
      - {trial: over}
    always: manage
  a-takeover-begins:
    doc: Objects that restart nothing are taken over at once.
    when:
      - {go_operator: earlier, paused: no, trial: not_begun}
      - {go_operator: earlier, trial: running}
    always: adopt
  it-tries-again:
    doc: Only a trial shows that the Go operator has stopped.
    when:
      - {go_operator: returned, last_write: old, paused: no, trial: not_begun}
      - {go_operator: returned, trial: running}
    always: retry
  a-rival-is-named:
    doc: A pause must not hide that two operators run.
    when: {go_operator: returned, last_write: recent, trial: not_begun}
    always: [{hold: AnotherOperator}]
