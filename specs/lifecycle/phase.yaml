language: 2
doc: >-
  The phase of a rollout, which is what a pipeline waits for. A rollout is one generation of the spec
  together with the inputs that it refers to. The phase is a verdict only: the database's own gates
  decide whether pods keep rolling.
published: Phases
entry: entry

facts:
  rollout:
    doc: Whether the status already records this generation and these inputs.
    values: [same, new]
  phase:
    doc: The recorded phase, which belongs to an earlier rollout if this one is new.
    values: [none, Pending, InProgress, Succeeded, Failed]
  spec:
    doc: Whether the spec can be rolled out.
    values:
      valid: Nothing is known to be wrong with it.
      invalid: It cannot be read or rendered, or Kubernetes refuses an object rendered from it.
  inputs:
    doc: What the spec refers to and restarts pods for, such as extraCommonConfig.
    values: [read, unreadable]
  workloads:
    doc: The outcome of the database's own tables.
    values:
      rolling: Pods are being created or replaced, or have yet to settle.
      held: The rollout is paused, or waits for an approval.
      complete: Every pod runs the wanted template and has settled.
  changes:
    doc: The operator's own writes to Kubernetes and to the database.
    values:
      applied: None was needed in this pass.
      pending: This pass made one after it had observed, or is about to.
      failing: One does not work.
  reading:
    doc: Where this pass got the resource and its pods from.
    values:
      cached: A cache, which can be any age.
      live: The API server.
  login:
    doc: Whether the database has refused the operator's credentials in this pass.
    values: [refused, not_refused]
  drift:
    doc: Whether the workloads are complete and yet differ from the spec, in a way that the operator will not repair.
    values:
      none: Nothing of the kind is known.
      found: A pod has another image than the spec names, or a workload keeps an edit that somebody else made.
    usually: none
  subject:
    doc: What is rolled out. For a DruidIngestion, `workloads` describes its task or supervisor, rules and compaction.
    values:
      pods: A cluster's pods.
      ingestion: A DruidIngestion.
      failed_ingestion: A DruidIngestion whose own tables say that it has failed.
    usually: pods
  verification:
    doc: What the builds amount to.
    outcome_of: lifecycle/verification
    values: [not_required, no_pods, verified, agreed, pending, expectation_missing, refused, mismatch, disagreement]
  opted_out:
    doc: spec.skipBuildVerification, for a Druid that the operator cannot call.
    values: [yes, no]
    usually: no
  deadline:
    doc: spec.progressDeadlineSeconds, counted from the last updated pod or fall in replication lag.
    values:
      running: It has not passed.
      stopped: The clock stands still while the workloads are held.
      passed: There was no progress for that long.

texts:
  problem: What is wrong with the spec, or which write fails.
  progress: What the database's own tables say.
  builds: What the verification decision says.
  refusal: Which login was refused.
  difference: How what runs differs from the spec.
  seconds: The progress deadline.

