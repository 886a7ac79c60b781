language: 2
doc: >-
  Which pod goes next when a template has changed, and whether it may go now. Nothing is stored
  between passes; the pods' revisions are the state.
use: cluster
entry: entry

next:
  doc: The first outdated pod in the sweep.
  first: {revision: outdated}
  by: sweep

facts:
  templates:
    doc: >-
      Whether both StatefulSets carry the rendered template, and their status describes it. Behind a
      write fence, the last attempt to write the cluster's objects and its status must also have worked.
    values: [settled, changing]
  membership:
    doc: What the membership decision does in this pass.
    outcome_of: memgraph/membership
    from:
      waiting: [wait, hold]
      repairing: [register, readdress, finish_adding]
      disrupting: [promote, hand_over, abdicate, unregister, shrink, pass_leadership, remove_leftover]
    values:
      settled: Nothing is outstanding.
      waiting: Something is outstanding and has to wait.
      repairing: It registers a member or corrects an address.
      disrupting: It moves MAIN or leadership, or removes a member.
  rollout:
    doc: Whether the lifecycle still waits for this spec.
    values: [open, succeeded]
  paused:
    doc: The annotation rollbook.io/paused is set, to anything but false.
    values: [yes, no]
  approval:
    doc: Whether a person has to approve the MAIN's restart, and has.
    values:
      not_required: The annotation rollbook.io/supervised is absent or false.
      granted: The annotation rollbook.io/approve names the wanted revision.
      missing: It does not.
  fencing:
    doc: The spec asks for writes to stop before the MAIN restarts. A switchover raises its own fence, and does not count.
    values: [yes, no]
  main_writes:
    doc: Whether a write could still commit on the MAIN. It is asked only when the MAIN may be about to go.
    outcome_of: memgraph/writes
    values: [accepted, refused, unknown]
  downgrade:
    doc: Whether the wanted image is of an older release than one that has served as MAIN.
    outcome_of: memgraph/downgrade
    values: [none, held, accepted]
    usually: none
  setback:
    doc: Whether an attempt to restart or move the MAIN has failed, and the pause after it is still running.
    values: [none, recent]
    usually: none
  others_down:
    doc: Other pods, of either set, that are not ready.
    count: {pod: {not: ready}}
    except: next
  coordinators_not_up:
    doc: Other coordinators that the leader does not reach for certain.
    count: {set: coordinator, health: {not: up}}
    except: next
  data_not_up:
    doc: Data instances that the leader does not reach for certain.
    count: {set: data, health: {not: up}}
  catching_up:
    doc: Replicas that this roll has restarted and that are not back for certain.
    count:
      - {set: data, role: {not: main}, revision: current, age: newer, health: {not: up}}
      - {set: data, role: {not: main}, revision: current, age: newer, lag: {not: caught_up}}
  data_in_doubt:
    doc: Data pods that are on their way to the current revision, or down on it.
    count:
      - {set: data, wanted: {not: leaving}, pod: [terminating, missing]}
      - {set: data, wanted: {not: leaving}, pod: [degraded, unready], revision: {not: outdated}}
  data_working:
    doc: Data pods that work on the current revision.
    count: {set: data, pod: ready, revision: current}
  coordinators_in_doubt:
    doc: Coordinator pods that are on their way to the current revision, or down on it.
    count:
      - {set: coordinator, wanted: {not: leaving}, pod: [terminating, missing]}
      - {set: coordinator, wanted: {not: leaving}, pod: [degraded, unready], revision: {not: outdated}}
  coordinators_working:
    doc: Coordinator pods that work on the current revision.
    count: {set: coordinator, pod: ready, revision: current}

texts:
  wanted_revision: The data StatefulSet's wanted revision, which an approval has to name.
  releases: The release that has served as MAIN and the wanted one, as an acceptance has to name them.
  setback_cause: Why the last attempt failed.

