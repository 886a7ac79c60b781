language: 2
doc: >-
  Whether one pod may go now without a client noticing, and what has to be done first. Restarts, removals
  and evictions all pass here. A pod's peers are the other pods of its kind of server, in any group.
entry: start

facts:
  pace: {doc: Who takes the pod away., values: [gated, ordered, kubernetes], outcome_of: druid/pace}
  purpose:
    doc: Why it would go.
    outcome_of: druid/errand
    from: {standby: [standby, paused, none]}
    values:
      restart: It is to be replaced.
      removal: It is to go for good.
      eviction: A node drain wants it.
      standby: Nothing wants it now. An open gate means that an eviction could take it unannounced.
  server:
    doc: What the pod runs.
    values:
      historical: A historical.
      worker: A middle manager or an indexer.
      query: A broker or a router.
      master: A coordinator or an overlord.
  pod:
    doc: How the pod is.
    values:
      serving: Druid's container is ready.
      faltering: It was ready and is not now, but does not count as failing yet. Druid may still use it.
      idle: It has not been ready since it started, is failing, or is going.
  peers:
    doc: How its peers are, as Kubernetes sees them. Those of this pass's batch count as they were before it.
    values:
      none: It has none.
      serving: All are there and ready.
      down: One is missing, not ready, about to go, or still to be enabled after a drain.
  batch:
    doc: The pods that this pass already stops.
    values:
      empty: There is none.
      has_room: They are of this pod's group and zone, and fewer than its `rollout.maxUnavailable`.
      full: They are not.
  drain:
    doc: Whether the pod was decommissioned, disabled or taken out of its Services.
    values:
      none: It was not, or that has no effect any more.
      begun: It was.
      elapsed: A worker's drainTimeout has passed since, or `service_lag` for a broker or a router.
  cordons:
    doc: Whether the operator can read nodes, and so learns of a drain before its evictions get through.
    values: [seen, unseen]
  load:
    doc: What the leading coordinator says of all segments. Datasources whose gap is accepted do not count.
    values:
      complete: A run that began after the last historical got ready found no replica missing, or it and the brokers know of no segment.
      missing: That run found replicas missing.
      unknown: There is no such run, coordination is paused, or the answer is empty although segments exist.
  view:
    doc: What the brokers say of all segments.
    values:
      complete: Every ready broker sees every replica, or the cluster has no brokers.
      missing: One of them does not.
      unknown: One of them does not answer, or leaves out a datasource.
  cover:
    doc: Whether ready historicals outside the batch serve every segment that this one serves.
    values:
      replicated: They do.
      accepted: It serves the only replica of some segments, and rollbook.io/accept-unavailable names their datasources.
      sole: Some segment has no replica outside this pod and the batch.
      unknown: No broker has said.
  holds:
    doc: What the coordinator says that this historical has loaded.
    values: [nothing, segments, unknown]
  other_tier:
    doc: Whether historicals of another group are being decommissioned.
    values: [staying, leaving]
  joined:
    doc: Whether the overlord lists every peer of a worker, or every peer of a broker knows the segments.
    values: [yes, no]
  tasks:
    doc: What a worker runs.
    values:
      none: Nothing, as it and the overlord both say.
      reading: A streaming task that has not been asked to hand off within `hand_off_retry`.
      ending: Only tasks that end by themselves.
      unknown: It or the overlord does not answer, or the overlord has yet to learn that it is disabled.
  leaves:
    doc: How a broker or a router gets out of its Services before its process stops.
    values:
      by_hook: Its preStop hook sleeps.
      by_selector: Only if the Services stop selecting it.
      never: It is in no Service, or is the only ready pod of its group.
  role:
    doc: Whether a coordinator or an overlord leads.
    values: [leader, follower, unknown]
  followers_due:
    doc: Whether a peer that does not lead is still to be restarted.
    values: [yes, no]

texts:
  name: The pod's name.
  peer: The first peer that is down, or that has not joined.
  problem: Why Druid's answer is unknown.
  missing: The datasources that lack replicas, with their numbers.
  lone: The datasources that have segments with a single replica.
  left: The bytes that a historical still holds, or the number of a worker's tasks.

