language: 2
doc: >-
  Which node group takes its new pod template next, and whether it may do so now. Its pods are then
  replaced by Kubernetes or by `druid/turn`, as `druid/pace` says. A group's own ConfigMap changes together with its template.
use: cluster
entry: entry

members:
  doc: One per entry of spec.nodes. The note names the pod that is unwell and why.
  facts:
    node_type:
      doc: The Druid process that the group runs.
      values: [historical, middle_manager, indexer, broker, router, overlord, coordinator]
    template:
      doc: How the workload's pod template compares with the rendered one.
      values:
        current: They are the same.
        outdated: The spec has changed since the template was written, or a pod started on a configuration that was since reverted.
        edited: Someone changed the workload's template directly.
        differs: It, a ConfigMap or a partition differed at takeover, and the spec has not changed the template since.
        unadopted: Another operator wrote it, and it has not been compared yet.
        missing: There is no workload.
        unknown: No template can be rendered.
    image:
      doc: Whether the workload's template already names the wanted Druid image.
      values: [same, different]
    rollout:
      doc: Whether the group's pods are being replaced.
      values:
        idle: They are not, whatever their health.
        moving: The group was given a template, and has not been fully ready on it since.
        manual: The update strategy leaves the remaining pods to a person.
        unknown: The workload's status is older than its spec.
    health:
      doc: A pod is failing if it crash-loops, has ended, waits for one of `stuck_reasons`, or has been unready for `stuck_after`.
      outcome_of: druid/health
      values:
        ready: Every wanted pod is ready, and there is no other.
        starting: Some pod is not ready, and none is failing.
        failing: Some pod is failing, and some pod is ready.
        down: Some pod is failing, and none is ready.

next:
  doc: The first group in the sweep that needs a template.
  first: {template: [outdated, edited, differs]}
  by: sweep

facts:
  rolling_deploy:
    doc: spec.rollingDeploy.
    values: [yes, no]
  images:
    doc: Where the spec's images lead.
    values:
      unchanged: Every workload already names its image.
      new: Forward.
      last_successful: >-
        Back: to a lower version or, where the tags give none, to the images of the last successful rollout or
        those before the last change.
  extra_config:
    doc: Whether every map in spec.extraCommonConfig could be read.
    values: [readable, unreadable]
  takeover_accepted:
    doc: The annotation rollbook.io/accept-takeover is true.
    values: [yes, no]
  surplus:
    doc: Whether a workload had more replicas than the spec at takeover, and neither count has changed since.
    values: [yes, no]
    usually: no
  inherited:
    doc: Whether an object of the Go operator is left that the spec would delete, or a Service, autoscaler, budget or Ingress that it would change.
    values: [yes, no]
    usually: no
  upkeep:
    doc: Whether this pass creates, adopts, scales or relabels something, or a removed historical is still stopping.
    values: [settled, pending]
  leftovers:
    doc: Whether a workload remains that the spec no longer lists, or one is still shrinking pod by pod.
    values: [yes, no]
  volumes:
    doc: How the claims of the existing pods compare with the sizes in the spec.
    values: [sufficient, growing, infeasible]
  dynamic_config:
    doc: Whether Druid holds the dynamic configuration of the spec.
    values: [applied, pending]
  others_moving:
    doc: Other groups whose pods are, or may be, being replaced.
    count: {rollout: {not: idle}}
    except: next
  others_stalled:
    doc: Other groups that have a failing pod in the middle of their turn.
    count: {rollout: [moving, manual], health: [failing, down]}
    except: next
  others_manual:
    doc: Other groups that wait for a person to delete pods.
    count: {rollout: manual}
    except: next
  unadopted:
    doc: Groups whose templates have not been compared.
    count: {template: [unadopted, unknown]}
  missing:
    doc: Groups without a workload.
    count: {template: missing}
  failing:
    doc: Groups with a failing pod.
    count: {health: [failing, down]}
  unready:
    doc: Groups that are not fully ready.
    count: {health: {not: ready}}

texts:
  problem: What is wrong with the spec, or which map cannot be read.
  surplus_counts: The workloads that have more replicas than the spec, with both counts.
  kept_objects: The objects of the Go operator that the spec would change or delete, and how.
  leftover_names: The workloads and pods that the spec no longer wants.
  short_claims: The claims that are smaller than the spec wants.
  dynamic_problem: Why the dynamic configuration is not applied yet.

