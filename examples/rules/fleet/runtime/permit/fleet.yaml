doc: One cluster restarts pods at a time. It keeps its turn until its rollout succeeds, so a bad change stops the fleet.
adds_to: start
facts:
  fleet: {restarting: {limit: 1}}
reasons:
  FleetBusy: {outcome: wait, because: {fleet: {not: below_limit}}, help: "If this lasts, look at the cluster that is named."}
rows:
  - id: fleet-busy
    when: {fleet: {not: below_limit}, target: serving}
    then: {wait: FleetBusy}
    say: "{name} waits for its cluster's turn"