outcomes:
  open: {doc: The pod may go.}
  decommission:
    doc: Add the historical to the coordinator's decommissioningNodes.
    acts_on: cluster
    properties: {disruptive: no, waits_for: database}
  disable:
    doc: Tell the worker to take no more tasks.
    acts_on: cluster
    properties: {disruptive: no, waits_for: database}
  hand_off:
    doc: Ask the supervisors of the worker's streaming tasks to have them publish now.
    acts_on: cluster
    properties: {disruptive: no, waits_for: database}
  withdraw:
    doc: Make the group's Services select only its other pods.
    acts_on: cluster
    properties: {disruptive: no, waits_for: database}
  wait:
    doc: The pod stays for now.
    properties: {waits_for: database}
    postpones: [open, decommission, disable, hand_off, withdraw]
    reasons:
      BatchFull:
        doc: The pod goes in a later batch.
        help: Keep waiting. If it lasts, check the pods of the current batch.
        because: [{batch: full}, {batch: has_room}]
      PodNotReady:
        doc: The pod is not ready, but Druid may still use it.
        help: Keep waiting. The pod goes once it is ready again, or once it counts as stuck.
        properties: {waits_for: kubernetes}
        because: [{pod: faltering}, {pod: idle, purpose: standby}]
      PeerDown:
        doc: Another pod of the same kind of server is down.
        help: If it lasts, read that pod's events and log.
        properties: {waits_for: kubernetes}
        because: {peers: down}
      PeerNotJoined:
        doc: A ready peer has not joined the cluster yet.
        help: If it lasts, read that pod's log, and check spec.auth and spec.tls.
        because: {server: [worker, query], joined: no}
      DrainNeeded:
        doc: The pod cannot be evicted unannounced, since it has to be drained first.
        help: Cordon its node, or give the pod the annotation rollbook.io/drain with the value "true".
        properties: {waits_for: nothing}
        because: [{purpose: standby, server: worker}, {purpose: standby, server: query, leaves: by_selector}]
      DruidStateUnknown:
        doc: Druid's answer is missing, too old or incomplete.
        help: Keep waiting for the coordinator's next run. It runs once every druid.coordinator.period, and a new coordinator first waits for its startDelay. If it lasts longer, check spec.auth, spec.tls and pauseCoordination.
        because:
          - {server: historical, load: unknown}
          - {server: historical, view: unknown}
          - {server: historical, cover: unknown}
          - {server: historical, holds: unknown}
          - {server: worker, tasks: unknown}
          - {server: master, role: unknown}
      SegmentsLoading:
        doc: Some segments lack a replica.
        help: >-
          If the number does not fall, the load rules ask for more than the historicals can hold. Change the
          rules, or name the datasource in the annotation rollbook.io/accept-unavailable.
        because: {server: historical, load: missing}
      BrokersBehind:
        doc: A broker does not see every replica yet.
        help: If it lasts, check that the brokers can reach every historical.
        because: {server: historical, view: missing}
      OtherTierLeaving:
        doc: Historicals of another group are being emptied.
        help: Keep waiting. If it lasts, check that the historicals that stay have room for that group's segments.
        because: {server: historical, other_tier: leaving}
      Decommissioning:
        doc: The coordinator is moving the historical's segments away.
        help: >-
          If the size does not fall, the historicals that stay have no room, or the load rules want more replicas
          in that tier than it will have servers. Change the rules, or restore the replicas.
        because: {server: historical, purpose: removal, holds: segments}
      TasksRunning:
        doc: A disabled worker still runs tasks.
        help: Keep waiting. The worker goes when its tasks have ended, or when spec.middleManagerDrainStrategy.drainTimeout has passed.
        because: {server: worker, drain: begun, tasks: ending}
      LeavingService:
        doc: Clients are learning that the pod has left its Services.
        help: Keep waiting. The wait ends by itself after the time in the message.
        because: {server: query, drain: begun}
      FollowersFirst:
        doc: The leader goes after its followers, so that the lead changes hands only once.
        help: Keep waiting. If it lasts, see what the followers wait for with `rollbook status`.
        because: {server: master, role: leader, followers_due: yes}
  hold:
    doc: The pod stays until a person acts. The progress deadline does not run.
    properties: {workloads: held}
    postpones: open
    reasons:
      SingleReplica:
        doc: The historical serves the only replica of some segments. Queries would silently miss them.
        help: >-
          Give those datasources two replicas in their load rules, on two historicals. Or accept the gap by naming
          them, with commas between, in the annotation rollbook.io/accept-unavailable.
        because:
          - {server: historical, cover: sole, load: complete, view: complete}
          - {server: historical, cover: sole, peers: none}

