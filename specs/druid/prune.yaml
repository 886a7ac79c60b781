language: 2
doc: Whether to delete one object that carries the cluster's labels and is no longer rendered. Claims have their own decision.
use: cluster
entry: entry

facts:
  owned:
    doc: The resource is the object's controlling owner.
    values: [yes, no]
  object:
    doc: What the object is.
    values:
      workload: A StatefulSet or a Deployment.
      in_use: A ConfigMap, Service or disruption budget of a removed group whose workload still exists.
      unused: Anything else.
  peers:
    doc: For a workload, the groups of the same node type that the spec lists.
    values:
      ready: All are fully ready, or there is none.
      unready: One is not.
  pods:
    doc: For a workload, whether it has pods that the operator takes away one by one.
    values: [none, leaving]
    usually: none
  inherited:
    doc: The Go operator wrote the object, and this operator has never taken it over.
    values: [yes, no]
    usually: no

texts:
  name: The object's kind and name.

outcomes:
  keep: {doc: Leave the object., postpones: delete}
  delete:
    doc: Delete the object.
    acts_on: cluster
    properties: {disruptive: no}

invariants:
  only-what-is-owned:
    doc: Labels alone do not make an object the cluster's, and an invalid spec does not say what is wanted.
    outcome: delete
    requires: {owned: yes, spec: valid}
  pods-keep-their-configuration:
    doc: What a workload uses goes after the workload.
    outcome: delete
    requires: {object: [workload, unused]}
  successors-first:
    doc: A renamed group, or one that changes kind, serves until its successor does.
    outcome: delete
    when: {object: workload}
    requires: {peers: ready, paused: no}
  pods-go-first:
    doc: Deleting the workload would take them all at once.
    since: 2
    outcome: delete
    requires: {pods: none}
  a-takeover-deletes-nothing:
    doc: The Go operator had not deleted it either, and nobody can say why.
    since: 2
    outcome: delete
    requires: {inherited: no}
