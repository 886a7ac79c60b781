language: 2
doc: When a request to move the MAIN is spent.
rows:
  - {id: demoting, when: {record: begun, main: unknown}, then: begun}
  - {id: role-came-back, when: {record: begun, main: same}, then: undone}
  - {id: handed-over, when: {record: begun}, then: moved}
  - {id: answered, when: {record: ended}, then: none}
  - {id: unasked, when: {asked: none}, then: none}
  - {id: moved-meanwhile, when: {main: other}, then: moved}
  - {id: too-late, when: {asked: expired}, then: lapsed}
  - {id: still-wanted, then: open}
