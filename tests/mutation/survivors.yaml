# Edits that change an outcome or an order, and that nothing notices. Each key says why.
It only orders two groups that are both in motion already, and either may go first:
  - druid/roll/moving-first swapped
No shipped row gives this outcome; the row serves a team that insists on an expected build, and `tests/rules` pins it:
  - lifecycle/phase/expectation-missing removed
Without lag reports there is no survivor, so the next rows wait too, under another reason:
  - memgraph/roll/main-without-lag-report removed
The row only saves time; without it the coordinators choose a first MAIN after a yield, and the pod restarts in its turn:
  - memgraph/roll/never-formed removed
  - memgraph/roll/never-formed -> wait
