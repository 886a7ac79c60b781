language: 2
doc: Which edits reach a claim.
rows:
  - id: not-ours
    when: {ours: no}
    then: keep
    say: The spec does not define the claim {name}
  - id: invalid-spec
    when: {spec: invalid}
    then: keep
    say: Leaving the claim {name}, since the spec is invalid
  - id: metadata
    when: {metadata: [edited, unrecorded]}
    then: set_metadata
    say: Giving the claim {name} the labels and annotations of the spec
  - id: unbound
    when: {bound: no}
    then: keep
    say: The spec of the claim {name} is fixed until it is bound
  - id: new-class
    when: {class: edited}
    then: set_class
    say: Giving the claim {name} the volumeAttributesClassName of the spec
  - id: class-withdrawn
    when: {class: removed, class_in_effect: no}
    then: set_class
    say: Removing the volumeAttributesClassName of the claim {name}, which never took effect
  - id: nothing-to-set
    then: keep
    say: Keeping the claim {name}
