language: 2
doc: The order of adoption. Nothing restarts until both are adopted.
order:
  - {id: either-set}
ties: name
