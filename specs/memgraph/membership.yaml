language: 2
doc: >-
  Brings the coordinators' list of members in line with the spec: bootstrap, repair, scale-up and
  scale-down. It runs throughout a roll, and plans nothing in a healthy one.
use: cluster
entry: entry

next:
  doc: The member that needs attention first. With none in need, a data instance that could be the first MAIN.
  first: {set: [data, coordinator]}
  by: queue

facts:
  mainless:
    doc: How long the leader has listed no MAIN.
    values:
      no: It lists one, or nothing is known.
      briefly: For less than a failover takes.
      long: For longer.
  yielded:
    doc: Whether a leader was asked to yield within the time that a failover takes.
    values: [recently, no]
  held:
    doc: What keeps a scale-down from its next step.
    values:
      no: Nothing does.
      paused: The annotation rollbook.io/paused.
      downgrade: A held downgrade, whose template must not be applied.
    usually: no
  half_added:
    doc: A coordinator that is in Raft without a Bolt address, because its ADD COORDINATOR timed out.
    values:
      none: There is none, or the cluster is not formed yet.
      leads: It is the leader.
      follows: It follows, and is up.
      down: It is not up.
    usually: none
  leftover:
    doc: A member that the leader lists under one of this cluster's host names, and that has no pod or place in a StatefulSet.
    values:
      none: There is none.
      down: It is reported down, and is not the MAIN.
      unconfirmed: It is not reported down yet, or is still recorded as the MAIN.
      half_added: It is a coordinator without a Bolt address. Removing it would abort the leader.
    usually: none
  listed_instances:
    doc: Data instances that the leader lists.
    count: {set: data, registration: [registered, misaddressed]}
  unlisted_instances:
    doc: Data instances that it does not.
    count: {set: data, wanted: {not: leaving}, registration: [absent, unknown]}
  missing_pods:
    doc: Declared pods that do not exist.
    count: {wanted: declared, pod: missing}
  data_unready:
    doc: Declared data pods that exist and are not ready.
    count: {set: data, wanted: declared, pod: [degraded, unready, terminating]}
  data_outdated:
    doc: Outdated data pods.
    count: {set: data, revision: outdated}
  coordinators_unready:
    doc: Declared coordinator pods that exist and are not ready.
    count: {set: coordinator, wanted: declared, pod: [degraded, unready, terminating]}
  coordinators_outdated:
    doc: Outdated coordinator pods.
    count: {set: coordinator, revision: outdated}
  coordinators_in_flux:
    doc: Coordinators that are stopping, or are declared and not listed yet.
    count:
      - {set: coordinator, pod: terminating}
      - {set: coordinator, wanted: declared, registration: [absent, unknown]}
  unregistered:
    doc: Declared members that the leader does not list.
    count: {wanted: declared, registration: [absent, unknown]}
  still_registered:
    doc: Retiring members that the leader may still list.
    count: {wanted: retiring, registration: {not: absent}}
  possible_heirs:
    doc: Retiring data instances that are ready and not listed.
    count: {set: data, wanted: retiring, registration: absent, pod: ready}
  unready_heirs:
    doc: Retiring data instances that are neither ready nor listed.
    count: {set: data, wanted: retiring, registration: absent, pod: {not: ready}}
  retiring_mains:
    doc: The MAIN, if it is retiring.
    count: {role: main, wanted: {not: declared}}
  roleless:
    doc: Data instances without a role. Up to 3.12, one of them may be a dead MAIN.
    count: {set: data, registration: {not: absent}, role: unknown}
  electable:
    doc: Replicas that the coordinators could promote.
    count: {role: replica, health: up}
  followers_up:
    doc: Coordinators that could take over leadership.
    count: {role: follower, health: up}
  others_down:
    doc: Other members whose pod is not ready. A retiring pod counts until it is unregistered.
    count:
      - {wanted: declared, pod: {not: ready}}
      - {wanted: retiring, registration: {not: absent}, pod: [unready, terminating, missing]}
    except: next
  coordinators_not_up:
    doc: Other listed coordinators that the leader does not reach for certain.
    count: {set: coordinator, registration: {not: absent}, health: {not: up}}
    except: next

