language: 2
doc: >-
  Moves the MAIN's role to a replica that holds every commit, in place of a failover. A roll, a scale-down,
  a node drain and a person each ask for it once their own gates are open.
use: cluster
entry: start

next:
  doc: The replica that would take over.
  first: {role: replica, wanted: declared, pod: ready, health: up, lag: caught_up}
  by: successors

facts:
  enabled:
    doc: The spec sets switchover.
    values: [yes, no]
  roll:
    doc: What the roll decision does in this pass.
    values:
      restarts_main: It would delete the pod of a MAIN that serves.
      busy: It takes another step, or waits for its fence.
      idle: It is done, or waits for something else.
  membership:
    doc: What the membership decision does in this pass.
    outcome_of: memgraph/membership
    from:
      other: [settled, wait, hold, register, readdress, promote, abdicate, unregister, shrink, finish_adding, pass_leadership, remove_leftover]
    values: [hand_over, other]
  drain:
    doc: Whether the MAIN has to make way for an eviction.
    values:
      none: Its node is not cordoned, or its budget lets it be evicted as it is.
      gated: It has to, but the roll's gates would not let it restart.
      due: It has to, and they would.
  request:
    doc: Whether a person has asked for the role to move, as `memgraph/request` has it.
    values:
      none: Nobody has, or no MAIN serves.
      gated: Somebody has, but the roll's gates would not let the MAIN restart.
      due: Somebody has, and they would.
      begun: The recorded demotion was made for a request.
    usually: none
  not_updated:
    doc: Pods that a roll has yet to replace, or may have to.
    count: {revision: [outdated, unknown]}
  waited:
    doc: Whether the replicas on cordoned nodes have had `eviction_wait` to be evicted first.
    values: [yes, no]
  paused:
    doc: The annotation rollbook.io/paused is set, to anything but false.
    values: [yes, no]
  approval:
    doc: Whether a person has to approve a move outside a roll, and has.
    values: [not_required, granted, missing]
  setback:
    doc: The last attempt has failed and its pause still runs, the spec is refused, or the cluster's objects cannot be written.
    values: [none, recent]
  write_fence:
    doc: Read-only mode, as the coordinators have it.
    values:
      up: It is set.
      down: It is not.
      unsupported: The release is older than 3.12. There a write is acknowledged only if every replica has it.
      unknown: It could not be read.
  main_writes:
    doc: Whether a write could still commit on the MAIN.
    outcome_of: memgraph/writes
    values: [accepted, refused, unknown]
  recorded:
    doc: The status records a demotion, with the containers of the old MAIN and its successor.
    values: [yes, no]
  demoted:
    doc: What the recorded old MAIN says of itself. DEMOTE INSTANCE reports success even if it stays the MAIN.
    values:
      replica: It is a replica.
      main: It is still the MAIN.
      silent: It does not answer, or the leader does not list it.
      gone: Its container has ended, or its pod is being deleted.
  successor:
    doc: The recorded successor.
    values:
      unchanged: It is the same container, ready and up.
      changed: It is not, so it may lack commits.
  overdue:
    doc: The leader has listed no MAIN for longer than `demotion_wait`.
    values: [yes, no]

texts:
  main: The MAIN's pod, or that of the recorded old MAIN.
  successor_name: The recorded successor's pod.
  gate: Why the roll's gates would not let the MAIN restart.
  requested: The successor that a request names.
  token: What an approval has to name.
  setback_cause: Why the last attempt failed.