outcomes:
  done:
    doc: Every group is ready on the wanted template.
    properties: {workloads: complete}
  roll:
    doc: Write the group's configuration and pod template. If only a pod's configuration is outdated, have that pod replaced.
    acts_on: next
    properties: {disruptive: yes}
  wait:
    doc: Change no template in this pass.
    properties: {waits_for: kubernetes}
    postpones: [done, roll]
    reasons:
      InvalidSpec:
        doc: The spec cannot be carried out. Running workloads stay as they are.
        help: Correct the field that the message names.
        because: {spec: invalid}
      ExtraConfigUnreadable:
        doc: A map in spec.extraCommonConfig cannot be read, so the last configuration stays.
        help: Restore the ConfigMap, or remove it from spec.extraCommonConfig.
        because: {spec: valid, extra_config: unreadable}
      WorkloadsUpdating:
        doc: A workload is being created, adopted, scaled or relabelled.
        help: Keep waiting. If it lasts, read the resource's events for a write that Kubernetes refuses.
        because:
          - {<<: &readable {spec: valid, extra_config: readable}, unadopted: {min: 1}}
          - {<<: *readable, upkeep: pending}
          - {<<: *readable, next: none, missing: {min: 1}, paused: no}
      GroupRolling:
        doc: The pods of a group are being replaced.
        properties: {waits_for: pods}
        help: If it lasts, read that pod's log, and check that a coordinator serves.
        because: {<<: &compared {<<: *readable, unadopted: 0, upkeep: settled}, others_moving: {min: 1}, others_stalled: 0, others_manual: 0}
      GroupStalled:
        doc: A pod is failing in the middle of its group's turn.
        help: Read that pod's events and log. Correcting or reverting the spec resumes the rollout.
        because: {<<: *compared, others_moving: {min: 1}, others_stalled: {min: 1}}
      PodsFailing:
        doc: Every template is current, and a pod is failing.
        help: Read that pod's events and log.
        because: {<<: &current {<<: *compared, next: none, missing: 0, others_moving: 0}, failing: {min: 1}}
      WorkloadsNotReady:
        doc: Every template is current, and a pod is not ready yet.
        help: If it lasts, read the events of that pod or its workload.
        because: {<<: *current, failing: 0, unready: {min: 1}}
      RemovingGroups:
        doc: A group or a pod that left the spec still runs.
        help: Keep waiting. If it lasts, run `rollbook status`, and read the events of what the message names.
        properties: {waits_for: pods}
        because: {<<: &ready {<<: *current, failing: 0, unready: 0}, leftovers: yes, paused: no}
      VolumesGrowing:
        doc: A claim has not reached its new size.
        help: If it lasts, read the claim's events, and check that its StorageClass allows expansion.
        because: {<<: *ready, volumes: [growing, infeasible]}
      DynamicConfigPending:
        doc: Druid does not hold the dynamic configuration yet.
        properties: {waits_for: database}
        help: If it lasts, check spec.auth, spec.tls and that the operator can reach the pods.
        because: {<<: *ready, dynamic_config: pending}
  hold:
    doc: Change no template until a person acts. The progress deadline does not run.
    properties: {workloads: held}
    postpones: roll
    reasons:
      Paused:
        doc: The rollout is paused.
        help: Run `rollbook resume`, or remove the annotation rollbook.io/paused.
        because:
          - {<<: *compared, paused: yes, next: found}
          - {<<: *compared, paused: yes, missing: {min: 1}}
          - {<<: *ready, paused: yes, leftovers: yes}
      TakeoverDiffers:
        doc: An object that was taken over differs from the spec, although the spec has not changed.
        help: >-
          Change the spec or the object until they match, or delete an object that is not in the spec. If a template, a
          ConfigMap or updateStrategy differs, you can instead set the annotation rollbook.io/accept-takeover to "true"
          to restart those pods.
        because:
          - {<<: *compared, next.template: differs, takeover_accepted: no, others_moving: 0}
          - {<<: *current, surplus: yes}
          - {<<: *current, inherited: yes}
      AwaitingManualRestart:
        doc: Some pods are outdated, and an OnDelete strategy or a partition says that a person restarts them.
        help: Delete those pods, or change updateStrategy.
        because:
          - {<<: &manual {<<: *compared, others_moving: {min: 1}, others_manual: {min: 1}, others_stalled: 0}, next: found}
          - {<<: *manual, missing: 0}

