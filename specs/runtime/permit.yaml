language: 2
doc: >-
  Whether the restart of one pod may begin now, for both databases. The shipped tables always say yes. A team adds its own
  rows to `start`, over facts of its own. It is not asked about an eviction, a scale-down or a repair that restarts
  nothing, so a wait here holds none of those.
entry: entry
own_facts: yes

facts:
  database:
    doc: Whose pod it is.
    values: [druid, memgraph]
  target:
    doc: What would be restarted.
    values:
      serving: A pod that is ready.
      broken: A pod that is not, or a pod of a Druid group in which one is failing. The restart may be the repair.
  under_way:
    doc: The pod is being drained, or writes are fenced or the MAIN is moving.
    values: [yes, no]

texts:
  name: The pod's name.

outcomes:
  go: {doc: Let the restart begin once its gates are open.}
  wait:
    doc: Begin no restart in this cluster. The progress deadline does not run.
    properties: {workloads: held}
    postpones: go

invariants:
  what-has-begun-is-finished:
    doc: A wait in the middle would keep a fence up or a worker disabled.
    when: {under_way: yes}
    always: go