invariants:
  never-two-down:
    doc: A pod that may be in use goes only while its peers are up.
    outcome: open
    when: {pace: [gated, ordered], pod: [serving, faltering]}
    requires: {peers: [none, serving]}
  a-batch-is-of-historicals:
    doc: Only for historicals can Druid say that several may go together.
    outcome: open
    requires:
      - {batch: empty}
      - {batch: has_room, pace: gated, server: historical, purpose: restart, pod: serving, cover: replicated}
  a-failed-probe-is-no-drain:
    doc: Druid does not look at probes, so it still sends queries and tasks to such a pod.
    outcome: open
    when: {pace: gated}
    requires: [{pod: serving}, {pod: idle, purpose: [restart, removal, eviction]}]
  every-replica-is-loaded:
    doc: A historical with an empty cache is ready and serves nothing. Only a later run of the coordinator tells.
    outcome: open
    when: &historical {pace: gated, pod: serving, server: historical}
    requires: {load: complete}
  the-brokers-see-every-replica:
    doc: A broker keeps a view of its own, and leaves out of its answers what it does not see.
    outcome: open
    when: *historical
    requires: {view: complete}
  no-segment-loses-its-last-replica:
    doc: Druid answers without such a segment, and reports no error.
    outcome: open
    when: *historical
    requires: {cover: [replicated, accepted]}
  emptied-before-it-is-removed:
    doc: It never comes back, so its segments have to be somewhere else first.
    outcome: open
    when: {<<: *historical, purpose: removal}
    requires: {drain: [begun, elapsed], holds: nothing}
  one-tier-at-a-time:
    doc: Each tier may be where the other's segments go.
    outcome: decommission
    requires: {<<: *historical, purpose: removal, batch: empty, peers: [none, serving], drain: none, holds: [nothing, segments], other_tier: staying}
  a-worker-is-drained:
    doc: Its tasks die with it. Where the operator cannot see a cordon, an idle worker is the best that an eviction can get.
    outcome: open
    when: &worker {pace: gated, pod: serving, server: worker}
    requires:
      - {purpose: &due [restart, removal, eviction], drain: begun, tasks: none}
      - {purpose: *due, drain: elapsed}
      - {purpose: standby, cordons: unseen, tasks: none}
  disable-only-beside-working-peers:
    doc: The successors of its streaming tasks need somewhere to run.
    outcome: disable
    requires: {<<: *worker, purpose: *due, batch: empty, peers: [none, serving], drain: none, joined: yes}
  hand-off-only-when-disabled:
    doc: Otherwise the successor can start on the same worker.
    outcome: hand_off
    requires: {<<: *worker, purpose: *due, batch: empty, peers: [none, serving], drain: begun, tasks: reading}
  peers-know-the-segments:
    doc: A broker that does not know them yet gives wrong answers.
    outcome: [open, withdraw]
    when: &query {pace: gated, pod: serving, server: query}
    requires: {joined: yes}
  out-of-its-service-first:
    doc: Clients learn late that a pod has gone. Where the operator cannot see a cordon, a drain has to end all the same.
    outcome: open
    when: {<<: *query, leaves: by_selector}
    requires: [{purpose: *due, drain: elapsed}, {purpose: standby, cordons: unseen}]
  withdraw-only-beside-serving-peers:
    doc: The Services must keep a pod.
    outcome: withdraw
    requires: {<<: *query, purpose: *due, batch: empty, peers: [none, serving], leaves: by_selector, drain: none}
  the-leader-goes-last:
    doc: Each new leader assigns no segment and no task until its start delay has passed.
    outcome: open
    when: {pace: gated, pod: serving, server: master, purpose: restart, followers_due: yes}
    requires: {role: follower}
  what-serves-nothing-may-go:
    doc: Otherwise a broken pod would keep its own correction out.
    when: {batch: empty, pod: idle, purpose: *due}
    always: open
  the-only-historical-is-named:
    doc: Under a rule that wants two replicas, it would wait for the second for ever.
    when: {<<: *historical, purpose: [restart, eviction, standby], batch: empty, peers: none, cover: sole}
    always: hold
  a-single-replica-is-named:
    doc: Only a person can choose between the gap and more replicas, so no wait may hide the question.
    when: {<<: *historical, purpose: [restart, eviction, standby], batch: empty, peers: [none, serving], load: complete, view: complete, cover: sole}
    always: hold
