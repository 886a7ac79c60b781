language: 2
doc: >-
  The order in which a pass takes the steps that its other decisions ask for, and which of them are
  left to a later pass. A step that fails does not keep the rest from their turn.
entry: start

members:
  doc: One for each step that is still to be placed. Ordinals follow the names of groups, pods and claims.
  facts:
    work:
      doc: What the step is for.
      values:
        lift_fence: Memgraph's write fence is lifted or its switchover ended, its MAIN is labelled, a Druid drain is undone, or a pod loses its mark for eviction.
        upkeep: A Memgraph setting, licence, login or certificate is set, or its volumes grow.
        membership: Memgraph's members, MAIN or leader change.
        roll: A Memgraph pod is fenced, demoted or deleted, or a Druid group gets its template.
        finalizer: Druid's finalizer is added or removed.
        prune: An object that Druid's spec no longer has is deleted.
        workload: A Druid workload is created, adopted, scaled or relabelled, or a Memgraph StatefulSet is adopted.
        close: A Druid group's turn is recorded as over, or its brake is set or lifted.
        pod: A pod is marked for eviction, a Memgraph replica is sent a commit, or a Druid pod is drained, deleted or removed.
        configure: Druid's dynamic configuration is posted, or an object for Memgraph's external access or monitoring changes.
        claim: A Druid claim is grown, edited, marked or deleted.
    disruptive:
      doc: The step can take a pod, a member or writes away.
      values: [yes, no]

next:
  doc: The first step in the sequence.
  first: {disruptive: [yes, no]}
  by: sequence

facts:
  refused:
    doc: The spec is invalid, another owner has an object of the cluster, or a Druid is being deleted.
    values: [yes, no]
  disrupted:
    doc: The pass already takes a disruptive step.
    values: [yes, no]

outcomes:
  done: {doc: Every step has its place.}
  take: {doc: Take the step in this pass., acts_on: next}
  defer: {doc: Leave the step. A later pass decides on it again., acts_on: next}

invariants:
  one-disruption-a-pass:
    doc: The gates of a second step were judged before the first was taken.
    outcome: take
    when: {next.disruptive: yes}
    requires: {disrupted: no}
  a-refused-cluster-is-left-alone:
    doc: A bad spec does not say what is wanted. But writes must not stay fenced or a worker disabled because of it, nor claims be deleted against its wish.
    outcome: take
    when: {refused: yes}
    requires: {next.work: [lift_fence, finalizer]}
  nothing-starves:
    doc: Otherwise a step is left only to keep two disruptions apart.
    when:
      - {refused: no, next.disruptive: no}
      - {refused: no, next.disruptive: yes, disrupted: no}
      - {next.work: [lift_fence, finalizer], next.disruptive: no}
    always: take
  done-means-placed:
    doc: No step is forgotten.
    outcome: done
    requires: {next: none}
  a-refusal-holds-back-neither-fence-nor-finalizer:
    doc: Only a second disruption keeps them from their turn.
    since: 2
    when: {next.work: [lift_fence, finalizer], disrupted: no}
    always: take

order:
  fence-first:
    doc: Writes stay stopped for as long as lifting the fence waits.
    first: {work: lift_fence}
    then: {work: [roll, membership]}
  replacement-before-repair:
    doc: A repair may keep failing, slowly, until the pod is replaced.
    first: {work: roll}
    then: {work: membership}
  prune-before-scaling:
    doc: An autoscaler that is being removed could undo the count that replaces it.
    first: {work: prune}
    then: {work: workload}
  template-before-pod:
    doc: Deleting a crash-looping pod again and again must not keep its repaired template out.
    first: {work: roll}
    then: {work: pod}
  settings-before-a-failover:
    doc: A coordinator setting such as max_failover_replica_lag has to be in force when the MAIN goes.
    since: 2
    first: {work: upkeep}
    then: {work: [roll, membership]}
  finalizer-before-claims:
    doc: The finalizer decides what becomes of claims, so it is right before a workload can create one.
    since: 2
    first: {work: finalizer}
    then: {work: workload}
  scaling-before-rolling:
    doc: A group that is being created or scaled may be needed to carry the load of the one that rolls.
    since: 2
    first: {work: workload}
    then: {work: roll}
  scaling-before-slow-steps:
    doc: A call to Druid or a pod's deletion can use up the time in which the pass's evidence is good.
    since: 2
    first: {work: [workload, roll]}
    then: {work: [pod, configure]}
