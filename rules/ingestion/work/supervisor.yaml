language: 2
doc: Whether Druid has the supervisor of the spec.
rows:
  - id: vanishing
    when: {druid: vanishing}
    then: {wait: SupervisorMissing}
    say: Druid does not list the {subject}; waiting {lands_within} for it to return
  - id: as-submitted
    when: {record: same, druid: ours}
    then: {table: running}
  - id: as-adopted
    when: {record: same, druid: unstamped, author: other}
    then: {table: running}
  - id: terminated-by-hand
    when: {record: same, druid: none, author: other, accepted: no}
    then: {hold: SupervisorGone}
    say: The {subject} has been terminated in Druid
  - id: supervisor-found
    when: {record: none, druid: unstamped, origin: handled}
    then: adopt
    say: Adopting the {subject}
  - id: restored-behind
    when: {record: none, druid: outdated, origin: handled}
    then: {table: replace}
  - id: foreign
    when: {record: [none, superseded], druid: [outdated, unstamped], accepted: no}
    then: {hold: SupervisorExists}
    say: Druid already has the {subject}, perhaps with another spec
  - id: differs
    then: {table: replace}