outcomes:
  done:
    doc: Every pod runs the wanted template.
    properties: {workloads: complete}
  wait:
    doc: Delete nothing in this pass.
    properties: {waits_for: database}
    postpones: [done, fence, replace, restart]
    reasons:
      WorkloadsNotReady:
        doc: A pod is not ready, or a StatefulSet has not caught up.
        properties: {waits_for: kubernetes}
        help: If it lasts, read that pod's events and log. Fixing or reverting the spec resumes the roll by itself.
        because:
          - {templates: changing}
          - {others_down: {min: 1}, next: none}
          - {others_down: {min: 1}, next.pod: [ready, degraded]}
          - {next.pod: [terminating, missing]}
          - {next.pod: unready, next.health: [up, unconfirmed]}
          - {data_in_doubt: {min: 1}, data_working: 0}
          - {coordinators_in_doubt: {min: 1}, coordinators_working: 0}
      MembershipInProgress:
        doc: Members are being added, removed or repaired. The roll comes after that.
        properties: {waits_for: membership}
        help: Keep waiting. The condition Converged says what the operator is doing.
        because:
          - {templates: settled, membership: disrupting}
          - {templates: settled, membership: [waiting, repairing], view: [established, fresh]}
      NoCoordinatorLeader:
        doc: No coordinator is confirmed as the Raft leader, so roles and health are unknown.
        help: If it lasts, check the coordinators' logs, the licence, and that the operator can reach port 7687.
        because: {templates: settled, view: {not: established}}
      NoMainElected:
        doc: No MAIN is known to serve.
        help: The coordinators fail over by themselves once a replica answers. If none can, bring the MAIN's pod back.
        because:
          - {<<: &led {templates: settled, view: [established, fresh], others_down: 0, membership: settled}, serving_mains: 0}
          - {<<: *led, next.role: main, next.health: {not: up}}
      MemberNotUp:
        doc: The leader cannot confirm that it reaches a member, or reports no role for it.
        help: If it lasts, check that pod's log and network, or delete the pod.
        because:
          - {<<: *led, next.role: unknown}
          - {<<: *led, next.role: [follower, leader], serving_mains: {min: 1}, coordinators_not_up: {min: 1}}
          - {<<: *led, next: none, serving_mains: {min: 1}, coordinators_not_up: {min: 1}}
          - {<<: *led, next: none, serving_mains: {min: 1}, data_not_up: {min: 1}}
      WaitingForCatchUp:
        doc: A restarted replica does not yet hold every commit.
        help: A new volume needs a full resync. If the lag does not fall, repair that replica, or delete its claim and pod to resync it.
        because:
          - {<<: &replica {<<: *led, next.role: replica, serving_mains: {min: 1}}, lag_report: unknown, catching_up: 0}
          - {<<: *replica, lag_report: {not: unsupported}, catching_up: {min: 1}, login: {not: refused}}
          - {<<: *replica, lag_report: {not: unsupported}, catching_up: {min: 1}, unproven: 0}
      NoCaughtUpSurvivor:
        doc: No replica could take over from the MAIN without losing commits.
        help: The cluster keeps serving. Repair a replica, or delete its claim and pod to resync it; the roll then resumes.
        because:
          - {<<: &main {<<: *led, next.role: main, next.health: up, lag_report: {not: unsupported}}, survivors: 0, login: {not: refused}}
          - {<<: *main, survivors: 0, unproven: 0}
      ReplicationLagUnsupported:
        doc: This release cannot report replication lag.
        help: Reach Memgraph 3.5 or later by deleting the data pods yourself, one at a time and the MAIN last.
        properties: {needs_new_spec: yes}
        because: [{<<: *replica, lag_report: unsupported}, {<<: *main, lag_report: unsupported}]
      LoginRequired:
        doc: The MAIN refuses the operator's login, so replication cannot be confirmed.
        help: Name a Secret with a Memgraph login in spec.auth.secretRef.
        because:
          - {<<: *replica, login: refused, lag_report: {not: unsupported}, unproven: {min: 1}, catching_up: {min: 1}}
          - {<<: *main, login: refused, unproven: {min: 1}, survivors: 0}
          - {<<: *main, login: refused, fencing: yes}
      WaitingForFence:
        doc: Read-only mode is set and has not reached the MAIN yet.
        help: Keep waiting. If it lasts, the operator allows writes again and retries later. Then check that the coordinators reach the MAIN.
        properties: {waits_for: fence}
        because: {<<: *main, survivors: {min: 1}, fencing: yes, read_only: set, main_writes: accepted, login: {not: refused}}
      FenceUnavailable:
        doc: The spec asks for a write fence, and it cannot be set or seen.
        help: The fence needs Memgraph 3.12 or later and a login that may write. Provide both, or set spec.fenceWrites to false.
        because:
          - {<<: *main, fencing: yes, login: {not: refused}, read_only: unknown}
          - {<<: *main, fencing: yes, login: {not: refused}, main_writes: unknown}
          - {templates: settled, next.role: main, next.pod: unready, fencing: yes, read_only: unknown}
      RetryPending:
        doc: The last attempt to restart or move the MAIN failed. Writes go on until the next.
        help: Remove the cause that the message names. The operator tries again by itself, at growing intervals.
        because: {setback: recent, next.role: main}
  hold:
    doc: Delete nothing until a person says so. The progress deadline does not run.
    properties: {workloads: held}
    postpones: [done, fence, replace, restart]
    reasons:
      Paused:
        doc: The resource is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {paused: yes, next: found}
      AwaitingApproval:
        doc: The roll is supervised and has reached the MAIN.
        help: Run `rollbook approve`, or set the annotation rollbook.io/approve to the revision in the message.
        because: {<<: *led, next.role: main, approval: missing, paused: no}
      DowngradeHeld:
        doc: The wanted release cannot read the files of one that has served as MAIN. It would start with old data or none.
        help: Go back to the newer image. To lose the data instead, set the annotation rollbook.io/accept-downgrade to the value in the message.
        properties: {needs_new_spec: yes}
        because: {downgrade: held}
  fence:
    doc: Stop writes ahead of the MAIN's deletion.
    acts_on: cluster
    properties: {disruptive: yes}
  replace:
    doc: Delete an outdated pod that serves nothing.
    acts_on: next
    properties: {disruptive: yes}
  restart:
    doc: Delete an outdated pod that serves.
    acts_on: next
    properties: {disruptive: yes}
  roll_back:
    doc: Delete a data pod for a downgrade whose loss is accepted. No replica of the older release will catch up.
    acts_on: next
    properties: {disruptive: yes}

