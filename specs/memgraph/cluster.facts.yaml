doc: What one pass can observe of a Memgraph cluster.

members:
  doc: One for each pod that is wanted or exists, so that a missing pod counts.
  facts:
    set: {doc: The pod's StatefulSet., values: [data, coordinator]}
    wanted:
      doc: Where the pod's ordinal lies.
      values:
        declared: Within the count in the spec.
        retiring: Beyond the spec, but the StatefulSet still keeps it.
        leaving: Beyond the StatefulSet too; Kubernetes is removing it.
    pod:
      doc: What Kubernetes says of the pod.
      values:
        ready: Ready and not being deleted.
        degraded: Not Ready, yet Memgraph answers in it, as when a sidecar fails.
        unready: Not Ready, and Memgraph does not answer.
        terminating: Being deleted, even if it still shows Ready.
        missing: There is no such pod.
    revision:
      doc: Whether the pod was made from the wanted template.
      values:
        current: It was.
        outdated: It was not.
        unknown: The pod is missing, or its StatefulSet has not caught up with the spec.
    age:
      doc: The pod's creation against that of the outdated pods in its set.
      values:
        newer: No outdated pod is younger, so this roll may have restarted it.
        older: An outdated pod is younger, so this roll has not touched it.
    registration:
      doc: Whether the Raft leader lists the member.
      values:
        registered: It does.
        misaddressed: It does, with a wrong Bolt address.
        absent: It does not.
        unknown: No leader is believed.
    role:
      doc: >-
        The role that the leader reports. Releases up to 3.12 report none for a member that is down.
        Such a coordinator is a follower, and such an instance is a replica only if another is MAIN.
      values: [replica, main, follower, leader, unknown]
    health:
      doc: Whether the leader reaches the member.
      outcome_of: memgraph/health
      values:
        up: A recent probe succeeded after this container, this leader and this MAIN were first seen.
        unconfirmed: Reported up, on a probe that is old or may have reached a predecessor.
        down: Reported down.
        unknown: Not reported.
    lag:
      doc: Whether a data instance holds every commit of the MAIN.
      outcome_of: memgraph/lag
      values:
        caught_up: >-
          No database has been behind for `caught_up_after`, and that is known to be true of this container:
          the MAIN has linked to it anew, or it has taken a commit.
        behind: A database is behind, or still recovering.
        unconfirmed: Not behind by the MAIN's cached count, which may be a predecessor's or is too recent.
        unknown: Not reported.
    node:
      doc: Whether the pod's node is cordoned, or the pod has the annotation rollbook.io/drain.
      values: [open, cordoned]
    ruled_out:
      doc: An open request to move the MAIN names another instance as its successor.
      values: [yes, no]

facts:
  view:
    doc: What the coordinators say of the cluster.
    values:
      established: One leader of a formed cluster answers.
      fresh: Every coordinator answers, and each is new and leads only itself.
      leaderless: Some answer, and none leads a formed cluster.
      disputed: More than one leads a formed cluster.
      refusing: None belongs to a formed cluster, and some refuse the query, as they do without a licence.
      unreachable: None answers.
  history:
    doc: Whether any instance may hold data.
    values:
      new: No MAIN was ever seen, and no claim is older than the resource.
      used: A MAIN was seen, or a claim is older than the resource.
  lag_report:
    doc: Whether the coordinators know SHOW REPLICATION LAG, which came in 3.5.
    values: [supported, unsupported, unknown]
  login:
    doc: Whether the MAIN let the operator in. It is asked only while something may be about to restart or move.
    values: [accepted, refused, unknown]
  read_only:
    doc: The coordinators' global_read_only setting, which came in 3.12.
    values: [set, unset, unknown]
  data:
    doc: Declared data instances.
    count: {set: data, wanted: declared}
  mains:
    doc: Instances recorded as MAIN, dead or alive.
    count: {role: main}
  serving_mains:
    doc: The MAIN, if it is up.
    count: {role: main, health: up, pod: [ready, degraded]}
  survivors:
    doc: Declared replicas that could take over without losing a commit.
    count: {role: replica, wanted: declared, pod: ready, health: up, lag: caught_up}
  unproven:
    doc: Declared replicas whose lag of zero is not confirmed.
    count: {role: replica, wanted: declared, pod: ready, lag: unconfirmed}
  replicas:
    doc: Declared replicas.
    count: {role: replica, wanted: declared}

texts:
  view_problem: Why no leader is believed.
