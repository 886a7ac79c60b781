doc: What the operator needs to know of an outcome. Each default is the careful choice.
properties:
  disruptive:
    doc: The step can take a pod, a member or writes away. A pass takes at most one such step, and only on a live read.
    values: [yes, no]
    default: yes
  live_read:
    doc: The step is taken only if a read from the API server leads to it too. Otherwise it is harmless on a stale cache.
    values: [yes, no]
    default: yes
  ends_outage:
    doc: The step is taken however old its live read has become, and whatever else fails in the pass.
    values: [yes, no]
    default: no
  repeats:
    doc: The step is expected again and again until it has its effect. That is no sign of a fight with another controller.
    values: [yes, no]
    default: no
  workloads:
    doc: What the outcome means for the rollout. This is the fact `workloads` of `lifecycle/phase`.
    values:
      rolling: It goes on, and the progress deadline runs.
      held: It waits for a person, and the deadline stands still.
      complete: This decision has nothing left to do.
    default: rolling
  waits_for:
    doc: What ends a wait, or the step that an outcome begins.
    values:
      nothing: The outcome is no wait, or only a person can end it.
      kubernetes: A change that a watch reports.
      database: A change in the database, which the operator has to keep asking for.
      pods: The pods that `druid/turn` takes away, whose verdict the status then shows.
      membership: The membership decision, whose verdict the status then shows.
      fence: The write fence reaching the MAIN, or a step behind it, so the fence stays up.
    default: nothing
  needs_new_spec:
    doc: >-
      Waiting cannot end this wait. It takes a new spec, or an override by hand that loses data or skips the gates.
      `rollbook wait --fail-fast` then fails.
    values: [yes, no]
    default: no
