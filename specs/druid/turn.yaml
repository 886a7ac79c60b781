language: 2
doc: >-
  Which pod of one kind of server goes next, and how. It is asked once for each kind: historicals, workers,
  brokers, routers, overlords and coordinators. While it answers `replace`, it is asked again for the batch.
entry: start

members:
  doc: One for each pod that is not going already. The note is what its gate says. Among pods that wait for an eviction, the ordinal is highest for an annotated one, then for the oldest that was never let go, then for the one let go longest ago.
  facts:
    errand:
      doc: Why the pod has to go.
      outcome_of: druid/errand
      from: {none: [none, standby]}
      values: [restart, removal, eviction, paused, none]
    in_line:
      doc: Its workload can give up this very pod now. A StatefulSet shrinks from its highest ordinal.
      values: [yes, no]
    gate:
      doc: What its gate says.
      outcome_of: druid/gate
      from: {closed: [decommission, disable, hand_off, withdraw, wait], held: hold}
      values: [open, closed, held]
    ready: {doc: Druid's container is ready., values: [yes, no]}
    draining: {doc: A drain of the pod is recorded., values: [yes, no]}
    follower: {doc: It is a coordinator or an overlord that says that it does not lead., values: [yes, no]}
    mark:
      doc: The label rollbook.io/eviction, by which a budget lets an eviction through.
      values: [none, fit, released]

next:
  doc: The first pod in the sweep that has to go.
  first: {errand: [restart, removal, eviction, paused], in_line: yes}
  by: sweep

facts:
  historicals: {doc: The pods are historicals., values: [yes, no]}
  marked:
    doc: Pods that an eviction could take.
    count: {mark: [fit, released]}

outcomes:
  idle: {doc: No pod has to go.}
  follow: {doc: Do what the pod's gate says., acts_on: next, properties: {disruptive: no}}
  replace:
    doc: Stop the pod, so that its workload makes a new one.
    acts_on: next
    properties: {disruptive: yes}
  remove:
    doc: Lower the workload's count, so that this pod goes.
    acts_on: next
    properties: {disruptive: yes}
  release:
    doc: Label the pod so that its eviction goes through.
    acts_on: next
    properties: {disruptive: yes}
  wait:
    doc: No pod goes in this pass.
    properties: {waits_for: kubernetes}
    postpones: [replace, remove, release]
    reasons:
      ClosingEvictions:
        doc: The operator is removing the marks that allow evictions, so that no eviction takes a second pod down.
        help: Keep waiting. If it lasts, check that the operator may patch pods.
        because:
          - {next.gate: open, marked: {min: 1}, next.mark: [none, fit]}
          - {next.gate: open, marked: {min: 1}, next.errand: [restart, removal]}
      AwaitingEviction:
        doc: The pod may be evicted now.
        help: Drain its node, or uncordon it.
        because: {next.mark: released}
  hold:
    doc: No pod goes until a person acts.
    properties: {workloads: held}
    reasons:
      Paused:
        doc: The rollout is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {next.errand: paused}

invariants:
  only-through-an-open-gate:
    doc: Every disruption passes the same gates.
    outcome: [replace, remove, release]
    requires: {next.gate: open}
  no-eviction-beside-it:
    doc: A budget that is still open could let a second pod go at the same moment.
    outcome: [replace, remove, release]
    requires: {marked: 0}
  replace-what-is-outdated: {doc: No other pod is restarted., outcome: replace, requires: {next.errand: restart}}
  remove-what-is-surplus: {doc: No other pod is removed., outcome: remove, requires: {next.errand: removal}}
  release-what-is-drained: {doc: No other pod is let go., outcome: release, requires: {next.errand: eviction, next.mark: [none, fit]}}
  a-closed-gate-is-followed:
    doc: It says what has to be done, or why the pod waits.
    when: {next.errand: [restart, removal, eviction], next.gate: [closed, held]}
    always: follow
  follow-only-for-a-pod-that-goes:
    doc: A pause holds the drains too.
    outcome: follow
    requires: {next.errand: [restart, removal, eviction], next.gate: [closed, held]}
  a-pause-holds:
    doc: Under a wait the progress deadline would run.
    when: {next.errand: paused}
    always: hold
  idle-means-idle: {doc: No pod is forgotten., outcome: idle, requires: {next: none}}

order:
  a-pause-holds-no-drain:
    doc: A pause holds the rollout, not the maintenance of nodes.
    first: {errand: &due [restart, removal, eviction]}
    then: {errand: paused}
  a-hold-blocks-no-other-pod:
    doc: Pods that can go do not wait for a person.
    first: {errand: *due, gate: [open, closed]}
    then: {gate: held}
  the-broken-first:
    doc: Its peers wait for it.
    first: {errand: *due, ready: no, gate: open}
    then: [{ready: yes}, {gate: closed}]
  a-released-pod-keeps-its-turn:
    doc: Its eviction may be on its way.
    first: {errand: *due, mark: released, gate: [open, closed]}
    then: {ready: yes, mark: [none, fit]}
  a-drain-is-finished-first:
    doc: A drain that loses its turn is undone, and has to begin again.
    when: {historicals: no}
    first: {errand: *due, draining: yes, gate: [open, closed]}
    then: {ready: yes, mark: [none, fit], draining: no}
  a-tier-is-finished-first:
    doc: The next tier waits for it.
    first: {errand: removal, draining: yes, gate: [open, closed]}
    then: {errand: removal, ready: yes, mark: [none, fit], draining: no}
  followers-before-the-leader:
    doc: The leader waits for them.
    first: {errand: restart, follower: yes, gate: [open, closed]}
    then: {errand: restart, ready: yes, mark: [none, fit], draining: no, follower: no}