invariants:
  only-on-a-settled-template:
    doc: A stale StatefulSet status names the wrong pods as outdated, and a pause means no deletion.
    outcome: [restart, replace, fence]
    requires: {templates: settled, paused: no, next.pod: [ready, degraded, unready]}
  one-at-a-time:
    doc: A serving pod goes only while every other pod of either set is ready.
    outcome: restart
    requires: {others_down: 0}
  never-on-unknown:
    doc: A serving pod goes only when a believed leader says what it is.
    outcome: restart
    requires: {view: established, next.role: [replica, main, follower, leader]}
  scale-first:
    doc: A scale's handover and a roll's failover must never move the MAIN at once.
    outcome: restart
    requires: {membership: settled}
  replica-needs-a-main:
    doc: While the MAIN is down, a replica may be the only copy left.
    outcome: restart
    when: {next.role: replica}
    requires: {serving_mains: {min: 1}}
  replica-waits-for-catch-up:
    doc: Each replica that goes lowers the number of copies of recent writes.
    outcome: restart
    when: {next.role: replica}
    requires: {catching_up: 0, lag_report: supported}
  main-needs-a-survivor:
    doc: The coordinators promote the best replica that they reach, however stale it is.
    outcome: restart
    when: {next.role: main, data: {not: 1}}
    requires: {survivors: {min: 1}, next.health: up}
  main-needs-its-approval:
    doc: A supervised roll stops before the MAIN.
    outcome: restart
    when: {next.role: main}
    requires: {approval: [not_required, granted]}
  main-goes-behind-its-fence:
    doc: With fencing on, no write may slip in between the survivor check and the restart.
    outcome: restart
    when: {next.role: main, data: {not: 1}, fencing: yes}
    requires: {read_only: set, main_writes: refused}
  fence-only-before-the-main:
    doc: A fence stops all writes, so it goes up only when asked for and the MAIN is next.
    outcome: fence
    requires: {fencing: yes, next.role: main, read_only: unset}
  fence-only-when-the-main-can-go:
    doc: A MAIN that serves keeps taking writes until nothing else holds its restart back.
    outcome: fence
    when: [{next.pod: {not: unready}}, {next.health: [up, unconfirmed]}]
    requires: {view: established, membership: settled, others_down: 0, survivors: {min: 1}, approval: [not_required, granted]}
  a-down-main-goes-behind-its-fence:
    doc: It may start again just ahead of its deletion, and take a write that the replicas miss. Up to 3.12 it has no role, and needs no fence since such a write fails.
    outcome: replace
    when: {fencing: yes, history: used, data: {not: 1}, next.set: data, next.pod: unready}
    requires:
      - {next.role: main, read_only: set}
      - {next.role: {not: main}, view: [established, fresh]}
  coordinator-keeps-quorum:
    doc: A coordinator goes only while the others are up and no failover is needed.
    outcome: restart
    when: {next.role: [follower, leader]}
    requires: {coordinators_not_up: 0, serving_mains: {min: 1}}
  replace-only-what-serves-nothing:
    doc: A replacement skips the gates, so the pod must be down, or must never have joined.
    outcome: replace
    requires:
      - {next.pod: unready, next.health: [down, unknown]}
      - {next.pod: degraded, next.registration: absent}
      - {next.pod: degraded, history: new, mains: 0, view: [fresh, established]}
      - {history: new, view: refusing}
  one-disruption-a-pass:
    doc: A replacement does not share a pass with a change of MAIN, leader or members.
    outcome: replace
    requires: {membership: [settled, waiting, repairing]}
  bad-data-template-does-not-spread:
    doc: While a data pod is in doubt, one must be seen to work on the new template.
    outcome: replace
    when: {data_in_doubt: {min: 1}}
    requires: {data_working: {min: 1}}
  bad-coordinator-template-does-not-spread:
    doc: While a coordinator pod is in doubt, one must be seen to work on the new template.
    outcome: replace
    when: {coordinators_in_doubt: {min: 1}}
    requires: {coordinators_working: {min: 1}}
  done-means-updated:
    doc: No pod is outdated, judged by a StatefulSet that has caught up.
    outcome: done
    requires: {next: none, templates: settled}
  done-means-serving:
    doc: The last restart is checked like every other before a rollout may succeed.
    outcome: done
    when: {rollout: open}
    requires: {membership: settled, others_down: 0, serving_mains: {min: 1}, coordinators_not_up: 0, data_not_up: 0}
  a-healthy-cluster-rolls:
    doc: No policy may freeze a healthy cluster, a pair or a lone instance.
    when:
      - &healthy
        downgrade: none
        setback: none
        templates: settled
        membership: settled
        paused: no
        approval: not_required
        fencing: no
        view: established
        history: used
        lag_report: supported
        login: accepted
        next.pod: ready
        next.wanted: declared
        next.registration: registered
        next.health: up
        next.lag: caught_up
        next.role: [replica, main, follower, leader]
        mains: 1
        serving_mains: 1
        others_down: 0
        coordinators_not_up: 0
        data_not_up: 0
        catching_up: 0
        unproven: 0
        data_in_doubt: 0
        coordinators_in_doubt: 0
        data: 2
        replicas: 1
        survivors: 1
      - {<<: *healthy, data: 1, replicas: 0, survivors: 0}
      - {<<: *healthy, data: {min: 3}, replicas: {min: 2}, survivors: {min: 2}}
    always: restart
  a-fixed-template-resumes:
    doc: Nothing else replaces a pod under OnDelete, so a pod that a bad template took down must go.
    when:
      - &down
        downgrade: [none, accepted]
        setback: none
        templates: settled
        membership: [settled, waiting]
        paused: no
        fencing: no
        next.pod: unready
        next.health: [down, unknown]
        data_in_doubt: 0
        coordinators_in_doubt: 0
      - {<<: *down, fencing: yes, next.set: coordinator, next.role: {not: main}}
      - {<<: *down, fencing: yes, view: established, next.role: {not: main}}
      - {<<: *down, fencing: yes, view: established, read_only: set}
    always: replace
  a-down-main-is-fenced:
    doc: If no replica can take over, only its replacement ends the outage.
    when: {<<: *down, fencing: yes, view: established, next.role: main, read_only: unset}
    always: [fence, replace]
  a-pod-that-never-joined-does-not-stay:
    doc: It cannot be registered while it is not ready, and a MAIN may be chosen only once it is registered.
    when:
      downgrade: [none, accepted]
      setback: none
      templates: settled
      membership: [settled, waiting]
      paused: no
      next.pod: degraded
      next.registration: absent
      data_in_doubt: 0
      coordinators_in_doubt: 0
    always: replace
  a-finished-roll-ends:
    doc: A replica that lags for good does not keep a finished roll open.
    when:
      downgrade: [none, accepted]
      next: none
      templates: settled
      membership: settled
      view: established
      others_down: 0
      serving_mains: 1
      coordinators_not_up: 0
      data_not_up: 0
      catching_up: 0
    always: done
  a-restart-is-for-a-pod-that-serves:
    doc: A pod that is down is replaced, which has its own guards against a bad template.
    since: 2
    outcome: restart
    requires: {next.pod: [ready, degraded]}
  a-pod-that-serves-has-joined:
    doc: A degraded pod that never joined serves nobody, so it is replaced too.
    since: 2
    outcome: [restart, fence]
    when: {next.pod: degraded}
    requires:
      - {next.registration: {not: absent}, history: used}
      - {next.registration: {not: absent}, mains: {min: 1}}
  unready-is-not-down:
    doc: A pod that the coordinators still report up may be serving.
    since: 2
    outcome: [replace, fence]
    when: {next.pod: unready}
    requires: {next.health: [down, unknown]}
  a-survivor-needs-a-lag-report:
    doc: Without one, nothing shows that a replica holds every commit.
    since: 2
    outcome: [restart, fence]
    when: {next.role: main, next.pod: [ready, degraded], data: {not: 1}}
    requires: {lag_report: [supported, unknown], next.health: up}
  a-fence-can-be-seen:
    doc: Otherwise writes would stop, and the restart that ends the outage would never be allowed.
    since: 2
    outcome: [restart, fence]
    when: {next.role: main, next.pod: [ready, degraded], data: {not: 1}, fencing: yes}
    requires: {login: [accepted, unknown], main_writes: [accepted, refused]}
  a-lone-instance-is-not-fenced:
    doc: It has no replica that could miss a write.
    since: 2
    outcome: fence
    requires: {data: {not: 1}}
  a-down-main-is-fenced-only-when-it-can-go:
    doc: If a replica takes over meanwhile, the fence stops its writes for as long as the replacement waits.
    since: 2
    outcome: fence
    when: {next.pod: unready}
    requires:
      - &replaceable {membership: [settled, waiting, repairing], data_in_doubt: 0, coordinators_in_doubt: 0}
      - {<<: *replaceable, data_in_doubt: {min: 1}, data_working: {min: 1}}
      - {<<: *replaceable, coordinators_in_doubt: {min: 1}, coordinators_working: {min: 1}}
      - {membership: [settled, waiting, repairing], data_working: {min: 1}, coordinators_working: {min: 1}}
  a-fence-needs-a-leader:
    doc: Only a leader says which data pod is the MAIN, and whether a fence is up.
    since: 2
    outcome: [replace, fence]
    when: {fencing: yes, history: used, data: {not: 1}, next.set: data, next.pod: unready}
    requires: {view: [established, fresh]}
  a-listed-main-goes-behind-its-fence:
    doc: Once the leader lists a MAIN it may hold data, whatever the history says.
    since: 2
    outcome: replace
    when: {fencing: yes, data: {not: 1}, next.role: main, next.pod: unready}
    requires: {read_only: set}
  done-means-led:
    doc: Without a leader, nothing that is reported of the members can be believed.
    since: 2
    outcome: done
    when: {rollout: open}
    requires: {view: [established, fresh]}
  a-pause-is-a-hold:
    doc: Under a wait the progress deadline runs, and would fail a rollout that a person has paused.
    since: 2
    when: {paused: yes, templates: settled, next: found}
    always: hold
  an-approved-roll-goes-on:
    doc: An approval that is given must have its effect.
    since: 2
    when:
      - {<<: *healthy, approval: granted}
      - {<<: *healthy, approval: granted, data: 1, replicas: 0, survivors: 0}
      - {<<: *healthy, approval: granted, data: {min: 3}, replicas: {min: 2}, survivors: {min: 2}}
    always: restart
  a-fenced-main-goes:
    doc: Writes are stopped, and only the restart ends that.
    since: 2
    when:
      - &fenced {<<: *healthy, approval: [not_required, granted], fencing: yes, read_only: set, main_writes: refused}
      - {<<: *fenced, data: {min: 3}, replicas: {min: 2}, survivors: {min: 2}}
    always: restart
  a-downgrade-waits-for-a-person:
    doc: An older release skips newer files. As MAIN it resets the replicas to what it has.
    since: 2
    when: {downgrade: held}
    always: hold
  nothing-goes-in-a-held-downgrade:
    doc: The pod would come back on the older release.
    since: 2
    outcome: [done, fence, replace, restart]
    requires: {downgrade: [none, accepted]}
  a-setback-gives-writes-a-rest:
    doc: Otherwise a deletion that keeps failing would keep the fence up.
    since: 2
    outcome: [fence, replace, restart, roll_back]
    when: {next.role: main}
    requires: {setback: none}
  only-an-accepted-loss-skips-the-lag-gate:
    doc: Every other gate of a restart still holds.
    since: 2
    outcome: roll_back
    requires:
      - &rolls_back {downgrade: accepted, templates: settled, paused: no, view: established, membership: settled, others_down: 0, serving_mains: {min: 1}, next.pod: ready, next.role: replica}
      - &rolls_back_main {<<: *rolls_back, next.role: main, approval: [not_required, granted], setback: none}
  an-accepted-downgrade-goes-on:
    doc: Waiting for a replica to catch up would be waiting for ever.
    since: 2
    when: [*rolls_back, *rolls_back_main]
    always: roll_back

