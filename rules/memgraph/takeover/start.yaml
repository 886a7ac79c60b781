language: 2
doc: When a StatefulSet is adopted, and how.
rows:
  - id: all-adopted
    when: {next: none}
    then: done
    say: Both StatefulSets are adopted
  - id: takeover-paused
    when: {paused: yes}
    then: {hold: Paused}
    say: Paused before the takeover of {next}
  - id: status-behind
    when: {stale: {min: 1}}
    then: {wait: WorkloadsNotReady}
    say: Waiting for Kubernetes to catch up with {stale}
  - id: more-replicas
    when: {surplus: {min: 1}}
    then: {hold: TakeoverDiffers}
    say: "The takeover would remove pods of {surplus}. Raise the count in the spec; once the cluster is taken over, you can lower it"
  - id: would-restart
    when: {differing: {min: 1}, accepted: no}
    then: {hold: TakeoverDiffers}
    say: "What runs differs from the spec: {differing}"
  - id: ids-unconfirmed
    when: {ids: [unconfirmed, unknown]}
    then: {wait: CoordinatorIdsUnknown}
    say: "The takeover waits for the coordinators' ids: {ids_problem}"
  - id: keep-template
    when: {next.template: same}
    then: keep
    say: Adopting {next} with the pod template that it has
  - id: replace-template
    when: {accepted: yes}
    then: replace
    say: Adopting {next}, whose pods get a new template
  - id: template-differs
    then: {hold: TakeoverDiffers}
    say: "The pod template of {next} differs from the spec: {next.note}"
