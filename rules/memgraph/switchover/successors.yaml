language: 2
doc: Which caught-up replica takes over.
order:
  - {id: as-requested, when: {revision: current, node: open, ruled_out: no}}
  - {id: updated-and-staying, when: {revision: current, node: open}}
  - {id: updated, when: {revision: current}}
  - {id: staying, when: {node: open}}
  - {id: any-replica}
ties: lowest_ordinal
