language: 2
doc: Every pod runs the change. The builds decide.
rows:
  - id: verified
    when: {verification: verified}
    then: {Succeeded: BuildVerified}
    say: "{builds}"
  - id: agreed
    when: {verification: agreed}
    then: {Succeeded: BuildsAgree}
    say: "{builds}"
  - id: unverified
    when: {verification: not_required, opted_out: yes}
    then: {Succeeded: BuildUnverified}
    say: Every pod is updated and ready; the build is unverified, as spec.skipBuildVerification asks
  - id: ready
    when: {verification: not_required}
    then: {Succeeded: WorkloadsReady}
    say: Every pod is updated and ready
  - id: no-pods
    when: {verification: no_pods}
    then: {Succeeded: NoPods}
    say: "{builds}"
  - id: unconfirmed
    then: {table: failure}
examples:
  - given: {verification: not_required, opted_out: yes}
    expect: {Succeeded: BuildUnverified}