texts:
  half_added_name: The half-added coordinator.
  leftover_name: The leftover member.

outcomes:
  settled: {doc: The members are those of the spec.}
  wait:
    doc: Change nothing in this pass.
    postpones: [settled, register, readdress, promote, hand_over, abdicate, unregister, shrink]
    reasons:
      WorkloadsNotReady:
        doc: A pod is missing or not ready.
        help: If it lasts, read that pod's events and log. If only a new template can mend it, delete the pod.
        because:
          - {view: [unreachable, leaderless], coordinators_unready: {min: 1}}
          - {view: [established, fresh], unregistered: {min: 1}}
          - {<<: &listed {view: [established, fresh], unregistered: 0}, history: used, mains: 0, still_registered: 0, unready_heirs: {min: 1}}
          - {<<: &led {<<: *listed, mains: {min: 1}}, next.wanted: retiring, others_down: {min: 1}}
          - {<<: *led, next.wanted: declared, next.registration: [absent, unknown]}
          - {<<: *led, next: none}
      CoordinatorUnreachable:
        doc: No coordinator gives an answer.
        help: Check the coordinators' logs, the licence, the TLS certificate, and that the operator can reach port 7687.
        because: [{view: refusing}, {view: unreachable, coordinators_unready: 0}]
      NoCoordinatorLeader:
        doc: No coordinator answers as the one leader of a formed cluster.
        help: Raft needs a majority of the coordinators with their volumes. Bring them back; if most have lost their volumes, see Recovery in the Memgraph guide.
        because: [{view: disputed}, {view: leaderless, coordinators_unready: 0}]
      NoMainElected:
        doc: The leader lists no MAIN.
        help: Make sure that a replica is up. The coordinators then promote the one with the most data.
        because:
          - {<<: *listed, mains: 0, history: new}
          - {<<: *listed, mains: 0, unready_heirs: 0}
          - {<<: *listed, mains: 0, still_registered: {min: 1}}
          - {<<: *led, next.wanted: retiring, serving_mains: 0}
      MemberNotUp:
        doc: The leader cannot confirm that it reaches a member, or reports no role for it.
        help: If it lasts, check that pod's log and network, or delete the pod.
        because:
          - {<<: &retiring {<<: *led, next.wanted: retiring, serving_mains: {min: 1}, others_down: 0}, coordinators_not_up: {min: 1}}
          - {<<: *retiring, next.role: unknown}
          - {<<: *retiring, next.role: main, next.health: {not: up}}
      NoCaughtUpSurvivor:
        doc: The MAIN is retiring, and no declared replica could take over.
        help: Repair a declared replica, or raise spec.dataInstances again. If the MAIN has users, name a login in spec.auth.secretRef.
        because:
          - {<<: *retiring, survivors: 0, next.role: [replica, main], retiring_mains: {min: 1}, lag_report: {not: unsupported}}
          - {<<: *retiring, survivors: 0, next.role: main, retiring_mains: 0}
      ReplicationLagUnsupported:
        doc: The MAIN is retiring, and this release cannot report replication lag.
        help: Move the MAIN yourself with DEMOTE INSTANCE and SET INSTANCE TO MAIN.
        because: {<<: *retiring, coordinators_not_up: 0, next.role: [replica, main], retiring_mains: {min: 1}, lag_report: unsupported}
      LeadershipTransferInProgress:
        doc: The leading coordinator was asked a moment ago to give up the lead.
        help: Keep waiting. If it comes back again and again, read the coordinators' logs.
        because: {<<: *retiring, next.role: [main, leader, unknown], coordinators_not_up: 0, yielded: recently}
      RetirementInProgress:
        doc: A pod that a scale-down removes is stopping.
        help: Keep waiting. If it lasts, check that pod's node and finalizers.
        because: {<<: *led, next.wanted: leaving}
      RepairInProgress:
        doc: A half-added or leftover member has to be mended before the others.
        help: If it lasts, check that the coordinator in the message runs.
        because:
          - {view: established, half_added: [follows, down]}
          - {<<: *led, view: established, leftover: [down, unconfirmed]}
      LeftoverMember:
        doc: Raft holds a coordinator that has no pod and cannot be removed. A restart could cost the quorum.
        help: Raise spec.coordinators until it has a pod, wait for Converged, and lower it again.
        because: {<<: *led, view: established, leftover: half_added}
  hold:
    doc: Take no member away until a person says so. The progress deadline does not run.
    properties: {workloads: held}
    reasons:
      Paused:
        doc: The resource is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because: {held: paused, next.wanted: retiring}
      DowngradeHeld:
        doc: The spec also asks for a downgrade that nobody has accepted.
        help: Go back to the newer image.
        because: {held: downgrade, next.wanted: retiring}
  finish_adding:
    doc: Have the half-added leader add itself. No other leader can.
    acts_on: cluster
    properties: {disruptive: no}
  pass_leadership:
    doc: Ask the leader to yield, so that the half-added coordinator may lead.
    acts_on: cluster
    properties: {disruptive: yes}
  remove_leftover:
    doc: Unregister the leftover instance or remove the leftover coordinator. Its volume stays.
    acts_on: cluster
    properties: {disruptive: yes}
  register:
    doc: Add the coordinator or register the instance.
    acts_on: next
    properties: {disruptive: no}
  readdress:
    doc: Correct the member's Bolt address.
    acts_on: next
    properties: {disruptive: no}
  promote:
    doc: Name the first MAIN.
    acts_on: next
    properties: {disruptive: yes}
  hand_over:
    doc: Have `memgraph/switchover` move the role to a declared replica.
    acts_on: next
    properties: {disruptive: yes}
  abdicate:
    doc: Ask the leader to yield. A new leader also promotes a MAIN if there is none.
    acts_on: cluster
    properties: {disruptive: yes}
  unregister:
    doc: Unregister the instance or remove the coordinator.
    acts_on: next
    properties: {disruptive: yes}
  shrink:
    doc: Lower both StatefulSets to the declared counts.
    acts_on: cluster
    properties: {disruptive: yes}