invariants:
  one-group-at-a-time:
    doc: A second group starts only if it serves nothing, since the first may be waiting for it.
    outcome: roll
    when: {rolling_deploy: yes}
    requires:
      - {others_moving: 0}
      - {next.rollout: [moving, manual]}
      - {next.health: down}
  nothing-rolls-on-a-guess:
    doc: A template is written only from a valid spec and complete inputs, once every workload is adopted.
    outcome: roll
    requires: {spec: valid, extra_config: readable, unadopted: 0}
  pause-holds:
    doc: No group starts while the cluster is paused.
    outcome: roll
    requires: {paused: no}
  takeover-restarts-nothing:
    doc: A difference found at takeover restarts pods only with consent.
    outcome: roll
    when: {next.template: differs}
    requires: {takeover_accepted: yes}
  done-is-true:
    doc: The workloads are complete only when nothing of the spec is outstanding.
    outcome: done
    requires:
      spec: valid
      extra_config: readable
      next: none
      upkeep: settled
      unadopted: 0
      missing: 0
      others_moving: 0
      unready: 0
      surplus: no
      leftovers: no
      volumes: sufficient
      dynamic_config: applied
  a-quiet-cluster-rolls:
    doc: A group with nothing to roll blocks nothing, however unwell it is.
    when: {spec: valid, extra_config: readable, paused: no, upkeep: settled, unadopted: 0, next.template: outdated, others_moving: 0, others_stalled: 0, others_manual: 0}
    always: roll
  a-correction-gets-through:
    doc: A group that broke in its turn takes a corrected template at once.
    when: {spec: valid, extra_config: readable, paused: no, upkeep: settled, unadopted: 0, next.template: outdated, next.rollout: moving, next.health: [failing, down]}
    always: roll
  a-finished-rollout-ends:
    doc: With nothing outstanding, the workloads are complete.
    when:
      spec: valid
      extra_config: readable
      paused: no
      next: none
      upkeep: settled
      unadopted: 0
      missing: 0
      others_moving: 0
      others_stalled: 0
      others_manual: 0
      failing: 0
      unready: 0
      surplus: no
      inherited: no
      leftovers: no
      volumes: sufficient
      dynamic_config: applied
    always: done
  upkeep-first:
    doc: A group that is being created or scaled may be needed to carry the load of the one that rolls.
    since: 2
    outcome: roll
    requires: {upkeep: settled}
  done-means-no-failing-pod:
    doc: A failing pod is not a finished rollout.
    since: 2
    outcome: done
    requires: {failing: 0}
  waiting-for-a-person-is-a-hold:
    doc: Under a wait the progress deadline runs, and would fail a rollout that only a person can continue.
    since: 2
    when:
      - {<<: *compared, paused: yes, next.template: [outdated, edited]}
      - {<<: *compared, paused: yes, next.template: differs, takeover_accepted: yes}
      - {<<: *compared, paused: yes, next: none, missing: {min: 1}}
      - {<<: *ready, paused: yes, leftovers: yes}
    always: hold
  a-surplus-is-named:
    doc: Only a person can say which count is right, so no other reason may hide the question.
    since: 2
    when: {<<: *current, surplus: yes}
    always: [{hold: TakeoverDiffers}]
  an-inherited-object-is-named:
    doc: The spec is not what runs while it stays, and only a person can say which is right.
    since: 2
    when: {<<: *current, inherited: yes}
    always: [{hold: TakeoverDiffers}]
  done-means-nothing-inherited:
    doc: An object that the takeover left alone is not as the spec wants it.
    since: 2
    outcome: done
    requires: {inherited: no}

