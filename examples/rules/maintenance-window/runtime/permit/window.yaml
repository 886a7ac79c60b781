doc: Pods that serve restart only in office hours, and never on a Friday.
adds_to: start
facts:
  window: {weekly: {days: [mon, tue, wed, thu], from: "09:00", to: "16:00", zone: Europe/Berlin}}
reasons:
  OutsideWindow: {outcome: wait, because: {window: outside}, help: "Keep waiting. Restarts go on when the window opens."}
rows:
  - id: outside-window
    when: {window: outside, target: serving}
    then: {wait: OutsideWindow}
    say: "{name} waits for the maintenance window"
