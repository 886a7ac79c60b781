language: 2
doc: >-
  What happens to one PersistentVolumeClaim that carries the cluster's labels. An orphan is first
  marked, and deleted if it is still an orphan after `orphan_grace`.
use: cluster
entry: entry

facts:
  resource:
    doc: The Druid resource.
    values:
      present: It is not being deleted.
      deleted: It is being deleted, and its claims are to go with it.
      released: It is being deleted with its dependents orphaned, or with disablePVCDeletionFinalizer.
  reading:
    doc: Where this pass got the resource, workloads, pods and claims from.
    values: [live, cached]
  owner:
    doc: Whose claim it is.
    values:
      this: The resource owns it, or nobody does and it is named and labelled as one of its StatefulSets' claims.
      other: Anything else.
  need:
    doc: What may still use the claim.
    outcome_of: druid/need
    values:
      ordinal: A pod that the spec, the live StatefulSet or an autoscaler's maxReplicas allows.
      named: The spec names it, as a claim that stands alone or in a volume.
      parked: Its group is scaled to zero.
      nothing: Nothing.
  mounted:
    doc: Whether any pod of the namespace names the claim. It is looked up only for a claim that nothing needs.
    values: [yes, no, unknown]
  inherited:
    doc: Nothing needed the claim at takeover, and nothing has since. status.keptClaims lists it.
    values: [yes, no]
    usually: no
  delete_orphans:
    doc: spec.deleteOrphanPvc.
    values: [yes, no]
  groups:
    doc: Whether every group is fully ready and none is rolling.
    values: [settled, unsettled]
  mark:
    doc: The labels toBeDeleted and deletionTS.
    values:
      absent: They are not set.
      fresh: They were set less than `orphan_grace` ago.
      expired: They were set earlier.
  size:
    doc: How the claim compares with the size in the spec.
    values:
      enough: The volume has that size, the claim asks for it, or the claim is not bound.
      too_small: The volume is smaller, and the claim asks for another size. That may be a larger one, typed by mistake.

texts:
  name: The claim's name.
  wanted_size: The size in the spec.

outcomes:
  keep: {doc: Leave the claim., postpones: [grow, label, unlabel, confirm, delete]}
  grow:
    doc: Ask for the size in the spec. No pod restarts.
    acts_on: cluster
    properties: {disruptive: no, live_read: no}
  label:
    doc: Mark the claim for deletion.
    acts_on: cluster
    properties: {disruptive: no, live_read: no}
  unlabel:
    doc: Remove the mark.
    acts_on: cluster
    properties: {disruptive: no, live_read: no}
  confirm:
    doc: Read everything again from the API server and decide anew.
    acts_on: cluster
    properties: {disruptive: no}
  delete:
    doc: Delete the claim and so its data.
    acts_on: cluster
    properties: {disruptive: no}

invariants:
  only-our-own:
    doc: A claim that is not this cluster's is never touched.
    outcome: [grow, label, unlabel, delete]
    requires: {owner: this}
  never-on-a-stale-read:
    doc: A cache may not show a scale-up yet.
    outcome: delete
    requires: {reading: live}
  never-one-that-is-needed:
    doc: Not one that a desired ordinal needs, that the spec names, or whose group is scaled to zero.
    outcome: delete
    requires: {need: nothing, resource: [present, deleted]}
  only-a-proven-orphan:
    doc: While the cluster exists, a claim goes only if unmounted, marked for its grace period, and all else is well.
    outcome: delete
    when: {resource: present}
    requires: {mounted: no, mark: expired, delete_orphans: yes, groups: settled, spec: valid, paused: no}
  a-needed-claim-loses-its-mark:
    doc: An old mark must not shorten the next grace period.
    when: {resource: present, spec: valid, owner: this, need: {not: nothing}, mark: [fresh, expired]}
    always: unlabel
  only-a-running-cluster-tends-its-claims:
    doc: An invalid spec does not say what is needed, and a cluster that is going needs nothing.
    since: 2
    outcome: [grow, label, unlabel, confirm]
    requires: {owner: this, resource: present, spec: valid}
  grow-only-what-is-needed:
    doc: A volume cannot shrink again.
    since: 2
    outcome: grow
    requires: {size: too_small, need: [ordinal, named, parked]}
  mark-only-an-orphan:
    doc: The grace period starts with the mark, so it must not run while anything speaks for the claim.
    since: 2
    outcome: [label, confirm]
    requires: {need: nothing, mounted: no, delete_orphans: yes, groups: settled, paused: no}
  mark-once:
    doc: A new mark starts the grace period again, and the claim would never go.
    since: 2
    outcome: label
    requires: {mark: absent}
  confirm-only-a-deletion:
    doc: A live read is costly, and confirming one again would never end.
    since: 2
    outcome: confirm
    requires: {mark: expired, reading: cached}
  an-orphan-keeps-its-mark:
    doc: Otherwise its grace period would never end.
    since: 2
    outcome: unlabel
    requires:
      - {mark: [fresh, expired], need: [ordinal, named, parked]}
      - {mark: [fresh, expired], mounted: yes}
      - {mark: [fresh, expired], delete_orphans: no}
      - {mark: [fresh, expired], inherited: yes}
  a-takeover-deletes-no-claim:
    doc: The Go operator had not deleted it either, and nobody can say why.
    since: 2
    outcome: [label, confirm, delete]
    when: {resource: present}
    requires: {inherited: no}