order:
  down-first:
    doc: A pod that is down blocks every restart, so it must not queue behind one.
    first: {pod: [unready, degraded]}
    then: {pod: ready}
  main-last:
    doc: A MAIN restarted early costs a second failover.
    first: {role: replica, pod: ready}
    then: {role: main, pod: ready}
  data-before-coordinators:
    doc: Memgraph's upgrade order.
    first: {role: [replica, main], pod: ready}
    then: {role: [follower, leader], pod: ready}
  leader-last:
    doc: A leader restarted early costs a second election.
    first: {role: follower, pod: ready}
    then: {role: leader, pod: ready}
  coordinators-return-first:
    doc: Without a leader nobody knows which data pod is the MAIN, so under a fence none can be replaced.
    since: 2
    first: {pod: unready, set: coordinator}
    then: {pod: unready, set: data}
  replacements-before-waits:
    doc: A pod that can be replaced at once must not queue behind one that waits for it, or that may never stop.
    since: 2
    first: [{pod: unready}, {pod: degraded, registration: absent}]
    then: [{pod: degraded, registration: {not: absent}}, {pod: [terminating, missing]}]
  a-departing-pod-keeps-its-turn:
    doc: The status names the first pod as the one that is restarting, and no ready pod may go before this one is back.
    since: 2
    first: {pod: [terminating, missing]}
    then: {pod: ready}
  caught-up-replicas-first:
    doc: A restarted replica has to catch up before the next may go, and one that is behind may never do so.
    since: 2
    first: {pod: ready, role: replica, lag: [caught_up, unconfirmed]}
    then: {pod: ready, role: replica, lag: [behind, unknown]}
  a-stuck-replica-goes-last:
    doc: The youngest replica may be behind only because it has just restarted. An older one is more likely stuck.
    since: 2
    first: {pod: ready, role: replica, lag: [behind, unknown], age: newer}
    then: {pod: ready, role: replica, lag: [behind, unknown], age: older}
  known-roles-first:
    doc: A pod without a role cannot restart, so it must not hold up those that go before it in any case.
    since: 2
    first: {pod: ready, role: replica}
    then: {pod: ready, role: unknown}
  an-unknown-instance-may-be-a-replica:
    doc: The MAIN and the coordinators must not overtake it.
    since: 2
    first: {pod: ready, role: unknown, set: data}
    then: [{pod: ready, role: [main, follower, leader]}, {pod: ready, role: unknown, set: coordinator}]
  known-followers-first:
    doc: A coordinator without a role cannot restart, and may be the leader.
    since: 2
    first: {pod: ready, role: [main, follower]}
    then: {pod: ready, role: unknown, set: coordinator}
  an-unknown-coordinator-may-be-a-follower:
    doc: The leader must not overtake it.
    since: 2
    first: {pod: ready, role: unknown, set: coordinator}
    then: {pod: ready, role: leader}
  silent-followers-first:
    doc: No other coordinator may go while this one is down.
    since: 2
    first: {pod: ready, role: follower, health: down}
    then: {pod: ready, role: follower, health: {not: down}}
