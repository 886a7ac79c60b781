doc: No pod that serves restarts on these days, unless its cluster has the annotation.
adds_to: start
facts:
  freeze: {dates: {days: [2027-11-26, 2027-12-20..2028-01-02], zone: America/New_York}}
  urgent: {annotation: {of: resource, key: example.com/urgent, values: ["true"]}}
reasons:
  ChangeFreeze: {outcome: wait, because: {freeze: inside}, help: "In an emergency, annotate the cluster with example.com/urgent=true."}
rows:
  - id: frozen
    when: {freeze: inside, urgent: {not: "true"}, target: serving}
    then: {wait: ChangeFreeze}
    say: "{name} waits for the end of the change freeze"