invariants:
  only-a-believed-leader:
    doc: A wiped coordinator leads itself. Changes go only to a formed cluster's leader, or form one.
    outcome: [register, readdress, promote, hand_over, abdicate, unregister, shrink, settled]
    requires: {view: [established, fresh]}
  register-behind-the-gate:
    doc: Registration succeeds even for a pod that does not exist. One unready pod in a set is tolerated. A retiring instance may be stale, so it must not join while a dead MAIN awaits a failover.
    outcome: register
    requires:
      - next.wanted: declared
        next.registration: absent
        next.pod: ready
        missing_pods: 0
        data_unready: {max: 1}
        coordinators_unready: {max: 1}
      - {next.wanted: retiring, next.set: data, next.registration: absent, next.pod: ready, history: used, mains: 0, roleless: 0}
  old-data-joins-a-steady-raft:
    doc: A new leader that finds no MAIN promotes one of the instances listed so far, which may be stale.
    outcome: register
    when: {history: used, mains: 0, next.set: data}
    requires: {coordinators_in_flux: 0}
  readdress-only-the-misaddressed:
    doc: Only a declared member's wrong address is changed.
    outcome: readdress
    requires: {next.wanted: declared, next.registration: misaddressed}
  promote-only-at-first-bootstrap:
    doc: The operator cannot compare data, so it names a MAIN only where there is none to lose. A roll never promotes.
    outcome: promote
    requires: {history: new, mains: 0, roleless: 0, unregistered: 0, next.wanted: declared, next.role: replica, next.health: up, next.pod: ready}
  handover-needs-a-survivor:
    doc: A demotion stops writes until a successor is chosen, so it is gated like the MAIN's restart.
    outcome: hand_over
    requires: {next.wanted: retiring, next.role: main, next.health: up, survivors: {min: 1}, others_down: 0, coordinators_not_up: 0, yielded: no}
  yield-has-a-cause:
    doc: A yield restarts failure detection, so it is rare, and never races a failover.
    outcome: abdicate
    requires:
      - {mainless: long, yielded: no, unregistered: 0, electable: {min: 1}, followers_up: {min: 1}}
      - {next.wanted: retiring, next.role: leader, yielded: no, others_down: 0, coordinators_not_up: 0, serving_mains: {min: 1}}
  every-heir-stands:
    doc: If Raft was lost during a scale-down, a retiring instance may hold the only copy of a write.
    outcome: abdicate
    when: {history: used, mains: 0}
    requires: [{possible_heirs: 0, unready_heirs: 0}, {possible_heirs: 0, still_registered: {min: 1}}]
  unregister-only-the-retiring:
    doc: Never the MAIN, the leader, a declared member or one whose role is unknown.
    outcome: unregister
    requires: {next.wanted: retiring, next.role: [replica, follower], serving_mains: {min: 1}}
  unregistering-counts-as-a-restart:
    doc: Removing a member that serves takes a pod out of the cluster.
    outcome: unregister
    when: {next.health: {not: down}}
    requires: {others_down: 0, coordinators_not_up: 0}
  keep-the-retiring-main-a-successor:
    doc: A retiring replica may be the only good copy beside a retiring MAIN.
    outcome: unregister
    when: {next.role: replica, next.health: {not: down}, retiring_mains: {min: 1}}
    requires: {survivors: {min: 1}}
  shrink-last:
    doc: A pod goes only after the coordinators have let go of it.
    outcome: shrink
    requires: {view: [established, fresh], still_registered: 0, next.wanted: retiring}
  old-data-stays-until-there-is-a-main:
    doc: Without one, nothing says that a retiring instance does not hold the only copy of a write.
    outcome: shrink
    when: {history: used}
    requires: {mains: {min: 1}}
  settled-means-complete:
    doc: A roll relies on this outcome to know that no scale is under way.
    outcome: settled
    requires: {unregistered: 0, mains: {min: 1}, next.wanted: declared, next.registration: registered}
  a-complete-cluster-is-left-alone:
    doc: Whatever its pods are doing, a fully registered cluster with a MAIN needs nothing.
    when: {half_added: none, leftover: none, view: established, unregistered: 0, still_registered: 0, mains: 1, mainless: no, next.wanted: declared, next.registration: registered}
    always: settled
  a-dead-pod-does-not-block-its-removal:
    doc: A retiring member that is down takes nothing with it.
    when: {half_added: none, leftover: none, held: no, view: established, unregistered: 0, still_registered: {min: 1}, mains: 1, mainless: no, serving_mains: 1, next.wanted: retiring, next.registration: registered, next.role: [replica, follower], next.health: down}
    always: unregister
  newcomers-first:
    doc: Until every declared member is listed, the counts that the other steps rely on leave some out.
    since: 2
    outcome: [readdress, hand_over, abdicate, unregister, shrink]
    requires: {unregistered: 0}
  register-only-what-is-missing:
    doc: A retiring instance returns only when a failover has had its time, and with every other that may hold the newest data.
    since: 2
    outcome: register
    requires:
      - {next.wanted: declared, unregistered: {min: 1}}
      - {next.wanted: retiring, unregistered: 0, mainless: long, unready_heirs: 0}
      - {next.wanted: retiring, unregistered: 0, mainless: long, still_registered: {min: 1}}
  an-unready-instance-is-tolerated-only-in-a-roll:
    doc: Outside a roll it is still starting, and the cluster is formed with all its pods.
    since: 2
    outcome: register
    when: {next.wanted: declared, data_unready: 1}
    requires: {data_outdated: {min: 1}}
  an-unready-coordinator-is-tolerated-only-in-a-roll:
    doc: Outside a roll it is still starting, and the cluster is formed with all its pods.
    since: 2
    outcome: register
    when: {next.wanted: declared, coordinators_unready: 1}
    requires: {coordinators_outdated: {min: 1}}
  retire-only-beside-a-main:
    doc: Without a MAIN that serves, any listed member may be needed for the failover.
    since: 2
    outcome: [hand_over, unregister]
    requires: {mains: {min: 1}, serving_mains: {min: 1}, still_registered: {min: 1}}
  a-successor-needs-a-lag-report:
    doc: Without one, nothing shows that a declared replica holds every commit of the retiring MAIN.
    since: 2
    outcome: [hand_over, unregister]
    when: {next.role: [replica, main], next.health: {not: down}, retiring_mains: {min: 1}}
    requires: {lag_report: [supported, unknown]}
  the-two-causes-of-a-yield-do-not-mix:
    doc: Without a MAIN the cause is to get one. With a MAIN it is a leader that has to retire.
    since: 2
    outcome: abdicate
    requires:
      - {mains: 0, mainless: long, electable: {min: 1}, followers_up: {min: 1}}
      - {mains: {min: 1}, serving_mains: {min: 1}, still_registered: {min: 1}, next.wanted: retiring, next.role: leader, others_down: 0, coordinators_not_up: 0}
  a-pause-holds-a-scale-down:
    doc: Each of its steps takes a member, a pod or writes away. Getting a MAIN where there is none is a repair, and goes on.
    since: 2
    outcome: [hand_over, abdicate, unregister, shrink]
    when: {next.wanted: retiring, mains: {min: 1}}
    requires: {held: no}
  a-pause-keeps-the-pods:
    doc: Shrinking deletes pods, and applies the wanted template.
    since: 2
    outcome: shrink
    requires: {held: no}
  a-hold-stops-no-repair:
    doc: New members still join, and a cluster without a MAIN still gets one.
    since: 2
    outcome: hold
    requires:
      - {view: [established, fresh], unregistered: 0, mains: {min: 1}}
      - {view: [established, fresh], unregistered: 0, history: new, still_registered: 0}
  half-added-members-first:
    doc: No other leader can add it, and once its pod is gone it can never be removed.
    since: 2
    outcome: [settled, register, readdress, promote, hand_over, abdicate, unregister, shrink]
    when: {view: established}
    requires: {half_added: none}
  leftovers-first:
    doc: A leftover coordinator counts towards the quorum, so a restart or a removal could take the quorum away.
    since: 2
    outcome: [settled, readdress, hand_over, abdicate, unregister, shrink]
    when: {view: established, unregistered: 0, mains: {min: 1}}
    requires: {leftover: none}
  only-the-leader-adds-itself:
    doc: Any other leader refuses for ever.
    since: 2
    outcome: finish_adding
    requires: &leads {view: established, half_added: leads}
  a-half-added-leader-is-added:
    doc: It may not lead for long.
    since: 2
    when: *leads
    always: finish_adding
  leadership-passes-only-to-mend:
    doc: A new leader that finds no MAIN promotes one of the instances listed so far, and restarts the detection of a dead one.
    since: 2
    outcome: pass_leadership
    requires:
      - &passes {view: established, half_added: follows, yielded: no, serving_mains: {min: 1}}
      - &passes_early {view: established, half_added: follows, yielded: no, listed_instances: 0}
      - &passes_for_a_main {view: established, half_added: [follows, down], yielded: no, mainless: long, unlisted_instances: 0, electable: {min: 1}, followers_up: {min: 1}}
  a-half-added-follower-gets-its-turn:
    doc: Nothing else mends it, and while it waits nothing else gets the cluster a MAIN.
    since: 2
    when: [*passes, *passes_early, *passes_for_a_main]
    always: pass_leadership
  only-a-dead-leftover-is-removed:
    doc: Until a MAIN serves, a leftover instance may hold the only copy of a write.
    since: 2
    outcome: remove_leftover
    requires: &removable {held: [no, downgrade], view: established, half_added: none, leftover: down, unregistered: 0, mains: {min: 1}, serving_mains: {min: 1}}
  a-dead-leftover-is-removed:
    doc: Nothing else goes on while it is listed.
    since: 2
    when: *removable
    always: remove_leftover