outcomes:
  keep:
    doc: The phase and its reason stay as they are.
  Pending:
    doc: The operator has seen the change.
    reasons:
      Accepted:
        doc: The rollout has just begun.
        help: Keep waiting.
        because: {rollout: new}
  InProgress:
    doc: The change is not known to be running yet.
    postpones: Succeeded
    reasons:
      RollingOut:
        doc: Pods are being created or replaced, or have yet to settle.
        help: Keep waiting. `rollbook status` names the pod and the rule that the rollout waits for.
        because: {<<: &sound {inputs: read, changes: {not: failing}}, workloads: rolling}
      Held:
        doc: The rollout is paused, or waits for a person or for a team's own rule. The progress deadline does not run.
        help: "`rollbook status` says what holds it. End a pause with `rollbook resume`, and give an approval with `rollbook approve`."
        because: {<<: *sound, workloads: held}
      InputsUnreadable:
        doc: Something that the spec refers to cannot be read.
        help: Create the ConfigMaps that the spec names, or let the operator read them.
        because: {inputs: unreadable}
      ApplyingChanges:
        doc: The pods are ready, and the operator has other changes to make or confirm.
        help: Keep waiting.
        because:
          - {<<: *sound, workloads: complete, changes: pending}
          - {<<: *sound, workloads: complete, reading: cached}
      ChangesFailing:
        doc: A write to Kubernetes or to the database fails, and is being retried.
        help: Remove the cause that the message names, such as a quota or a missing permission.
        because: {changes: failing}
      AwaitingBuilds:
        doc: The pods are ready, and their builds are not confirmed yet.
        help: Keep waiting. If it lasts, check that the operator can reach the pods that the message names.
        because: {<<: *sound, workloads: complete, verification: pending}
      AwaitingExpectation:
        doc: The operator's rules require expectedBuildRevision for this rollout.
        help: Set spec.expectedBuildRevision to the revision or version in the image.
        properties: {needs_new_spec: yes}
        because: {verification: expectation_missing}
  Succeeded:
    doc: The change is running. This is final; later ill health shows in the conditions.
    reasons:
      BuildVerified:
        doc: Every pod is updated and reports the build expected of it.
        help: Go on with the pipeline.
        because: {verification: verified}
      BuildsAgree:
        doc: Every pod is updated, and the pods of each image report one build. Some pods had no expected build to compare with.
        help: Go on with the pipeline. Set expectedBuildRevision to have the build verified as well.
        because: {verification: agreed}
      WorkloadsReady:
        doc: Every pod is updated. The change did not call for a check of the builds.
        help: Go on with the pipeline. Set expectedBuildRevision to have the build verified as well.
        because: {verification: not_required}
      BuildUnverified:
        doc: Every pod is updated. No build was checked, because the spec has skipBuildVerification.
        help: Check the build in another way. `rollbook wait --verified` refuses this rollout.
        because: {verification: not_required, opted_out: yes}
      NoPods:
        doc: The spec asks for no pod, so no build was checked.
        help: Go on with the pipeline. The rollout that adds pods checks their builds.
        because: {verification: no_pods}
      IngestionApplied:
        doc: The task has succeeded, or the supervisor is running or suspended as asked. Druid has the rules and the compaction.
        help: Go on with the pipeline.
        because: {subject: ingestion, verification: not_required}
  Failed:
    doc: The pipeline should stop. The operator keeps working, and the rollout can still succeed.
    reasons:
      InvalidSpec:
        doc: The spec cannot be read or rendered, or Kubernetes refuses an object rendered from it.
        help: Correct the field that the message names and apply again.
        because: {spec: invalid}
      CredentialsRefused:
        doc: The database refuses the operator's login, or the Secret for it is missing.
        help: Correct the Secret or the user's permissions. The rollout then goes on without a new apply.
        because:
          - {spec: valid, verification: refused}
          - {spec: valid, login: refused, workloads: rolling}
      BuildMismatch:
        doc: Every pod is replaced and settled, and not all report the expected build.
        help: >-
          Correct the image or expectedBuildRevision and apply again. Druid before 37 reports no
          revision, so expect its version.
        because: {spec: valid, verification: mismatch, workloads: complete}
      BuildsDisagree:
        doc: Every pod is replaced and settled, and pods of one image report different builds.
        help: The tag has probably moved. Name the image by its digest, or pull it again with a new forceRedeployToken.
        because: {spec: valid, verification: disagreement, workloads: complete}
      SpecNotRunning:
        doc: Every pod is replaced and settled, and something else has changed what one of them runs.
        help: >-
          Remove the webhook, controller or edit that makes the difference. Then change
          spec.forceRedeployToken to have the pods replaced.
        because: {spec: valid, drift: found, workloads: complete, changes: applied, reading: live}
      ExpectationMissing:
        doc: The operator's rules require expectedBuildRevision for this rollout.
        help: Set spec.expectedBuildRevision to the revision or version in the image, and apply again.
        because: {spec: valid, verification: expectation_missing}
      IngestionFailed:
        doc: The task has failed, the supervisor is unhealthy, Druid refuses a part of the spec, or two resources conflict.
        help: "`rollbook status` says which it is, and what to do."
        because: {spec: valid, subject: failed_ingestion, workloads: rolling}
      ProgressDeadlineExceeded:
        doc: No pod was updated and no lag fell for spec.progressDeadlineSeconds.
        help: >-
          `rollbook status` says what the rollout waits for. Remove that cause or apply the previous
          spec. Raise the deadline if one pod needs longer to start.
        because: {spec: valid, deadline: passed}

phases:
  fact: phase
  within: {rollout: same, phase: {not: none}}
  stay: keep
  moves:
    Pending: [InProgress, Succeeded, Failed]
    InProgress: [Succeeded, Failed]
    Failed: [Succeeded]
    Succeeded: []
  ends: [Succeeded, Failed]

