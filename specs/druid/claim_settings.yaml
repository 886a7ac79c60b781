language: 2
doc: >-
  Whether an edit of a claim template, or of a claim that stands alone, is patched into one claim.
  Only what was edited is written, so a value that somebody set on the claim stays until the spec changes that value.
use: cluster
entry: start

facts:
  ours:
    doc: The claim is this cluster's, and the spec defines it or its template.
    values: [yes, no]
  metadata:
    doc: The labels and annotations in the spec, against those that the claim was last given or was created with.
    values:
      same: They are equal.
      edited: They differ.
      unrecorded: The claim stands alone and has no record yet, without which a later edit would not show.
  class:
    doc: The same for volumeAttributesClassName.
    values:
      same: They are equal.
      edited: The spec names another.
      removed: The spec no longer names one.
  bound:
    doc: The claim is bound to a volume.
    values: [yes, no]
  class_in_effect:
    doc: The claim's status shows that the volume has taken on some class.
    values: [yes, no]

texts:
  name: The claim's name.

outcomes:
  keep: {doc: Leave the claim., postpones: [set_metadata, set_class]}
  set_metadata:
    doc: Patch the edited labels and annotations into the claim. No pod restarts.
    acts_on: cluster
    properties: {disruptive: no, live_read: no}
  set_class:
    doc: Patch the claim's volumeAttributesClassName. No pod restarts.
    acts_on: cluster
    properties: {disruptive: no, live_read: no}

invariants:
  only-our-own:
    doc: Another's claim is never touched, and an invalid spec does not say what is wanted.
    outcome: [set_metadata, set_class]
    requires: {ours: yes, spec: valid}
  metadata-only-after-an-edit:
    doc: Otherwise the claim would be written in every pass.
    outcome: set_metadata
    requires: {metadata: [edited, unrecorded]}
  a-class-only-where-kubernetes-allows-it:
    doc: >-
      The spec of a claim is fixed until it is bound, and a class that has taken effect can only be
      replaced. A refusal would keep the rollout from succeeding.
    outcome: set_class
    requires:
      - {bound: yes, class: edited}
      - {bound: yes, class: removed, class_in_effect: no}
  metadata-comes-first:
    doc: A class that Kubernetes refuses must not hold the labels back.
    outcome: set_class
    requires: {metadata: same}
