doc: Each restarted pod runs for ten minutes before the next one goes.
adds_to: start
facts:
  soak: {soak: 10m}
reasons:
  Soaking: {outcome: wait, because: {soak: running}, help: "Keep waiting. If it lasts, look for a pod that keeps restarting."}
rows:
  - id: soaking
    when: {soak: running, target: serving}
    then: {wait: Soaking}
    say: "{name} waits while the last pod soaks"
