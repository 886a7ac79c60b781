language: 2
doc: >-
  Whether the pods are marked fit for eviction. A budget lets one pod of the cluster go while all are marked.
  A new pod is born unmarked, so it closes the budget even if the operator is down.
entry: start

facts:
  labels:
    doc: Whether the operator has the right to patch pods.
    values: [allowed, forbidden]
  busy:
    doc: Another decision takes a disruptive step in this pass, or writes are being stopped for one.
    values: [yes, no]
  gates:
    doc: What `memgraph/roll` would say of each pod, if it alone were outdated. A MAIN that has to move first is left out. While one pod has no node to go to, only the other set is asked about, as if that pod were not there.
    values:
      open: It would restart every one.
      lag_unconfirmed: It would, if the lag of zero that the MAIN reports were confirmed.
      unconfirmed: It would, if the health that the leader reports were confirmed too.
      closed: It would not.
  locked_out:
    doc: The MAIN refuses the operator's login, so on an idle cluster no lag is ever confirmed.
    values: [yes, no]
  volumes:
    doc: The replicas' claims against the start of the MAIN's container.
    values:
      kept: All are older, so the MAIN has only ever linked to these volumes.
      perhaps_new: One is not, so it may be empty although it shows no lag.
  marked:
    doc: Which pods have the label rollbook.io/eviction.
    values:
      none: None.
      some: Not all that should.
      all: All that should, and no other.
      wrong: One that is left out.

texts:
  gate: Why the first closed gate is closed.

outcomes:
  settled: {doc: One pod may be evicted.}
  wait:
    doc: Leave the labels.
    postpones: [settled, mark, unmark]
    reasons:
      RightMissing:
        doc: The operator may not label pods, so the disruption budgets only count Ready pods. A second eviction may come before a replica has caught up.
        help: Upgrade the chart, or grant the operator the right to patch pods.
        because: {labels: forbidden}
      StepInProgress:
        doc: The operator itself is about to restart a pod, or to move the MAIN or a member.
        help: Keep waiting. Evictions can go on after that step. `rollbook status` names it.
        because: {busy: yes}
      GateClosed:
        doc: An eviction is not safe now, for the same reason that a restart would have to wait.
        help: Fix what the message names. A pod that is not ready can be evicted at any time.
        because: {gates: [lag_unconfirmed, unconfirmed, closed]}
  mark:
    doc: Label the pods as fit.
    acts_on: cluster
    properties: {disruptive: no}
  unmark:
    doc: Remove the labels. It counts as the pass's one disruption, so that no restart comes beside an open budget.
    acts_on: cluster
    properties: {disruptive: yes, ends_outage: yes}

invariants:
  fit-means-open-gates:
    doc: An eviction passes the same gates as a restart, and never comes beside one. Without a login, the reported lag has to do, unless a volume may be new.
    outcome: mark
    requires: &fit
      - {labels: allowed, busy: no, gates: open, marked: [none, some]}
      - {labels: allowed, busy: no, gates: lag_unconfirmed, locked_out: yes, volumes: kept, marked: [none, some]}
  a-healthy-cluster-drains:
    doc: Otherwise no drain would end.
    when: *fit
    always: mark
  what-may-not-go-is-unmarked:
    doc: A mark lets an eviction through without asking the operator.
    when: &unfit
      - {labels: allowed, marked: wrong}
      - {labels: allowed, marked: [some, all], busy: yes}
      - {labels: allowed, marked: [some, all], gates: closed}
    always: unmark
  marks-outlast-doubt:
    doc: A restarted operator has confirmed nothing yet, and must not rewrite every pod for that.
    outcome: unmark
    requires: *unfit
  settled-means-marked:
    doc: The status says that a drain would go through.
    outcome: settled
    requires: {labels: allowed, busy: no, gates: [open, lag_unconfirmed, unconfirmed], marked: all}
