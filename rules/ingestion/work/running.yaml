language: 2
doc: A supervisor that has the payload of the spec.
rows:
  - id: suspended
    when: {state: suspended, suspension: [yes, inherited]}
    then: {done: SupervisorSuspended}
    say: The {subject} is suspended
  - id: resume
    when: {state: suspended, suspension: lifted}
    then: resume
    say: Resuming the {subject}
  - id: suspended-by-hand
    when: {state: suspended}
    then: {hold: SuspendedInDruid}
    say: The {subject} was suspended in Druid, and is left so
  - id: never-obeyed
    when: {suspension: inherited}
    then: {hold: SuspendNeverObeyed}
    say: The {subject} runs although the spec says suspend, and is left so
  - id: suspend
    when: {suspension: yes}
    then: suspend
    say: Suspending the {subject}
  - id: unhealthy
    when: {state: failed}
    then: {fail: SupervisorUnhealthy}
    say: "The {subject} is unhealthy: {detail}"
  - id: reading
    when: {state: reading}
    then: {done: SupervisorRunning}
    say: The {subject} is running
  - id: starting
    then: {wait: SupervisorStarting}
    say: The {subject} is {detail}, and has no task that reads yet