order:
  broken-first:
    doc: A broken group takes a corrected template before a healthy one is disturbed.
    first: {template: outdated, health: [failing, down]}
    then: {template: outdated, health: [ready, starting], rollout: idle}
  historicals-before-brokers:
    doc: Druid supports new data servers under old brokers and coordinators, not the reverse.
    when: {images: [unchanged, new]}
    first: {template: outdated, health: ready, rollout: idle, node_type: historical}
    then: {template: outdated, health: ready, rollout: idle, node_type: [broker, coordinator]}
  coordinators-last:
    doc: Coordinators take a new image after every other process.
    when: {images: new}
    first: {template: outdated, health: ready, rollout: idle, node_type: {not: coordinator}}
    then: {template: outdated, health: ready, rollout: idle, node_type: coordinator}
  a-return-is-reversed:
    doc: On the way back, historicals go after brokers and coordinators.
    when: {images: last_successful}
    first: {template: outdated, health: ready, rollout: idle, node_type: [broker, coordinator]}
    then: {template: outdated, health: ready, rollout: idle, node_type: historical}
  a-held-group-stops-the-others:
    doc: Their turn would change the common configuration under it.
    since: 2
    when: {takeover_accepted: no}
    first: {template: differs}
    then: {template: [outdated, edited]}
  down-before-serving:
    doc: A group that serves nothing may roll at once, and the others may be waiting for it.
    since: 2
    first: {health: down}
    # Whichever group a promise below makes wait, it is not one that is held.
    then:
      - {template: &free [outdated, edited], health: {not: down}}
      - {takeover_accepted: yes, health: {not: down}}
  a-stalled-turn-is-mended-first:
    doc: No other group may start until it ends, so a correction must not queue behind one.
    since: 2
    first: {rollout: [moving, manual], health: failing}
    then: &not-started
      - {template: *free, rollout: [idle, unknown], health: {not: down}}
      - {takeover_accepted: yes, rollout: [idle, unknown], health: {not: down}}
  a-stalled-turn-before-a-healthy-one:
    doc: A pod that is failing takes its correction before more pods that serve are replaced.
    since: 2
    first: {rollout: [moving, manual], health: failing}
    then: {template: *free, health: [ready, starting]}
  a-turn-is-finished-first:
    doc: No other group may start until it ends. Only a further new image sends it back to its place.
    since: 2
    first: [{rollout: [moving, manual], image: same}, {rollout: [moving, manual], images: last_successful}]
    then: *not-started
  failing-before-healthy:
    doc: A broken group takes its template before a healthy one is disturbed.
    since: 2
    first: {health: failing}
    then:
      - {template: *free, health: [ready, starting], rollout: [idle, unknown]}
      - {takeover_accepted: yes, health: [ready, starting], rollout: [idle, unknown]}
      - {template: *free, health: [ready, starting], image: different, images: new}
  historicals-first:
    doc: Druid's order for a new version. It also holds for a group that is starting, or in the turn of an earlier image.
    since: 2
    when: {images: new}
    first: {node_type: historical}
    then:
      - {<<: &in-line {template: *free, health: [ready, starting], image: different}, node_type: {not: historical}}
      - {<<: &accepted-in-line {takeover_accepted: yes, health: [ready, starting], image: different}, node_type: {not: historical}}
  workers-before-overlords:
    doc: Druid's order for a new version. An overlord sends tasks that an older worker may not understand.
    since: 2
    when: {images: new}
    first: {node_type: [middle_manager, indexer]}
    then: [{<<: *in-line, node_type: overlord}, {<<: *accepted-in-line, node_type: overlord}]
  coordinators-wait-their-turn:
    doc: Druid's order for a new version. It also holds for a group that is starting, or in the turn of an earlier image.
    since: 2
    when: {images: new}
    first: {node_type: {not: coordinator}}
    then: [{<<: *in-line, node_type: coordinator}, {<<: *accepted-in-line, node_type: coordinator}]
  coordinators-return-first:
    doc: The way back is the way there in reverse.
    since: 2
    when: {images: last_successful}
    first: {node_type: coordinator}
    then:
      - {<<: &returning {template: *free, health: [ready, starting], rollout: [idle, unknown]}, node_type: {not: coordinator}}
      - {<<: &accepted-returning {takeover_accepted: yes, health: [ready, starting], rollout: [idle, unknown]}, node_type: {not: coordinator}}
  overlords-return-before-workers:
    doc: The way back is the way there in reverse.
    since: 2
    when: {images: last_successful}
    first: {node_type: overlord}
    then:
      - {<<: *returning, node_type: [middle_manager, indexer]}
      - {<<: *accepted-returning, node_type: [middle_manager, indexer]}
  historicals-return-last:
    doc: The way back is the way there in reverse.
    since: 2
    when: {images: last_successful}
    first: {node_type: {not: historical}}
    then: [{<<: *returning, node_type: historical}, {<<: *accepted-returning, node_type: historical}]
