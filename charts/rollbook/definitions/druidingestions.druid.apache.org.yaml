apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: druidingestions.druid.apache.org
spec:
  group: druid.apache.org
  names:
    kind: DruidIngestion
    plural: druidingestions
    singular: druidingestion
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.ingestion.type
      name: Type
      type: string
    - jsonPath: .spec.druidCluster
      name: Cluster
      type: string
    - jsonPath: .status.deploymentLifecycle.phase
      name: Phase
      type: string
    - jsonPath: .status.decision.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A batch task or a streaming supervisor of a Druid, with its datasource's retention rules and compaction.
        properties:
          spec:
            properties:
              auth:
                description: The login for Druid's API. That of the `Druid` is not used.
                nullable: true
                properties:
                  passwordKey:
                    description: '`OperatorPassword` if absent.'
                    nullable: true
                    type: string
                  secretRef:
                    properties:
                      name:
                        nullable: true
                        type: string
                      namespace:
                        description: The resource's own if absent. Another needs `--allow-cross-namespace-references`.
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  type:
                    description: '`basic-auth`.'
                    type: string
                  usernameKey:
                    description: '`OperatorUserName` if absent.'
                    nullable: true
                    type: string
                required:
                - secretRef
                - type
                type: object
              druidCluster:
                description: The name of a `Druid` in this namespace.
                type: string
              forceRedeployToken:
                description: 'Changing it submits the payload again: a task runs once more, and a supervisor restarts.'
                nullable: true
                type: string
              ingestion:
                properties:
                  compaction:
                    description: The datasource's compaction configuration. Its `dataSource` is taken from the payload.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  nativeSpec:
                    description: The task's or the supervisor's payload. It wins over `spec`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  rules:
                    description: The datasource's retention rules, in order.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  spec:
                    description: The payload as JSON text.
                    nullable: true
                    type: string
                  type:
                    description: '`native-batch` or `kafka`.'
                    type: string
                required:
                - type
                type: object
              progressDeadlineSeconds:
                description: A rollout that has not succeeded after this long is reported as failed; 3600 if absent.
                format: int32
                minimum: 1.0
                nullable: true
                type: integer
              suspend:
                description: Suspends a supervisor. A task is not submitted while it is true.
                nullable: true
                type: boolean
            required:
            - druidCluster
            - ingestion
            type: object
          status:
            default:
              observedGeneration: -1
            description: The Go operator's fields beside the shared ones. It reads the first three if it takes over again.
            nullable: true
            properties:
              appliedDigest:
                description: A digest of the objects as last applied. It is for the operator's own use.
                nullable: true
                type: string
              conditions:
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              currentIngestionSpec.json:
                default: ''
                description: The submitted payload. One that may hold a password, or is large, is given as `withheld:` and a digest.
                type: string
              decision:
                description: The rule that decides the rollout's next step.
                nullable: true
                properties:
                  facts:
                    additionalProperties:
                      type: string
                    description: The facts that made the rule fire.
                    type: object
                  help:
                    description: What a person can do.
                    nullable: true
                    type: string
                  message:
                    type: string
                  outcome:
                    type: string
                  ownRule:
                    description: The reason is one that the team has declared, and not one of rollbook's.
                    type: boolean
                  reason:
                    nullable: true
                    type: string
                  rule:
                    type: string
                  until:
                    description: When the wait may end, if only time has to pass.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - message
                - outcome
                - rule
                type: object
              deploymentLifecycle:
                description: |-
                  The current rollout. It describes the spec only while `observedGeneration` equals
                  `metadata.generation`, and no longer changes once it has succeeded.
                nullable: true
                properties:
                  clock:
                    description: What `spec.progressDeadlineSeconds` is measured against. It is for the operator's own use.
                    nullable: true
                    properties:
                      completed:
                        default: false
                        description: The workloads have been complete at least once.
                        type: boolean
                      fewestLeft:
                        format: int64
                        nullable: true
                        type: integer
                      lag:
                        description: The replicas' highest lag until it first falls, and their lowest from then on.
                        nullable: true
                        properties:
                          at:
                            default: 0
                            format: int64
                            type: integer
                          behind:
                            default: 0
                            format: int64
                            type: integer
                          falling:
                            default: false
                            type: boolean
                        type: object
                      mostUpdated:
                        default: 0
                        format: int64
                        type: integer
                      since:
                        default: 0
                        description: The last progress in Unix seconds, moved on by the time spent held.
                        format: int64
                        type: integer
                      stoppedAt:
                        format: int64
                        nullable: true
                        type: integer
                    type: object
                  completedAt:
                    description: When the phase became `Succeeded` or `Failed`.
                    format: date-time
                    nullable: true
                    type: string
                  expectedBuildRevision:
                    description: A copy of `spec.expectedBuildRevision`.
                    nullable: true
                    type: string
                  help:
                    description: What a person can do.
                    nullable: true
                    type: string
                  history:
                    description: The ten rollouts before this one, newest first.
                    items:
                      description: A rollout as it stood when the next one began.
                      properties:
                        completedAt:
                          description: Time is a wrapper around time.Time which supports correct marshaling to YAML and JSON.  Wrappers are provided for many of the factory methods that the time package offers.
                          format: date-time
                          nullable: true
                          type: string
                        image:
                          type: string
                        observedBuildRevisions:
                          items:
                            type: string
                          type: array
                        observedGeneration:
                          default: 0
                          format: int64
                          type: integer
                        phase:
                          default: Pending
                          description: '`Pending` or `InProgress` here means that it was superseded.'
                          enum:
                          - Pending
                          - InProgress
                          - Succeeded
                          - Failed
                          type: string
                        reasonCode:
                          default: ''
                          type: string
                        revision:
                          default: ''
                          type: string
                        rollout:
                          default: 0
                          format: int64
                          type: integer
                        startedAt:
                          description: Time is a wrapper around time.Time which supports correct marshaling to YAML and JSON.  Wrappers are provided for many of the factory methods that the time package offers.
                          format: date-time
                          nullable: true
                          type: string
                        trigger:
                          default: SpecChange
                          enum:
                          - SpecChange
                          - ImageChange
                          - ManualRollout
                          type: string
                        verified:
                          default: false
                          type: boolean
                      type: object
                    type: array
                  image:
                    description: The main image being rolled out.
                    type: string
                  inheritsBuildCheck:
                    description: An earlier image or manual rollout never had its builds checked, so this one checks them.
                    type: boolean
                  inputs:
                    description: A digest of what the spec refers to, such as `extraCommonConfig`. Absent until it can be read.
                    nullable: true
                    type: string
                  lastSuccessfulForceRedeployToken:
                    nullable: true
                    type: string
                  lastSuccessfulImage:
                    nullable: true
                    type: string
                  lastSuccessfulImageInputsHash:
                    description: A digest of every container's image at the last success.
                    nullable: true
                    type: string
                  needsNewSpec:
                    description: The rollout is in progress, and waits for something that only a new spec or an override by hand can end.
                    type: boolean
                  observedBuildRevisions:
                    description: The distinct builds that the pods report, sorted.
                    items:
                      type: string
                    type: array
                  observedGeneration:
                    default: 0
                    description: The generation being rolled out.
                    format: int64
                    type: integer
                  phase:
                    default: Pending
                    description: Only moves forward. `Succeeded` is final; `Failed` can still become `Succeeded`.
                    enum:
                    - Pending
                    - InProgress
                    - Succeeded
                    - Failed
                    type: string
                  progress:
                    default: ''
                    description: '`updatedPods/totalPods`.'
                    type: string
                  reason:
                    default: ''
                    description: Why the rollout is in this phase, for people.
                    type: string
                  reasonCode:
                    default: ''
                    description: Why the rollout is in this phase, for programs.
                    type: string
                  revision:
                    default: ''
                    description: An opaque name for this rollout.
                    type: string
                  rollout:
                    default: 0
                    description: Numbers this resource's rollouts from 1. A new generation or new inputs begin the next one.
                    format: int64
                    type: integer
                  rule:
                    default: ''
                    description: The row of the tables that set the phase.
                    type: string
                  rulesDigest:
                    default: ''
                    description: A digest of the tables that set the phase.
                    type: string
                  startedAt:
                    description: Time is a wrapper around time.Time which supports correct marshaling to YAML and JSON.  Wrappers are provided for many of the factory methods that the time package offers.
                    format: date-time
                    nullable: true
                    type: string
                  totalPods:
                    default: 0
                    format: int64
                    type: integer
                  trigger:
                    default: SpecChange
                    description: What differs from the last rollout that succeeded.
                    enum:
                    - SpecChange
                    - ImageChange
                    - ManualRollout
                    type: string
                  updatedPods:
                    default: 0
                    description: Pods that are ready on the wanted template.
                    format: int64
                    type: integer
                  verified:
                    default: false
                    description: True once the rollout has succeeded with every pod reporting the build expected of it.
                    type: boolean
                type: object
              lastUpdateTime:
                description: Time is a wrapper around time.Time which supports correct marshaling to YAML and JSON.  Wrappers are provided for many of the factory methods that the time package offers.
                format: date-time
                nullable: true
                type: string
              members:
                description: Pods or node groups, in restart order.
                items:
                  properties:
                    facts:
                      additionalProperties:
                        type: string
                      default: {}
                      description: The member's facts, by their names in the spec of the rules.
                      type: object
                    name:
                      type: string
                    note:
                      description: Why the member is unwell.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              message:
                nullable: true
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              observedPods:
                description: A digest of the pods that were ready. By it, `rollbook status` notices a stale status.
                nullable: true
                type: string
              observedUID:
                description: The `metadata.uid` that this status describes. Restored onto another resource, it counts for nothing.
                nullable: true
                type: string
              reason:
                nullable: true
                type: string
              record:
                description: What was sent to Druid, each stored before it is sent. It is for the operator's own use.
                nullable: true
                properties:
                  attempt:
                    nullable: true
                    properties:
                      cluster:
                        type: string
                      digest:
                        description: Of the payload as the Go operator compares it, with every number a float.
                        type: string
                      id:
                        type: string
                      kind:
                        enum:
                        - Task
                        - Supervisor
                        type: string
                      reached:
                        enum:
                        - Reading
                        - Succeeded
                        - Failed
                        - DeclaredDone
                        - null
                        nullable: true
                        type: string
                      stamp:
                        description: A digest of the exact payload and the token. Absent if another operator sent it.
                        nullable: true
                        type: string
                      token:
                        description: '`spec.forceRedeployToken` at the time.'
                        type: string
                    required:
                    - cluster
                    - digest
                    - id
                    - kind
                    type: object
                  calledAt:
                    description: When a call began that is not known to have ended, in Unix seconds.
                    format: int64
                    nullable: true
                    type: integer
                  compaction:
                    nullable: true
                    properties:
                      cluster:
                        default: ''
                        type: string
                      dataSource:
                        default: ''
                        type: string
                      digest:
                        default: ''
                        description: Of the value in the spec. Empty while another is on its way.
                        type: string
                      found:
                        default: ''
                        description: Of what Druid had before the first post, until it is seen to have taken one.
                        type: string
                      held:
                        default: ''
                        description: Of what Druid made of it. Empty for rules that were inherited, until Druid is seen to hold them.
                        type: string
                    type: object
                  origin:
                    enum:
                    - New
                    - Unseen
                    - Handled
                    type: string
                  rules:
                    nullable: true
                    properties:
                      cluster:
                        default: ''
                        type: string
                      dataSource:
                        default: ''
                        type: string
                      digest:
                        default: ''
                        description: Of the value in the spec. Empty while another is on its way.
                        type: string
                      found:
                        default: ''
                        description: Of what Druid had before the first post, until it is seen to have taken one.
                        type: string
                      held:
                        default: ''
                        description: Of what Druid made of it. Empty for rules that were inherited, until Druid is seen to hold them.
                        type: string
                    type: object
                  submitted:
                    nullable: true
                    properties:
                      cluster:
                        type: string
                      digest:
                        description: Of the payload as the Go operator compares it, with every number a float.
                        type: string
                      id:
                        type: string
                      kind:
                        enum:
                        - Task
                        - Supervisor
                        type: string
                      reached:
                        enum:
                        - Reading
                        - Succeeded
                        - Failed
                        - DeclaredDone
                        - null
                        nullable: true
                        type: string
                      stamp:
                        description: A digest of the exact payload and the token. Absent if another operator sent it.
                        nullable: true
                        type: string
                      token:
                        description: '`spec.forceRedeployToken` at the time.'
                        type: string
                    required:
                    - cluster
                    - digest
                    - id
                    - kind
                    type: object
                  suspension:
                    enum:
                    - Inherited
                    - Obeyed
                    - null
                    nullable: true
                    type: string
                required:
                - origin
                type: object
                x-kubernetes-map-type: atomic
              restarting:
                description: The rollout has begun to restart pods, and has not succeeded. It is kept only if a team's rule counts such clusters.
                type: boolean
              rules:
                description: The retention rules that Druid was last seen to hold as the spec has them.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              rulesDigest:
                description: A digest of the running operator's tables.
                nullable: true
                type: string
              schedule:
                description: The pods that the operator has yet to take away, while there are any.
                nullable: true
                properties:
                  batches:
                    default: []
                    description: The pods that would go together, in order. Only the first 50 batches are listed.
                    items:
                      items:
                        type: string
                      type: array
                    type: array
                  estimatedSeconds:
                    default: 0
                    description: For all batches. It knows nothing of running tasks or of segments that have to move.
                    format: int64
                    type: integer
                  gates:
                    default: []
                    description: For each kind of server that has a pod to go, what that pod waits for.
                    items:
                      properties:
                        facts:
                          additionalProperties:
                            type: string
                          description: The facts that made the rule fire.
                          type: object
                        help:
                          description: What a person can do.
                          nullable: true
                          type: string
                        message:
                          type: string
                        outcome:
                          type: string
                        ownRule:
                          description: The reason is one that the team has declared, and not one of rollbook's.
                          type: boolean
                        reason:
                          nullable: true
                          type: string
                        rule:
                          type: string
                        until:
                          description: When the wait may end, if only time has to pass.
                          format: date-time
                          nullable: true
                          type: string
                      required:
                      - message
                      - outcome
                      - rule
                      type: object
                    type: array
                type: object
              status:
                nullable: true
                type: string
              takeover:
                description: What is known of a Go operator that has managed the resource.
                nullable: true
                properties:
                  contested:
                    description: The Go operator has written while rollbook ran, and has not yet been seen to have stopped.
                    type: boolean
                  lastWrite:
                    description: When the Go operator last wrote one of the cluster's objects.
                    format: date-time
                    type: string
                  noticed:
                    description: When rollbook noticed that.
                    format: date-time
                    type: string
                  tried:
                    description: When rollbook then began to take the objects over.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - lastWrite
                - noticed
                type: object
              taskId:
                default: ''
                description: The id of the task or the supervisor.
                type: string
              type:
                description: With `message`, `reason`, `status` and `lastUpdateTime`, the last submission that Druid took. Prefer `conditions`.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: DruidIngestion
        type: object
    served: true
    storage: true
    subresources:
      status: {}
