language: 2
doc: The order in which objects get attention.
order:
  - {id: missing, when: {live: absent, obstacle: none}}
  - {id: changeable, when: {live: different, owner: [resource, orphan], in_use: no, obstacle: none}}
  - {id: failing, when: {obstacle: failure}}
  - {id: out-of-reach, when: {obstacle: none, live: [terminating, unknown]}}
  - {id: taken, when: {obstacle: none, owner: [other, none]}}
  - {id: unavailable, when: {obstacle: [crd, right]}}
  - {id: still-needed}
ties: lowest_ordinal
