language: 2
doc: >-
  What a deleted DruidIngestion does about the task or supervisor in its status. It never submits anything, and leaves
  the data, the offsets, the rules and the compaction in Druid.
entry: start

facts:
  cluster:
    doc: The Druid resource that the work was sent to.
    values:
      there: It exists, or could not be read.
      going: It is being deleted.
      gone: It does not exist.
  work:
    doc: What Druid says of it.
    values:
      active: It runs.
      over: It has ended, or Druid does not know it.
      unknown: Druid has not answered, has refused the login, or has failed to stop it.
  shared: {doc: Another resource that stays has this supervisor on record., values: [yes, no]}
  doubt: {doc: A call of less than `lands_within` ago is not known to have ended., values: [yes, no]}
  waited: {doc: "The time since the deletion, against `give_up_after`.", values: [briefly, long]}

texts:
  subject: The task or supervisor.
  obstacle: Why Druid has not answered.

outcomes:
  stop: {doc: "Shut the task down, or terminate the supervisor.", acts_on: cluster}
  release: {doc: Nothing is left to stop.}
  abandon: {doc: "Let the resource go, and warn that the work may still run."}
  wait: {doc: Try again., postpones: [stop, release, abandon], properties: {waits_for: database}}

invariants:
  stop-only-our-own:
    doc: The other resource still wants it.
    outcome: stop
    requires: {work: active, shared: no, cluster: [there, going]}
  release-what-is-over:
    doc: A refused call has stopped nothing, and a late one can start it again.
    outcome: release
    requires: [{shared: yes}, {cluster: gone}, {work: over, doubt: no}, {work: over, cluster: going}, {work: over, waited: long}]
  abandon-late:
    doc: An overlord that restarts answers again soon.
    outcome: abandon
    requires: [{work: unknown, waited: long}, {work: unknown, cluster: going}]
  no-deletion-hangs:
    doc: It would block the removal of a namespace.
    when: [{cluster: [going, gone]}, {waited: long}]
    always: [stop, release, abandon]
  sharing-needs-no-warning:
    doc: The work is meant to go on, or went with its cluster.
    when: [{shared: yes}, {cluster: gone}]
    always: release
