# What the specs leave free, by the reason why. A row of a decision table lists the outcomes or reasons
# that may take some of its inputs. A row of an order table lists the ranks that its members may gain on.

Two things are outstanding, both reasons are true, and either may be reported first.:
  druid/gate/batch-full: [PodNotReady]
  druid/gate/brokers-behind: [DruidStateUnknown]
  druid/gate/drain-before-eviction: [PeerNotJoined]
  druid/gate/may-not-join: [PodNotReady]
  druid/gate/no-fresh-run: [BrokersBehind]
  druid/gate/not-listed: [OtherTierLeaving]
  druid/gate/replicas-missing: [BrokersBehind, DruidStateUnknown]
  druid/gate/withdraw-before-eviction: [LeavingService]
  druid/roll/removing: [DynamicConfigPending, VolumesGrowing]
  druid/roll/volumes-growing: [DynamicConfigPending]
  druid/roll/volumes-infeasible: [DynamicConfigPending]
  ingestion/setting/conflict: [DruidUnavailable, Refused]
  ingestion/setting/payload-first: [Conflict, Refused]
  ingestion/setting/refused: [RulesDiffer]
  ingestion/setting/unread: [Refused]
  ingestion/work/attempt-unknown: [CallUnanswered]
  ingestion/work/id-taken: [Suspended, TaskMayHaveRun]
  ingestion/work/invalid: [Paused]
  ingestion/work/never-obeyed: [SupervisorUnhealthy]
  ingestion/work/refused: [DruidUnavailable]
  ingestion/work/task-suspended: [SubmissionUnconfirmed, TaskMayHaveRun]
  lifecycle/phase/awaiting-builds: [ApplyingChanges]
  lifecycle/phase/inputs-unreadable: [ChangesFailing]
  memgraph/licence/secret-unreadable: [LicencePending]
  memgraph/login/locked-out: [LoginPending]
  memgraph/membership/half-added-waits: [LeftoverMember]
  memgraph/optional/out-of-reach: [failing, out-of-reach]
  memgraph/optional/still-needed: [still-needed]
  memgraph/optional/taken: [failing, out-of-reach]
  memgraph/optional/unavailable: [unavailable]
  memgraph/membership/no-successor: [LeadershipTransferInProgress]
  memgraph/reload/bolt-certificate-on-its-way: [SettingsPending]
  memgraph/reload/cluster-certificate-on-its-way: [SettingsPending]
  memgraph/reload/flags-behind-fence: [CertificatePending]
  memgraph/roll/another-pod-down: [MembershipInProgress, NoCoordinatorLeader]
  memgraph/roll/coordinator-template-unproven: [FenceUnavailable, NoCoordinatorLeader]
  memgraph/roll/data-template-unproven: [FenceUnavailable, NoCoordinatorLeader]
  memgraph/roll/members-moving: [FenceUnavailable, NoCoordinatorLeader, WorkloadsNotReady]
  memgraph/roll/perhaps-the-main: [FenceUnavailable]
  memgraph/roll/pods-starting: [MembershipInProgress, NoCoordinatorLeader]
  memgraph/switchover/fence-unread: [FenceUnavailable]
  memgraph/switchover/move-after-a-setback: [FenceUnavailable, LoginRequired, NoCaughtUpSurvivor]
  memgraph/switchover/move-without-login: [FenceUnavailable, NoCaughtUpSurvivor]
  memgraph/switchover/named-one-unfit: [RetryPending]
  memgraph/switchover/nobody-to-take-over: [FenceUnavailable]
  memgraph/switchover/request-gated: [RetryPending]
  memgraph/switchover/successor-cordoned: [RetryPending]
  memgraph/takeover/takeover-paused: [TakeoverDiffers]
  memgraph/upkeep/volume-growing: [SettingsPending, WorkloadsNotReady]
  memgraph/upkeep/volume-unbound: [SettingsPending]

The cluster is paused and a takeover is held as well, so no group starts under either reason.:
  druid/roll/group-manual: [Paused]
  druid/roll/group-rolling: [Paused]
  druid/roll/group-stalled: [Paused]
  druid/roll/takeover-differs: [Paused]

The rollout fails for two causes, and either may be named.:
  lifecycle/phase/expectation-missing: [ProgressDeadlineExceeded, keep]
  lifecycle/phase/roll-refused: [ExpectationMissing]
  lifecycle/verification/all-wrong: [disagreement]
  lifecycle/verification/no-revisions: [disagreement]
  lifecycle/verification/still-wrong: [disagreement]

Both values are true, and the shipped tables treat them alike.:
  druid/need/has-a-slot: [named, parked]
  druid/need/named: [parked]
  druid/pod_state/ended: [crashing]
  memgraph/lag/unreported: [behind]

