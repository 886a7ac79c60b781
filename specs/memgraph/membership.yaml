doc: >-
  Brings the coordinators' list of members in line with the spec: bootstrap, repair, scale-up and
  scale-down. It runs throughout a roll, and plans nothing in a healthy one.
use: cluster
entry: start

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

outcomes:
  settled: {doc: The members are those of the spec.}
  wait:
    doc: Change nothing in this pass.
    reasons:
      WorkloadsNotReady:
        doc: A pod is missing or not ready.
        help: If it lasts, read that pod's events and log. If only a new template can mend it, delete the pod.
      CoordinatorUnreachable:
        doc: No coordinator gives an answer.
        help: Check the coordinators' logs, the licence, the TLS certificate, and that the operator can reach port 7687.
      NoCoordinatorLeader:
        doc: No one leader of a formed cluster answers.
        help: Raft needs a majority of the coordinators with their volumes. Bring them back; if most have lost their volumes, see Recovery in the Memgraph guide.
      NoMainElected:
        doc: The leader lists no MAIN.
        help: The coordinators choose one by its data. They need a replica that is up.
      MemberNotUp:
        doc: The leader does not reach a member for certain, or reports no role for it.
        help: If it lasts, check that pod's log and network, or delete the pod.
      NoCaughtUpSurvivor:
        doc: The MAIN is retiring, and no declared replica could take over.
        help: Repair a declared replica, or raise spec.dataInstances again. If the MAIN has users, name a login in spec.auth.secretRef.
      ReplicationLagUnsupported:
        doc: The MAIN is retiring, and this release cannot report replication lag.
        help: Move the MAIN yourself with DEMOTE INSTANCE and SET INSTANCE TO MAIN.
      LeadershipTransferInProgress:
        doc: A leader was asked to yield a moment ago.
      RetirementInProgress:
        doc: A retired pod is stopping.
  register: {doc: Add the coordinator or register the instance., acts_on: next}
  readdress: {doc: Correct the member's Bolt address., acts_on: next}
  promote: {doc: Name the first MAIN., acts_on: next}
  hand_over: {doc: "Demote the MAIN, then have a new leader choose its successor by data.", acts_on: next}
  abdicate: {doc: Ask the leader to yield. A new leader also promotes a MAIN if there is none., acts_on: cluster}
  unregister: {doc: Unregister the instance or remove the coordinator., acts_on: next}
  shrink: {doc: Lower both StatefulSets to the declared counts., acts_on: cluster}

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
    when: {view: established, unregistered: 0, still_registered: 0, mains: 1, mainless: no, next.wanted: declared, next.registration: registered}
    always: settled
  a-dead-pod-does-not-block-its-removal:
    doc: A retiring member that is down takes nothing with it.
    when: {view: established, unregistered: 0, still_registered: {min: 1}, mains: 1, mainless: no, serving_mains: 1, next.wanted: retiring, next.registration: registered, next.role: [replica, follower], next.health: down}
    always: unregister

order:
  repair-before-retirement:
    doc: Members are added before any is taken away.
    first: {wanted: declared, registration: absent}
    then: {wanted: [retiring, leaving]}
  retirement-before-rest:
    doc: The outcome settled looks only at the first member, so all work must rank ahead.
    first: [{wanted: [retiring, leaving]}, {registration: [absent, misaddressed]}]
    then: {wanted: declared, registration: registered}