outcomes:
  none:
    doc: The role stays, or moves by a failover. The roll takes its own step.
    properties: {workloads: complete}
  wait:
    doc: Change nothing in this pass.
    properties: {waits_for: database}
    postpones: [fence, demote, promote, restore, end_transactions, restart_old]
    reasons:
      GateClosed:
        doc: The MAIN has to move, because its node is cordoned or a person has asked. That is not safe now, for the same reason that its restart would have to wait.
        help: Fix what the message names. The move then goes on.
        because: [{drain: gated, paused: no}, {drain: due, roll: [busy, restarts_main]}, {request: gated, paused: no, not_updated: 0}]
      RollInProgress:
        doc: A person wants the MAIN moved during a roll. That could make a new release the MAIN before it is approved.
        help: Finish or revert the roll, and run `rollbook switchover` again.
        because: {request: [gated, due], not_updated: {min: 1}, paused: no}
      SuccessorUnfit:
        doc: The instance that a person has named cannot take over, or every one that could is on a cordoned node.
        help: Repair that instance or uncordon its node. Or name another with `rollbook switchover --to`.
        because:
          - {request: due, paused: no, not_updated: 0, next.ruled_out: yes}
          - {request: due, paused: no, not_updated: 0, next.node: cordoned}
      WaitingForEviction:
        doc: Every replica that could take over is on a cordoned node too.
        help: Drain a replica's node first, or uncordon it.
        because: {drain: due, next.node: cordoned, waited: no, paused: no}
      RetryPending:
        doc: The last attempt failed. Writes go on until the next.
        help: Remove the cause that the message names. The operator tries again by itself, at growing intervals.
        because: {setback: recent}
      LoginRequired:
        doc: The MAIN refuses the operator's login, so its demotion could not be checked.
        help: Name a Secret with a Memgraph login in spec.auth.secretRef.
        because: {login: refused}
      NoCaughtUpSurvivor:
        doc: No replica could take over from the MAIN without losing commits.
        help: Repair a replica, or delete its claim and pod to resync it.
        because: {next: none}
      FenceUnavailable:
        doc: Read-only mode cannot be read, or the MAIN does not show whether it takes writes.
        help: If it lasts, check that the login of spec.auth may write, and has the privilege TRANSACTION_MANAGEMENT.
        because: [{write_fence: unknown}, {login: unknown}, {write_fence: [up, down], main_writes: unknown}]
      WaitingForFence:
        doc: Read-only mode has not reached the MAIN yet, or a transaction from before it is still open.
        help: Keep waiting. The operator ends open transactions itself. If it lasts, the operator allows writes again and reports that the attempt failed.
        properties: {waits_for: fence}
        because: {write_fence: up, main_writes: accepted, setback: none, login: accepted, next: found}
      WaitingForDemotion:
        doc: It is not known yet whether the old MAIN has become a replica.
        help: Keep waiting. If it lasts, check the old MAIN's pod, and that the coordinators have a leader.
        properties: {waits_for: fence}
        because:
          - {recorded: yes, view: {not: established}}
          - {recorded: yes, mains: 0, overdue: no, demoted: silent}
          - {recorded: yes, mains: 0, write_fence: unknown}
      NoMainElected:
        doc: The switchover cannot be finished or undone, so the coordinators choose a MAIN by its data.
        help: Make sure that a replica is up, so that the coordinators can promote it.
        because:
          - {recorded: yes, mains: 0, demoted: silent, overdue: yes}
          - {recorded: yes, mains: 0, demoted: gone, successor: changed}
          - {recorded: yes, mains: 0, demoted: gone, write_fence: down}
  hold:
    doc: Leave the role until a person says so. The progress deadline does not run.
    properties: {workloads: held}
    postpones: [fence, demote, promote, restore, end_transactions, restart_old]
    reasons:
      Paused:
        doc: The resource is paused, and the MAIN's node is cordoned or a person wants it moved.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: [{paused: yes, drain: [gated, due]}, {paused: yes, request: [gated, due]}]
      AwaitingApproval:
        doc: The cluster is supervised, and a scale-down or a drain has reached the MAIN.
        help: Run `rollbook approve`, or set the annotation rollbook.io/approve to the value in the message.
        because: {approval: missing}
  fence:
    doc: Stop writes.
    acts_on: cluster
    properties: {disruptive: yes, waits_for: fence}
  demote:
    doc: Record the successor, and demote the MAIN. Without a fence, its transactions are terminated first.
    acts_on: next
    properties: {disruptive: yes, waits_for: fence}
  end_transactions:
    doc: Terminate the transactions that keep the old MAIN from becoming a replica.
    acts_on: cluster
    properties: {disruptive: no, ends_outage: yes, waits_for: fence}
  restart_old:
    doc: Delete the old MAIN's pod. A terminated transaction blocks a demotion until its client next speaks, and nothing else ends it.
    acts_on: cluster
    properties: {disruptive: yes, waits_for: fence}
  promote:
    doc: Lift the operator's fence and set the successor to MAIN. In that order it takes writes at once, not after the next probe.
    acts_on: cluster
    properties: {disruptive: no, ends_outage: yes, waits_for: fence}
  restore:
    doc: Set the old MAIN to MAIN again, and pause before the next attempt.
    acts_on: cluster
    properties: {disruptive: no, ends_outage: yes, waits_for: fence}

