language: 2
doc: Changes that restart nothing. They run beside a roll or a scale.
use: cluster
entry: start

facts:
  fence_ours:
    doc: The status records that the operator raised a write fence in this roll.
    values: [yes, no]
  fence_in_flight:
    doc: That fence has not been seen yet, and was asked for so recently that it may still commit.
    values: [yes, no]
  fence_needed:
    doc: The roll or the switchover raises the fence in this pass, waits for it, or takes a step behind it.
    values: [yes, no]
  settings:
    doc: The coordinator settings in the spec against the live ones.
    values: [match, differ, unknown]
  claims_too_small:
    doc: A declared pod's volume is smaller than the spec says, and its claim asks for another size.
    values: [yes, no]
  claims_infeasible:
    doc: The storage driver has given up on growing one.
    values: [yes, no]
  claims_growing:
    doc: One asks for the spec's size, and has less so far.
    values: [yes, no]
  claims_unbound:
    doc: One is not bound yet, so its size is unknown.
    values: [yes, no]
  stopping_mains:
    doc: The MAIN, if its pod is being deleted. It accepts writes until it has stopped.
    count: {role: main, pod: terminating}

texts:
  setting: The first setting that differs.
  small_claim: The first claim that is too small.
  infeasible_claim: The first that cannot grow.
  growing_claim: The first that is growing.
  unbound_claim: The first that is not bound.

outcomes:
  settled:
    doc: Settings and volumes are those of the spec.
    properties: {workloads: complete}
  wait:
    doc: Change nothing in this pass.
    postpones: [settled, lift_fence, configure, grow]
    reasons:
      SettingsPending:
        doc: The coordinator settings cannot be read.
        help: Keep waiting. If it lasts, check that the coordinators have a leader, and read its log.
        because: {settings: {not: match}, claims_infeasible: no}
      VolumeExpansionInProgress:
        doc: A claim is growing.
        help: Keep waiting. If it lasts, read the claim's events.
        because: {claims_growing: yes, claims_infeasible: no}
      VolumeExpansionFailed:
        doc: The storage driver cannot grow a claim.
        help: Read the claim's events.
        properties: {needs_new_spec: yes}
        because: {claims_infeasible: yes}
      WorkloadsNotReady:
        doc: A claim is not bound.
        help: If it lasts, read the claim's events.
        because: {claims_unbound: yes, claims_infeasible: no}
      WritesFenced:
        doc: Writes are stopped while the MAIN restarts or moves.
        help: Keep waiting. The operator allows writes again by itself. If it lasts, check that the operator runs and that the coordinators have a leader.
        because:
          - {fence_ours: yes, read_only: {not: unset}}
          - {fence_ours: yes, fence_in_flight: yes}
  lift_fence:
    doc: Allow writes again.
    acts_on: cluster
    properties: {disruptive: no, ends_outage: yes}
  configure:
    doc: Set the coordinator settings that differ.
    acts_on: cluster
    properties: {disruptive: no}
  grow:
    doc: Ask for the spec's size on the claims that are too small.
    acts_on: cluster
    properties: {disruptive: no, live_read: no}

invariants:
  lift-only-our-spent-fence:
    doc: Read-only mode that a person set is theirs, and a MAIN that is stopping would take writes again.
    outcome: lift_fence
    requires: {fence_ours: yes, read_only: set, fence_needed: no, stopping_mains: 0, view: established}
  a-spent-fence-is-lifted:
    doc: A fence stops all writes, so nothing may come before lifting it, also after a crash.
    when: {fence_ours: yes, read_only: set, fence_needed: no, stopping_mains: 0, view: established}
    always: lift_fence
  configure-a-formed-cluster:
    doc: A setting goes to a believed leader.
    outcome: configure
    requires: {view: established, settings: differ}
  grow-only-what-is-too-small:
    doc: Asking again would hide why a claim does not grow.
    outcome: grow
    requires: {claims_too_small: yes}
  settled-means-applied:
    doc: A rollout succeeds only on this outcome.
    outcome: settled
    requires: {settings: match, claims_too_small: no, claims_infeasible: no, claims_growing: no, claims_unbound: no}
  no-success-behind-a-fence:
    doc: A cluster that the operator has made read-only is not finished.
    outcome: settled
    when: {fence_ours: yes}
    requires: {read_only: unset, fence_in_flight: no}
  a-fence-is-reported:
    doc: While writes may be stopped, that is what the status says, and no slower step delays the restart that ends it.
    since: 2
    when: [{fence_ours: yes, read_only: {not: unset}}, {fence_ours: yes, fence_in_flight: yes}]
    always: [lift_fence, {wait: WritesFenced}]