Both the token and an image have changed, and builds are checked under either name.:
  lifecycle/trigger/new-token: [ImageChange]

A team may check builds more often than the shipped tables do, and may insist on an expected build.:
  lifecycle/verification/plain-spec-change: [no_pods, pending, refused]
  lifecycle/verification/agreed: [expectation_missing]
  lifecycle/verification/all-wrong: [expectation_missing]
  lifecycle/verification/no-revisions: [expectation_missing]
  lifecycle/verification/silent: [expectation_missing]
  lifecycle/verification/split-for-now: [expectation_missing]
  lifecycle/verification/still-split: [expectation_missing]
  lifecycle/verification/still-wrong: [expectation_missing]
  lifecycle/verification/vague: [expectation_missing]
  lifecycle/verification/verified: [expectation_missing]
  lifecycle/verification/wrong-for-now: [expectation_missing]

Two steps that restart nothing are due, and the other follows in the next pass.:
  druid/workload/autoscaled: [close]
  druid/workload/settings: [close]
  memgraph/reload/reload-cluster-certificate: [reload_bolt]
  memgraph/reload/set-flags: [reload_bolt, reload_cluster]
  memgraph/upkeep/apply-settings: [grow]

The server has refused both the login and the licence, and restarts for neither.:
  memgraph/licence_state/cannot-tell: [rejected]

Druid still has the task that a person has declared done, so its own result may count instead. Neither submits it again.:
  ingestion/work/said-to-have-run: [adopt]

A new cluster has no data to lose, so the coordinators may choose its first MAIN.:
  memgraph/membership/name-first-main: [abdicate]

The members had one rank, so only the tie-break ordered them.:
  druid/roll/brokers: [brokers]
  druid/roll/brokers-back: [brokers-back]
  druid/roll/coordinators: [coordinators]
  druid/roll/failing-first: [failing-first]
  druid/roll/historicals: [historicals]
  druid/roll/overlords: [overlords]
  druid/roll/routers: [routers]
  druid/roll/routers-back: [routers-back]
  druid/roll/workers: [workers]
  druid/roll/workers-back: [workers-back]
  druid/turn/held: [held]
  druid/turn/historical-evictions: [historical-evictions]
  druid/turn/the-rest: [the-rest]
  memgraph/licence/coordinators-last: [coordinators-last]
  memgraph/licence/then-replicas: [then-replicas]
  memgraph/login/any-instance: [any-instance]
  memgraph/membership/first-main: [first-main]
  memgraph/membership/leaving: [leaving]
  memgraph/membership/the-rest: [the-rest]
  memgraph/roll/departing-pods: [departing-pods]
  memgraph/roll/the-leader: [the-leader]
  memgraph/service/new-main: [new-main]
  memgraph/switchover/any-replica: [any-replica]
  memgraph/takeover/either-set: [either-set]
  runtime/agenda/housekeeping: [housekeeping]
  runtime/agenda/the-rest: [the-rest]

Between historicals and coordinators, the spec asks only that workers take a new version before overlords.:
  druid/roll/brokers: [workers]
  druid/roll/routers: [brokers, workers]
  druid/roll/overlords: [brokers, routers]
  druid/roll/brokers-back: [overlords-back, routers-back]
  druid/roll/routers-back: [overlords-back]
  druid/roll/workers-back: [brokers-back, routers-back]

The group that gains keeps its image, so it mixes no versions.:
  druid/roll/historicals: [brokers-back, routers-back, workers-back]
  druid/roll/workers: [historicals]
  druid/roll/brokers: [historicals]
  druid/roll/routers: [historicals]
  druid/roll/overlords: [historicals, workers]
  druid/roll/coordinators: [brokers, historicals, overlords, routers, workers]

Both groups are in motion already, and each takes its template without waiting for the other.:
  druid/roll/moving-back-first: [moving-first]

Neither pod serves, and the same gates apply to the replacement of each.:
  memgraph/roll/unlisted-pods: [down-coordinators, down-pods]

Neither pod can restart until the other is ready.:
  memgraph/roll/departing-pods: [degraded-pods]

Retiring followers and retiring instances pass the same gates, and neither needs the other gone.:
  memgraph/membership/retiring-followers: [retiring-main, retiring-replicas]

Neither member needs attention, and only a new cluster has a first MAIN to name.:
  memgraph/membership/the-rest: [first-main]

The steps touch different objects, and the pass takes both.:
  runtime/agenda/pruning: [housekeeping]
  runtime/agenda/the-rest: [housekeeping, pruning, the-roll, workloads]

Both pods have to go, one after the other, and each passes its own gate whichever is first.:
  druid/turn/draining: [historical-evictions]
  druid/turn/followers: [evictions]
  druid/turn/restarts: [evictions]
  druid/turn/removals: [evictions, followers, restarts]