invariants:
  success-needs-verification:
    doc: Ready pods do not show that the right build runs.
    outcome: Succeeded
    requires: {verification: [not_required, no_pods, verified, agreed]}
  success-needs-the-whole-change:
    doc: Every pod runs the wanted template, and nothing else is left to write.
    outcome: Succeeded
    requires: {spec: valid, inputs: read, workloads: complete, changes: applied}
  success-is-read-from-the-pods:
    doc: A template says what a pod should run. A webhook can make it run something else.
    outcome: Succeeded
    requires: {drift: none}
  success-needs-a-live-read:
    doc: A cache may still show the pods of the rollout before.
    outcome: Succeeded
    requires: {reading: live}
  verified-means-verified:
    doc: Pipelines tell a verified success from the others by this reason.
    outcome: Succeeded
    reason: BuildVerified
    requires: {verification: verified}
  a-new-rollout-inherits-no-phase:
    doc: Otherwise a pipeline would pass on the success of the rollout before.
    outcome: keep
    requires: {rollout: same, phase: {not: none}}
  failure-has-a-cause:
    doc: A passing network error or an autoscaler's change is not one, and a build is not wrong while pods still roll.
    outcome: Failed
    requires:
      - {spec: invalid}
      - {login: refused}
      - {verification: [refused, expectation_missing]}
      - {verification: [mismatch, disagreement], workloads: complete}
      - {drift: found, workloads: complete, reading: live}
      - {deadline: passed}
      - {subject: failed_ingestion}
  a-finished-rollout-succeeds:
    doc: Also after a failure.
    when:
      rollout: same
      phase: [Pending, InProgress, Failed]
      spec: valid
      inputs: read
      workloads: complete
      changes: applied
      reading: live
      drift: none
      verification: [not_required, verified]
    always: Succeeded
  an-invalid-spec-fails:
    doc: Waiting cannot mend it.
    when: {spec: invalid, phase: [none, Pending, InProgress]}
    always: Failed
  no-rollout-hangs:
    doc: A pipeline gets an answer by the deadline.
    when: {rollout: same, phase: [Pending, InProgress], deadline: passed}
    always: [Succeeded, Failed]
  a-new-rollout-begins-pending:
    doc: The pass that begins a rollout may still count the pods of the one before.
    since: 2
    when: {rollout: new, spec: valid}
    always: Pending
  an-open-rollout-says-why:
    doc: A reason that is kept goes stale.
    since: 2
    outcome: keep
    requires: {phase: [Succeeded, Failed]}
  an-overdue-failure-says-so:
    doc: The cause of the first failure may have been mended since.
    since: 2
    when: {rollout: same, phase: Failed, deadline: passed}
    always: [Succeeded, Failed]
  a-known-cause-fails-at-once:
    doc: Waiting cannot mend it, and the pipeline should learn the cause rather than meet the deadline.
    since: 2
    when:
      - {<<: &open {rollout: same, phase: {not: Succeeded}}, spec: invalid}
      - {<<: *open, verification: refused}
      - {<<: *open, login: refused, workloads: rolling}
      - {<<: *open, verification: [mismatch, disagreement], workloads: complete}
    always: [{Failed: InvalidSpec}, {Failed: CredentialsRefused}, {Failed: BuildMismatch}, {Failed: BuildsDisagree}, {Failed: ExpectationMissing}, {Failed: SpecNotRunning}]
  a-new-invalid-spec-fails:
    doc: Also after a rollout that has ended.
    since: 2
    when: {rollout: new, spec: invalid}
    always: Failed
  every-verdict-that-passes-succeeds:
    doc: A team that wants more than agreement says so in the verification decision.
    since: 2
    when: {<<: *open, spec: valid, inputs: read, workloads: complete, changes: applied, reading: live, drift: none, verification: [not_required, no_pods, verified, agreed]}
    always: Succeeded
  drift-is-named:
    doc: No restart would mend it, and the builds may all be as expected.
    when: {<<: *open, spec: valid, inputs: read, workloads: complete, changes: applied, reading: live, drift: found}
    always: [{Failed: SpecNotRunning}]
  a-failed-ingestion-is-named:
    doc: The pipeline should learn the cause rather than meet the deadline.
    since: 2
    when: {<<: *open, spec: valid, subject: failed_ingestion, workloads: rolling, login: not_refused, verification: not_required}
    always: [{Failed: IngestionFailed}]
  an-ingestion-has-no-pods:
    doc: Its success must not speak of them.
    since: 2
    when: {<<: *open, spec: valid, subject: ingestion, inputs: read, workloads: complete, changes: applied, reading: live, drift: none, verification: not_required}
    always: [{Succeeded: IngestionApplied}]