order:
  repair-before-retirement:
    doc: Members are added before any is taken away.
    first: {wanted: declared, registration: absent}
    then: {wanted: [retiring, leaving]}
  retirement-before-rest:
    doc: The outcome settled looks only at the first member, so all work must rank ahead.
    first: [{wanted: [retiring, leaving]}, {registration: [absent, misaddressed]}]
    then: {wanted: declared, registration: registered}
  raft-before-data:
    doc: Instances that hold data are registered only once every coordinator is.
    since: 2
    first: {wanted: declared, registration: absent, pod: ready, set: coordinator}
    then: {wanted: declared, registration: absent, pod: ready, set: data}
  ready-newcomers-first:
    doc: A pod that is not ready cannot be registered, and must not hold up those that can.
    since: 2
    first: {wanted: declared, registration: absent, pod: ready}
    then: {wanted: declared, registration: absent, pod: {not: ready}}
  newcomers-before-addresses:
    doc: Nothing else happens until they are registered, so no other member may be in their way.
    since: 2
    first: {wanted: declared, registration: absent}
    then: {wanted: declared, registration: misaddressed}
  addresses-before-retirement:
    doc: A wrong address misroutes clients, and a retirement can wait for a long time.
    since: 2
    first: {wanted: declared, registration: misaddressed}
    then: {wanted: [retiring, leaving]}
  heirs-first:
    doc: No MAIN is chosen until they are registered again, and nothing retires without a MAIN.
    since: 2
    when: {mainless: long, history: used}
    first: {wanted: retiring, set: data, registration: absent, pod: ready}
    then:
      - {wanted: retiring, registration: {not: absent}}
      - {wanted: retiring, pod: {not: ready}}
      - {wanted: retiring, set: coordinator}
  the-dead-retire-first:
    doc: A member that is down blocks the removal of every other, and needs no gate itself.
    since: 2
    first: {wanted: retiring, role: [replica, follower], health: down}
    then:
      - {wanted: retiring, registration: {not: absent}, health: {not: down}}
      - {wanted: retiring, registration: {not: absent}, role: [main, leader, unknown]}
  the-unready-retire-next:
    doc: A pod that is not ready blocks the removal of every other.
    since: 2
    first: {wanted: retiring, role: [replica, follower], pod: {not: ready}}
    then:
      - {wanted: retiring, registration: {not: absent}, health: {not: down}, pod: ready}
      - {wanted: retiring, registration: {not: absent}, role: [main, leader, unknown]}
  replicas-retire-before-the-main:
    doc: Otherwise the coordinators could choose a retiring replica as its successor.
    since: 2
    first: {wanted: retiring, role: replica}
    then: {wanted: retiring, registration: {not: absent}, role: main}
  the-leader-retires-last:
    doc: It cannot choose its successor, which could be another retiring coordinator. A member without a role cannot retire at all.
    since: 2
    first: {wanted: retiring, role: [replica, main, follower]}
    then: {wanted: retiring, registration: {not: absent}, role: [leader, unknown]}
  listed-before-unlisted:
    doc: The StatefulSets shrink only when no retiring member is listed, so an unlisted one would wait for ever.
    since: 2
    first: {wanted: retiring, registration: {not: absent}}
    then:
      - {wanted: retiring, registration: absent, role: unknown, pod: {not: ready}}
      - {wanted: retiring, registration: absent, role: unknown, set: coordinator}
  listed-before-unlisted-instances:
    doc: The same holds for a ready instance, unless it has to be registered again.
    since: 2
    when: [{mainless: [no, briefly]}, {history: new}]
    first: {wanted: retiring, registration: {not: absent}}
    then: {wanted: retiring, registration: absent, role: unknown}
  retiring-before-leaving:
    doc: A pod that is slow to stop must not hold up the members that still have to retire.
    since: 2
    first: {wanted: retiring}
    then: {wanted: leaving}
  a-first-main-is-found:
    doc: The first MAIN is the member that comes first, so it must be a data instance that is ready.
    since: 2
    when: {history: new}
    first: {wanted: declared, registration: registered, set: data, pod: ready}
    then:
      - {wanted: declared, registration: registered, set: coordinator}
      - {wanted: declared, registration: registered, pod: {not: ready}}
