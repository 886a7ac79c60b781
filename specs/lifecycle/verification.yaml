language: 2
doc: >-
  Whether a rollout's builds must be checked, and what the pods' reports amount to. The outcome is
  the fact `verification` of the phase decision.
entry: need

members:
  doc: One per current pod, once the builds have been read.
  facts:
    build:
      doc: What the pod reports, against its expectation or else against the other pods of its image.
      values:
        expected: Its revision or its version is the one expected of it.
        other: It reports another build than the one expected of it.
        version_only: A Git revision is expected of it, and it reports only a version.
        blank: It reports nothing, or is absent from the database's list of servers.
        shared: Nothing is expected of it, and no pod of its image reports another build.
        differing: Nothing is expected of it, and a pod of its image reports another build.

facts:
  trigger:
    doc: The outcome of the trigger decision.
    values: [SpecChange, ImageChange, ManualRollout]
  inherited:
    doc: Whether this rollout follows an image or manual rollout whose builds never passed, as a revert does.
    values: [yes, no]
  expectation:
    doc: Whether expectedBuildRevision is set, for the cluster or for a node group.
    values: [set, unset]
  opted_out:
    doc: spec.skipBuildVerification, for a Druid that the operator cannot call.
    values: [yes, no]
    usually: no
  pods:
    doc: Whether the spec asks for any pod.
    values: [some, none]
  builds:
    doc: How asking the database for its builds went.
    values:
      read: There is an entry for every pod.
      partial: There are fewer entries than pods.
      not_read: It was not asked in this pass.
      unavailable: It gave no usable answer, as with a timeout or a cut reply.
      refused: It refused the login, or the Secret for the login is missing.
  settled:
    doc: >-
      The time since the rollout's last progress. Druid lists a killed server for 30 seconds more,
      under the name of the pod that replaced it.
    values:
      briefly: At most `settle_after`, and within the progress deadline.
      long: Longer than either.
  proven: {doc: Pods that report the build expected of them., count: {build: expected}}
  unproven: {doc: All other pods., count: {build: {not: expected}}}
  wrong: {doc: Pods that report another build than the expected one., count: {build: other}}
  vague: {doc: Pods that report only a version where a revision is expected., count: {build: version_only}}
  silent: {doc: Pods that report no build., count: {build: blank}}
  split: {doc: Pods without an expectation that differ from a pod of their image., count: {build: differing}}
  plausible:
    doc: Pods whose report does not contradict an expectation.
    count: {build: [expected, blank, shared, differing]}

texts:
  observed: The distinct builds that the pods report.
  why: Why the builds are unavailable, or which login was refused.

outcomes:
  not_required: {doc: This rollout may succeed without a look at the builds.}
  no_pods: {doc: There is no pod to ask. The next rollout inherits the check.}
  verified: {doc: Every pod reports the build expected of it.}
  agreed: {doc: "Pods with an expectation meet it, and the others agree with the pods of their image."}
  pending: {doc: The reports settle nothing yet., postpones: [no_pods, verified, agreed, refused, mismatch, disagreement]}
  expectation_missing: {doc: The tables insist on an expectation that the spec does not give.}
  refused: {doc: The builds cannot be read with the given credentials.}
  mismatch: {doc: A pod runs another build than the expected one.}
  disagreement: {doc: Pods of one image run different builds.}

invariants:
  only-a-plain-spec-change-goes-unchecked:
    doc: Image and manual rollouts are checked, as is whatever supersedes them and whatever expects a build, unless the spec opts out.
    outcome: not_required
    requires: [{trigger: SpecChange, inherited: no, expectation: unset}, {opted_out: yes}]
  no-pods-means-no-pods:
    doc: Otherwise this outcome would be a way round the check.
    outcome: no_pods
    requires: {pods: none}
  verified-means-every-pod:
    doc: One pod that is silent, or of which nothing is expected, is enough to withhold the word.
    outcome: verified
    requires: {builds: read, proven: {min: 1}, unproven: 0}
  agreement-leaves-no-pod-out:
    doc: Every pod is accounted for, and none contradicts an expectation or another pod.
    outcome: agreed
    requires: {builds: read, wrong: 0, vague: 0, silent: 0, split: 0}
  a-mismatch-has-a-witness:
    doc: A missing or blank reading is never a wrong build.
    outcome: mismatch
    requires:
      - {builds: [read, partial], wrong: {min: 1}}
      - {builds: [read, partial], vague: {min: 1}}
  a-disagreement-has-a-witness:
    doc: A missing or blank reading is never a disagreement.
    outcome: disagreement
    requires: {builds: [read, partial], split: {min: 1}}
  only-a-refusal-is-refused:
    doc: A passing network error is not a refusal.
    outcome: refused
    requires: {builds: refused}
  the-expected-build-is-verified:
    doc: A cluster that runs what was asked for is never held back.
    when:
      {opted_out: no, expectation: set, pods: some, builds: read, proven: {min: 1}, unproven: 0, wrong: 0, vague: 0, silent: 0, split: 0}
    always: verified
  a-replaced-pod-gets-time-to-go:
    doc: A few wrong reports may be left over from replaced pods. All of them cannot be.
    since: 2
    outcome: mismatch
    requires:
      - {builds: read, wrong: {min: 1}, settled: long}
      - {builds: read, wrong: {min: 1}, plausible: 0}
      - {builds: read, vague: {min: 1}, plausible: 0}
  a-disagreement-has-lasted:
    doc: One of the builds may be left over from a replaced pod.
    since: 2
    outcome: disagreement
    requires: {builds: read, settled: long}
  verified-means-no-doubt:
    doc: No report is wrong, vague, blank or at odds with another.
    since: 2
    outcome: verified
    requires: {wrong: 0, vague: 0, silent: 0, split: 0}
  agreement-is-the-weaker-word:
    doc: Pipelines tell a verified success from the others, so a cluster that has earned the word gets it.
    since: 2
    outcome: agreed
    requires: [{proven: 0}, {unproven: {min: 1}}]
  no-pods-no-verdict:
    doc: Without a pod there is no build to judge, and no login to refuse.
    since: 2
    outcome: [verified, agreed, refused, mismatch, disagreement]
    requires: {pods: some}
  an-expectation-that-is-set-is-not-missing:
    doc: The rollout would fail with advice that the spec already follows.
    since: 2
    outcome: expectation_missing
    requires: {expectation: unset}
