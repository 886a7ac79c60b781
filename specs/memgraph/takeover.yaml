language: 2
doc: >-
  Whether the StatefulSets of Memgraph's own operator become this operator's. It is asked while one of them is not,
  and again if a pod template that was kept is edited by hand. Until then no pod restarts and no member changes.
entry: start

members:
  doc: The two StatefulSets. One that is adopted differs in nothing.
  facts:
    owner:
      doc: Whose it is.
      values:
        ours: It is adopted.
        theirs: It is the Go operator's, or its kept template was edited.
        missing: There is none.
    status:
      doc: Whether its status describes its spec. Only then does it say which pods are outdated.
      values: [current, stale]
    template:
      doc: Whether its pod template and its flags give the pods what the spec asks for.
      values: [same, differs]
    pods:
      doc: Whether each pod was made from that template, or from one that differs only in coordinator settings.
      values: [current, outdated]
    replicas:
      doc: Its count, against the spec's.
      values: [declared, surplus]
    retention:
      doc: Whether the spec would have Kubernetes delete claims that the StatefulSet now retains.
      values: [same, deletes]

next:
  doc: The first StatefulSet that has yet to be adopted.
  first: {owner: theirs}
  by: sets

facts:
  paused:
    doc: The annotation rollbook.io/paused is set, and is not "false".
    values: [yes, no]
  accepted:
    doc: The annotation rollbook.io/accept-takeover is "true".
    values: [yes, no]
  ids:
    doc: Whether the coordinators' ids start at 0 or at 1. Raft has stored them, and they cannot change.
    values:
      confirmed: The pods' start command says which, and a leader lists itself under the id that follows.
      unconfirmed: The command says which, and no leader has confirmed it.
      unknown: There is no coordinator pod, or their commands do not say, or do not agree.
  stale:
    doc: StatefulSets whose status is behind.
    count: {status: stale}
  surplus:
    doc: StatefulSets with more replicas than the spec.
    count: {replicas: surplus}
  differing:
    doc: StatefulSets whose adoption would restart a pod, or put a claim at risk.
    count: [{owner: missing}, {template: differs}, {pods: outdated}, {retention: deletes}]

texts:
  ids_problem: Why the ids are not confirmed.

outcomes:
  done:
    doc: Nothing is left to adopt.
  hold:
    doc: Leave the cluster as it is, until a person acts.
    properties: {workloads: held}
    postpones: [done, keep, replace]
    reasons:
      Paused:
        doc: The resource is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {paused: yes}
      TakeoverDiffers:
        doc: What runs differs from the spec in a way that would restart a pod or delete something.
        help: >-
          Change the spec or the object until they match. Unless it is the replica count that differs, you can instead
          set the annotation rollbook.io/accept-takeover to "true", and those pods restart in order.
        because:
          - {stale: 0, surplus: {min: 1}}
          - {stale: 0, differing: {min: 1}, accepted: no}
          - {stale: 0, next.template: differs, accepted: no}
  wait:
    doc: Leave the cluster as it is, until there is evidence.
    properties: {waits_for: database}
    postpones: [done, keep, replace]
    reasons:
      WorkloadsNotReady:
        doc: A StatefulSet has just changed.
        help: If it lasts, check the controller manager of Kubernetes.
        because: {stale: {min: 1}}
      CoordinatorIdsUnknown:
        doc: The coordinators' ids cannot be read yet. A coordinator that restarted with another id than Raft has stored would not rejoin.
        help: Have the Go operator bring the coordinators to a leader. The operator must reach port 7687 on their pods, and trust their certificate.
        because: {ids: [unconfirmed, unknown]}
  keep:
    doc: Adopt the StatefulSet with its pod template, and record that this stands for the present spec.
    acts_on: next
    properties: {disruptive: no}
  replace:
    doc: Adopt the StatefulSet without its pod template. It gets the rendered one, and its pods roll.
    acts_on: next

invariants:
  a-pause-holds-everything:
    doc: Not even a label changes.
    outcome: [keep, replace]
    requires: {paused: no}
  a-pause-is-no-wait:
    doc: A wait would report that the takeover goes on by itself, when a person has to resume it.
    when: {next: found, paused: yes}
    always: hold
  ids-come-from-raft:
    doc: Every later statement names a coordinator by its id, and every later template gives it one.
    outcome: [keep, replace]
    requires: {ids: confirmed}
  no-pod-is-scaled-away:
    doc: The operator cannot tell a count that was raised by hand from a scale-down that was left half done. Consent to a restart is none to a deletion.
    outcome: [keep, replace]
    requires: {surplus: 0}
  a-restart-needs-a-person:
    doc: The gates of a roll span both StatefulSets, so a difference in one holds both.
    outcome: [keep, replace]
    requires:
      - {stale: 0, differing: 0}
      - {stale: 0, accepted: yes}
  a-kept-template-is-the-spec:
    doc: A rollout that succeeds on it says that the spec is what runs.
    outcome: keep
    requires: {next.template: same}
  no-needless-roll:
    doc: An acceptance restarts only the pods that differ.
    outcome: replace
    requires: {next.template: differs, accepted: yes}
  done-means-adopted:
    doc: No StatefulSet is forgotten.
    outcome: done
    requires: {next: none}
  an-untouched-cluster-is-adopted:
    doc: No policy may ask for consent where nothing differs.
    when: {paused: no, ids: confirmed, stale: 0, surplus: 0, differing: 0, next.template: same}
    always: keep
  a-difference-is-named:
    doc: A person has to act on it, whatever else is missing.
    when:
      - {next: found, paused: no, stale: 0, surplus: {min: 1}}
      - {next: found, paused: no, stale: 0, differing: {min: 1}, accepted: no}
    always: [{hold: TakeoverDiffers}]