invariants:
  a-move-has-a-cause:
    doc: Without spec.switchover a roll promotes nothing. A pause and supervision hold a drain, and supervision a scale-down.
    outcome: [fence, demote]
    requires:
      - {roll: restarts_main, enabled: yes, data: {not: 1}}
      - {membership: hand_over, approval: [not_required, granted]}
      - {membership: other, drain: due, roll: idle, paused: no, approval: [not_required, granted], next.node: open}
      - {membership: other, drain: due, roll: idle, paused: no, approval: [not_required, granted], waited: yes}
      - {membership: other, drain: none, roll: idle, request: due, paused: no, not_updated: 0, next.ruled_out: no, next.node: open}
  a-request-is-heard:
    doc: Only the roll's own step goes ahead of it without a reason.
    outcome: none
    requires: [{request: [none, begun]}, {roll: [busy, restarts_main]}]
  one-move-at-a-time:
    doc: A recorded demotion is finished or undone first.
    outcome: [none, fence, demote]
    requires: [{recorded: no}, {view: established, mains: {min: 1}}]
  writes-stop-only-if-the-move-can-end:
    doc: It needs a successor, and a login to check the demotion.
    outcome: [fence, demote]
    requires: {next: found, login: accepted, setback: none}
  a-fence-can-be-seen:
    doc: Otherwise writes would stop, and the demotion would never be allowed.
    outcome: fence
    requires: {write_fence: down, main_writes: [accepted, refused]}
  demote-behind-the-fence:
    doc: A write that commits after the successor's lag was read may be acknowledged without reaching it.
    outcome: demote
    requires: [{write_fence: up, main_writes: refused}, {write_fence: unsupported}]
  promote-only-what-was-proved:
    doc: SET INSTANCE TO MAIN checks nothing. The proof holds only for that container, and only while nothing could be written since.
    outcome: promote
    requires: &proved {recorded: yes, view: established, mains: 0, demoted: [replica, gone], successor: unchanged, write_fence: [up, unsupported]}
  restore-only-what-holds-everything:
    doc: The old MAIN holds every commit only if it is still the same container.
    outcome: restore
    requires:
      - &undo {recorded: yes, view: established, mains: 0, demoted: [replica, main], successor: changed, write_fence: {not: unknown}}
      - &lifted {recorded: yes, view: established, mains: 0, demoted: [replica, main], write_fence: down}
      - &stuck {recorded: yes, view: established, mains: 0, demoted: main, overdue: yes, write_fence: {not: unknown}, setback: recent}
      - &held {recorded: yes, view: established, mains: 0, demoted: main, overdue: yes, write_fence: {not: unknown}, paused: yes}
      - &requested {recorded: yes, view: established, mains: 0, demoted: main, overdue: yes, write_fence: {not: unknown}, request: begun}
  restart-only-what-will-not-step-down:
    doc: It was about to go in any case, it can commit nothing, and its successor holds all that it has. A person's request restarts no pod.
    outcome: restart_old
    requires: &blocked {recorded: yes, view: established, mains: 0, demoted: main, overdue: yes, successor: unchanged, write_fence: [up, unsupported], setback: none, paused: no, request: [none, gated, due]}
  an-idle-client-does-not-block-a-move:
    doc: Otherwise one forgotten transaction would hold every roll and drain.
    when: *blocked
    always: restart_old
  end-only-what-blocks-a-demotion:
    doc: A terminated transaction costs a client its work.
    outcome: end_transactions
    requires: {recorded: yes, view: established, mains: 0, demoted: main, overdue: no, successor: unchanged, write_fence: [up, unsupported]}
  a-proved-successor-is-promoted:
    doc: Until then there is no MAIN.
    when: *proved
    always: promote
  a-failed-move-is-undone:
    doc: Until then there is no MAIN.
    when: [*undo, *lifted, *stuck, *held, *requested]
    always: restore
  no-failover-in-place-of-a-move:
    doc: With this outcome the roll deletes the MAIN's pod, and a scale-down or a drain never ends.
    outcome: none
    requires:
      - {roll: [busy, idle], membership: other, drain: none}
      - {roll: restarts_main, enabled: no, membership: other}
      - {roll: restarts_main, data: 1, membership: other}
      - {roll: busy, membership: other}
  nothing-asked-nothing-done:
    doc: Any other outcome takes the place of the roll's restart of the MAIN.
    when:
      - {recorded: no, membership: other, drain: none, roll: busy}
      - {recorded: no, membership: other, drain: none, roll: idle, request: [none, begun]}
      - {recorded: no, membership: other, roll: restarts_main, enabled: no}
      - {recorded: no, membership: other, roll: restarts_main, data: 1}
    always: none

order:
  the-named-one-first:
    doc: A request waits for as long as another is next.
    first: {ruled_out: no, node: open, revision: current}
    then: {ruled_out: yes}
  off-the-cordoned-nodes:
    doc: A MAIN on a cordoned node has to move again.
    first: {node: open, revision: current}
    then: {node: cordoned}
  outdated-ones-too:
    doc: A drain waits for as long as the successor is on a cordoned node.
    first: {node: open, revision: {not: current}}
    then: {node: cordoned, revision: {not: current}}
  updated-first:
    doc: An outdated MAIN has to move again, and an older release cannot serve a newer one's files.
    first: {revision: current}
    then: {revision: {not: current}}
