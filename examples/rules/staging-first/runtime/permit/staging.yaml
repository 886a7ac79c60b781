doc: Production takes an image only after every staging cluster has succeeded with it.
adds_to: start
facts:
  tier: {label: {of: resource, key: tier, values: [production]}}
  staging: {rollout_of: {labels: {tier: staging}}}
reasons:
  AwaitingStaging: {outcome: wait, because: {staging: {not: succeeded}}, help: "Roll this image out to every staging cluster. If one has failed, fix it first."}
rows:
  - id: staging-first
    when: {tier: production, staging: {not: succeeded}, target: serving}
    then: {wait: AwaitingStaging}
    say: "{name} waits for staging"
