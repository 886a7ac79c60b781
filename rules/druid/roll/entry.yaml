language: 2
doc: A takeover that would scale a group down, or change or delete another object, is held, whatever the tables behind this one say.
rows:
  - id: takeover-surplus
    when: {surplus: yes, spec: valid, extra_config: readable, unadopted: 0, upkeep: settled, next: none, missing: 0, others_moving: 0}
    then: {hold: TakeoverDiffers}
    say: "At takeover {surplus_counts}. Scaling down would delete pods and their claims"
  - id: takeover-inherited
    when: {inherited: yes, spec: valid, extra_config: readable, unadopted: 0, upkeep: settled, next: none, missing: 0, others_moving: 0}
    then: {hold: TakeoverDiffers}
    say: "The takeover leaves these as they are. {kept_objects}"
  - id: no-surplus
    then: {table: start}
