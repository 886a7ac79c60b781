apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: druids.druid.apache.org
spec:
  group: druid.apache.org
  names:
    kind: Druid
    plural: druids
    singular: druid
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.deploymentLifecycle.phase
      name: Phase
      type: string
    - jsonPath: .status.deploymentLifecycle.trigger
      name: Trigger
      type: string
    - jsonPath: .status.deploymentLifecycle.progress
      name: Progress
      type: string
    - jsonPath: .status.deploymentLifecycle.reasonCode
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An Apache Druid cluster.
        properties:
          spec:
            properties:
              additionalContainer:
                description: Sidecars and init containers. A group's follow the cluster's.
                items:
                  description: A container that inherits nothing, not even the configuration mounts.
                  properties:
                    args:
                      items:
                        type: string
                      nullable: true
                      type: array
                    command:
                      items:
                        type: string
                      nullable: true
                      type: array
                    containerName:
                      type: string
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      nullable: true
                      type: array
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                        type: object
                      nullable: true
                      type: array
                    image:
                      type: string
                    imagePullPolicy:
                      nullable: true
                      type: string
                    resources:
                      description: ResourceRequirements describes the compute resource requirements.
                      nullable: true
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    runAsInit:
                      nullable: true
                      type: boolean
                    securityContext:
                      description: SecurityContext holds security configuration that will be applied to a container. Some fields are present in both SecurityContext and PodSecurityContext.  When both are set, the values in SecurityContext take precedence.
                      nullable: true
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    volumeMounts:
                      items:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      nullable: true
                      type: array
                  required:
                  - containerName
                  - image
                  type: object
                nullable: true
                type: array
              affinity:
                description: Affinity is a group of affinity scheduling rules.
                nullable: true
                properties:
                  nodeAffinity:
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            preference:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - preference
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        properties:
                          nodeSelectorTerms:
                            items:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                            type: array
                        required:
                        - nodeSelectorTerms
                        type: object
                    type: object
                  podAffinity:
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            podAffinityTerm:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            namespaces:
                              items:
                                type: string
                              type: array
                            topologyKey:
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                  podAntiAffinity:
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            podAffinityTerm:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            namespaces:
                              items:
                                type: string
                              type: array
                            topologyKey:
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                type: object
              auth:
                description: The login for Druid's API.
                nullable: true
                properties:
                  passwordKey:
                    description: '`OperatorPassword` if absent.'
                    nullable: true
                    type: string
                  secretRef:
                    properties:
                      name:
                        type: string
                      namespace:
                        description: The resource's own if absent. Another needs `--allow-cross-namespace-references`.
                        nullable: true
                        type: string
                    type: object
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
              common.runtime.properties:
                description: Properties of every process.
                type: string
              commonConfigMountPath:
                default: /opt/druid/conf/druid/cluster/_common
                description: Where the common configuration is mounted.
                type: string
              containerSecurityContext:
                description: The main container's security context.
                nullable: true
                properties:
                  allowPrivilegeEscalation:
                    type: boolean
                  appArmorProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  capabilities:
                    properties:
                      add:
                        items:
                          type: string
                        type: array
                      drop:
                        items:
                          type: string
                        type: array
                    type: object
                  privileged:
                    type: boolean
                  procMount:
                    type: string
                  readOnlyRootFilesystem:
                    type: boolean
                  runAsGroup:
                    format: int64
                    type: integer
                  runAsNonRoot:
                    type: boolean
                  runAsUser:
                    format: int64
                    type: integer
                  seLinuxOptions:
                    properties:
                      level:
                        type: string
                      role:
                        type: string
                      type:
                        type: string
                      user:
                        type: string
                    type: object
                  seccompProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  windowsOptions:
                    properties:
                      gmsaCredentialSpec:
                        type: string
                      gmsaCredentialSpecName:
                        type: string
                      hostProcess:
                        type: boolean
                      runAsUserName:
                        type: string
                    type: object
                type: object
              core-site.xml:
                description: The contents of that file.
                nullable: true
                type: string
              deepStorage:
                description: Appended to the common properties.
                nullable: true
                properties:
                  spec:
                    description: A map with the one key `properties`.
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: '`default`.'
                    type: string
                required:
                - spec
                - type
                type: object
              defaultProbes:
                default: true
                description: Whether each probe that is not given becomes an HTTP probe of Druid's own endpoints.
                type: boolean
              deleteOrphanPvc:
                default: true
                description: Whether claims that no group can use any more are deleted.
                type: boolean
              disablePVCDeletionFinalizer:
                default: false
                description: Whether the claims of StatefulSets outlive this resource.
                type: boolean
              dnsConfig:
                description: PodDNSConfig defines the DNS parameters of a pod in addition to those generated from DNSPolicy.
                nullable: true
                properties:
                  nameservers:
                    items:
                      type: string
                    type: array
                  options:
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                      type: object
                    type: array
                  searches:
                    items:
                      type: string
                    type: array
                type: object
              dnsPolicy:
                nullable: true
                type: string
              dynamicConfig:
                description: Posted to Druid for a coordinator or middle manager group. Unused at cluster level.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              env:
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    valueFrom:
                      properties:
                        configMapKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                            fieldPath:
                              type: string
                          required:
                          - fieldPath
                          type: object
                        resourceFieldRef:
                          properties:
                            containerName:
                              type: string
                            divisor:
                              nullable: true
                              x-kubernetes-int-or-string: true
                            resource:
                              type: string
                          required:
                          - resource
                          type: object
                        secretKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                nullable: true
                type: array
              envFrom:
                items:
                  properties:
                    configMapRef:
                      properties:
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                    prefix:
                      type: string
                    secretRef:
                      properties:
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                  type: object
                nullable: true
                type: array
              expectedBuildRevision:
                description: The build revision or version that the servers must report before a rollout succeeds.
                nullable: true
                type: string
              extraCommonConfig:
                description: ConfigMaps whose files join the common configuration. Later ones overwrite earlier ones.
                items:
                  properties:
                    apiVersion:
                      type: string
                    fieldPath:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    resourceVersion:
                      type: string
                    uid:
                      type: string
                  type: object
                nullable: true
                type: array
              forceDeleteStsPodOnError:
                default: true
                description: Whether a failing pod that blocks its StatefulSet is deleted.
                type: boolean
              forceRedeployToken:
                description: Changing it restarts every pod, in order.
                nullable: true
                type: string
              hdfs-site.xml:
                description: The contents of that file.
                nullable: true
                type: string
              ignored:
                default: false
                description: Has no effect. Use the annotation `druid.apache.org/ignored`.
                type: boolean
              image:
                description: The Druid image.
                nullable: true
                type: string
              imagePullPolicy:
                default: IfNotPresent
                description: The main container's pull policy.
                type: string
              imagePullSecrets:
                items:
                  properties:
                    name:
                      type: string
                  type: object
                nullable: true
                type: array
              jvm.options:
                description: The start of `jvm.config`.
                nullable: true
                type: string
              livenessProbe:
                description: Probe describes a health check to be performed against a container to determine whether it is alive or ready to receive traffic.
                nullable: true
                properties:
                  exec:
                    properties:
                      command:
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    format: int32
                    type: integer
                  grpc:
                    properties:
                      port:
                        format: int32
                        type: integer
                      service:
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    properties:
                      host:
                        type: string
                      httpHeaders:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        type: string
                      port:
                        nullable: true
                        x-kubernetes-int-or-string: true
                      scheme:
                        type: string
                    type: object
                  initialDelaySeconds:
                    format: int32
                    type: integer
                  periodSeconds:
                    format: int32
                    type: integer
                  successThreshold:
                    format: int32
                    type: integer
                  tcpSocket:
                    properties:
                      host:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    format: int64
                    type: integer
                  timeoutSeconds:
                    format: int32
                    type: integer
                type: object
              log4j.config:
                description: The contents of `log4j2.xml`.
                nullable: true
                type: string
              metadataStore:
                description: Appended to the common properties.
                nullable: true
                properties:
                  spec:
                    description: A map with the one key `properties`.
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: '`default`.'
                    type: string
                required:
                - spec
                - type
                type: object
              metricDimensions.json:
                description: The contents of that file.
                nullable: true
                type: string
              middleManagerDrainStrategy:
                description: Deadlines for draining middle managers and indexers. Under `Groups`, its presence turns the drain on.
                nullable: true
                properties:
                  drainTimeout:
                    description: How long a disabled worker's tasks are awaited, such as `90m`. `1h` if absent or zero.
                    nullable: true
                    type: string
                  podReadyTimeout:
                    description: How long a new worker may be unready before the rollout counts as stalled. `30m` if absent or zero.
                    nullable: true
                    type: string
                type: object
              nodeSelector:
                additionalProperties:
                  type: string
                nullable: true
                type: object
              nodes:
                additionalProperties:
                  properties:
                    additionalContainer:
                      description: Sidecars and init containers. A group's follow the cluster's.
                      items:
                        description: A container that inherits nothing, not even the configuration mounts.
                        properties:
                          args:
                            items:
                              type: string
                            nullable: true
                            type: array
                          command:
                            items:
                              type: string
                            nullable: true
                            type: array
                          containerName:
                            type: string
                          env:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                valueFrom:
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          nullable: true
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                    secretKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                  type: object
                              required:
                              - name
                              type: object
                            nullable: true
                            type: array
                          envFrom:
                            items:
                              properties:
                                configMapRef:
                                  properties:
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                prefix:
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                              type: object
                            nullable: true
                            type: array
                          image:
                            type: string
                          imagePullPolicy:
                            nullable: true
                            type: string
                          resources:
                            description: ResourceRequirements describes the compute resource requirements.
                            nullable: true
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          runAsInit:
                            nullable: true
                            type: boolean
                          securityContext:
                            description: SecurityContext holds security configuration that will be applied to a container. Some fields are present in both SecurityContext and PodSecurityContext.  When both are set, the values in SecurityContext take precedence.
                            nullable: true
                            properties:
                              allowPrivilegeEscalation:
                                type: boolean
                              appArmorProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              capabilities:
                                properties:
                                  add:
                                    items:
                                      type: string
                                    type: array
                                  drop:
                                    items:
                                      type: string
                                    type: array
                                type: object
                              privileged:
                                type: boolean
                              procMount:
                                type: string
                              readOnlyRootFilesystem:
                                type: boolean
                              runAsGroup:
                                format: int64
                                type: integer
                              runAsNonRoot:
                                type: boolean
                              runAsUser:
                                format: int64
                                type: integer
                              seLinuxOptions:
                                properties:
                                  level:
                                    type: string
                                  role:
                                    type: string
                                  type:
                                    type: string
                                  user:
                                    type: string
                                type: object
                              seccompProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              windowsOptions:
                                properties:
                                  gmsaCredentialSpec:
                                    type: string
                                  gmsaCredentialSpecName:
                                    type: string
                                  hostProcess:
                                    type: boolean
                                  runAsUserName:
                                    type: string
                                type: object
                            type: object
                          volumeMounts:
                            items:
                              properties:
                                mountPath:
                                  type: string
                                mountPropagation:
                                  type: string
                                name:
                                  type: string
                                readOnly:
                                  type: boolean
                                recursiveReadOnly:
                                  type: string
                                subPath:
                                  type: string
                                subPathExpr:
                                  type: string
                              required:
                              - mountPath
                              - name
                              type: object
                            nullable: true
                            type: array
                        required:
                        - containerName
                        - image
                        type: object
                      nullable: true
                      type: array
                    affinity:
                      description: Affinity is a group of affinity scheduling rules.
                      nullable: true
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - preference
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  type: array
                              required:
                              - nodeSelectorTerms
                              type: object
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                      type: object
                    containerSecurityContext:
                      description: The main container's security context.
                      nullable: true
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    dnsConfig:
                      description: PodDNSConfig defines the DNS parameters of a pod in addition to those generated from DNSPolicy.
                      nullable: true
                      properties:
                        nameservers:
                          items:
                            type: string
                          type: array
                        options:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            type: object
                          type: array
                        searches:
                          items:
                            type: string
                          type: array
                      type: object
                    dnsPolicy:
                      nullable: true
                      type: string
                    druid.port:
                      description: The port that Druid listens on.
                      format: int32
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    dynamicConfig:
                      description: Posted to Druid for a coordinator or middle manager group. Unused at cluster level.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      nullable: true
                      type: array
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                        type: object
                      nullable: true
                      type: array
                    expectedBuildRevision:
                      description: The build revision or version that the servers must report before a rollout succeeds.
                      nullable: true
                      type: string
                    extra.jvm.options:
                      description: Appended to `jvm.options`.
                      nullable: true
                      type: string
                    hpAutoscaler:
                      description: Creates a HorizontalPodAutoscaler, as written.
                      nullable: true
                      properties:
                        behavior:
                          properties:
                            scaleDown:
                              properties:
                                policies:
                                  items:
                                    properties:
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      type:
                                        type: string
                                      value:
                                        format: int32
                                        type: integer
                                    required:
                                    - periodSeconds
                                    - type
                                    - value
                                    type: object
                                  type: array
                                selectPolicy:
                                  type: string
                                stabilizationWindowSeconds:
                                  format: int32
                                  type: integer
                                tolerance:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                              type: object
                            scaleUp:
                              properties:
                                policies:
                                  items:
                                    properties:
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      type:
                                        type: string
                                      value:
                                        format: int32
                                        type: integer
                                    required:
                                    - periodSeconds
                                    - type
                                    - value
                                    type: object
                                  type: array
                                selectPolicy:
                                  type: string
                                stabilizationWindowSeconds:
                                  format: int32
                                  type: integer
                                tolerance:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        maxReplicas:
                          format: int32
                          type: integer
                        metrics:
                          items:
                            properties:
                              containerResource:
                                properties:
                                  container:
                                    type: string
                                  name:
                                    type: string
                                  target:
                                    properties:
                                      averageUtilization:
                                        format: int32
                                        type: integer
                                      averageValue:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      type:
                                        type: string
                                      value:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - type
                                    type: object
                                required:
                                - container
                                - name
                                - target
                                type: object
                              external:
                                properties:
                                  metric:
                                    properties:
                                      name:
                                        type: string
                                      selector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  target:
                                    properties:
                                      averageUtilization:
                                        format: int32
                                        type: integer
                                      averageValue:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      type:
                                        type: string
                                      value:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - type
                                    type: object
                                required:
                                - metric
                                - target
                                type: object
                              object:
                                properties:
                                  describedObject:
                                    properties:
                                      apiVersion:
                                        type: string
                                      kind:
                                        type: string
                                      name:
                                        type: string
                                    required:
                                    - kind
                                    - name
                                    type: object
                                  metric:
                                    properties:
                                      name:
                                        type: string
                                      selector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  target:
                                    properties:
                                      averageUtilization:
                                        format: int32
                                        type: integer
                                      averageValue:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      type:
                                        type: string
                                      value:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - type
                                    type: object
                                required:
                                - describedObject
                                - metric
                                - target
                                type: object
                              pods:
                                properties:
                                  metric:
                                    properties:
                                      name:
                                        type: string
                                      selector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  target:
                                    properties:
                                      averageUtilization:
                                        format: int32
                                        type: integer
                                      averageValue:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      type:
                                        type: string
                                      value:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - type
                                    type: object
                                required:
                                - metric
                                - target
                                type: object
                              resource:
                                properties:
                                  name:
                                    type: string
                                  target:
                                    properties:
                                      averageUtilization:
                                        format: int32
                                        type: integer
                                      averageValue:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      type:
                                        type: string
                                      value:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - type
                                    type: object
                                required:
                                - name
                                - target
                                type: object
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                        minReplicas:
                          format: int32
                          type: integer
                        scaleTargetRef:
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                      required:
                      - maxReplicas
                      - scaleTargetRef
                      type: object
                    image:
                      description: The Druid image.
                      nullable: true
                      type: string
                    imagePullPolicy:
                      description: Replaces the cluster's.
                      nullable: true
                      type: string
                    imagePullSecrets:
                      items:
                        properties:
                          name:
                            type: string
                        type: object
                      nullable: true
                      type: array
                    ingress:
                      description: Creates an Ingress, as written.
                      nullable: true
                      properties:
                        defaultBackend:
                          properties:
                            resource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            service:
                              properties:
                                name:
                                  type: string
                                port:
                                  properties:
                                    name:
                                      type: string
                                    number:
                                      format: int32
                                      type: integer
                                  type: object
                              required:
                              - name
                              type: object
                          type: object
                        ingressClassName:
                          type: string
                        rules:
                          items:
                            properties:
                              host:
                                type: string
                              http:
                                properties:
                                  paths:
                                    items:
                                      properties:
                                        backend:
                                          properties:
                                            resource:
                                              properties:
                                                apiGroup:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                              required:
                                              - kind
                                              - name
                                              type: object
                                            service:
                                              properties:
                                                name:
                                                  type: string
                                                port:
                                                  properties:
                                                    name:
                                                      type: string
                                                    number:
                                                      format: int32
                                                      type: integer
                                                  type: object
                                              required:
                                              - name
                                              type: object
                                          type: object
                                        path:
                                          type: string
                                        pathType:
                                          type: string
                                      required:
                                      - backend
                                      - pathType
                                      type: object
                                    type: array
                                required:
                                - paths
                                type: object
                            type: object
                          type: array
                        tls:
                          items:
                            properties:
                              hosts:
                                items:
                                  type: string
                                type: array
                              secretName:
                                type: string
                            type: object
                          type: array
                      type: object
                    ingressAnnotations:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                    jvm.options:
                      description: The start of `jvm.config`.
                      nullable: true
                      type: string
                    kind:
                      default: StatefulSet
                      description: '`Deployment`; anything else gives a StatefulSet.'
                      type: string
                    lifecycle:
                      description: The main container's hooks.
                      nullable: true
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                scheme:
                                  type: string
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      description: Probe describes a health check to be performed against a container to determine whether it is alive or ready to receive traffic.
                      nullable: true
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              nullable: true
                              x-kubernetes-int-or-string: true
                            scheme:
                              type: string
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    log4j.config:
                      description: The contents of `log4j2.xml`.
                      nullable: true
                      type: string
                    maxSurge:
                      description: Deployments only.
                      format: int32
                      nullable: true
                      type: integer
                    maxUnavailable:
                      description: Deployments only.
                      format: int32
                      nullable: true
                      type: integer
                    nodeConfigMountPath:
                      description: Where this group's configuration is mounted; `/druid/conf/druid/<nodeType>` if absent.
                      nullable: true
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                    nodeType:
                      description: The Druid process that the group runs.
                      enum:
                      - historical
                      - middleManager
                      - indexer
                      - broker
                      - router
                      - overlord
                      - coordinator
                      type: string
                    persistentVolumeClaim:
                      description: Claims that stand alone, to be named in `volumes`.
                      items:
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              finalizers:
                                items:
                                  type: string
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              namespace:
                                type: string
                            type: object
                          spec:
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              dataSource:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              dataSourceRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              resources:
                                properties:
                                  claims:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                      type: object
                                    type: array
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              storageClassName:
                                type: string
                              volumeAttributesClassName:
                                type: string
                              volumeMode:
                                type: string
                              volumeName:
                                type: string
                            type: object
                          status:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      nullable: true
                      type: array
                    podAnnotations:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                    podDisruptionBudgetSpec:
                      description: Creates a PodDisruptionBudget. Its selector is filled in.
                      nullable: true
                      properties:
                        maxUnavailable:
                          nullable: true
                          x-kubernetes-int-or-string: true
                        minAvailable:
                          nullable: true
                          x-kubernetes-int-or-string: true
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        unhealthyPodEvictionPolicy:
                          type: string
                      type: object
                    podLabels:
                      additionalProperties:
                        type: string
                      description: Both levels are merged. Labels present at creation join the selector, and are fixed.
                      nullable: true
                      type: object
                    podManagementPolicy:
                      default: Parallel
                      description: StatefulSets only, and fixed at creation. Set it on the group, whose default hides the cluster's.
                      type: string
                    ports:
                      description: Ports beside `druid.port`.
                      items:
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            type: string
                        required:
                        - containerPort
                        type: object
                      nullable: true
                      type: array
                    priorityClassName:
                      nullable: true
                      type: string
                    readinessProbe:
                      description: Probe describes a health check to be performed against a container to determine whether it is alive or ready to receive traffic.
                      nullable: true
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              nullable: true
                              x-kubernetes-int-or-string: true
                            scheme:
                              type: string
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    replicas:
                      description: Absent means 0, or an `hpAutoscaler`'s minimum. A count set by an autoscaler stays until this field changes.
                      format: int32
                      minimum: 0.0
                      nullable: true
                      type: integer
                    resources:
                      description: The main container's resources.
                      nullable: true
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    rollout:
                      description: 'How this group''s pods are taken away under `spec.rollout.mode: Pods`.'
                      nullable: true
                      properties:
                        maxUnavailable:
                          description: How many historicals of a StatefulSet may restart together, where no segment loses its last replica. 1 if absent.
                          format: int32
                          minimum: 1.0
                          nullable: true
                          type: integer
                      type: object
                    runtime.properties:
                      description: Properties of this group's processes.
                      type: string
                    securityContext:
                      description: The pod's security context.
                      nullable: true
                      properties:
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        fsGroup:
                          format: int64
                          type: integer
                        fsGroupChangePolicy:
                          type: string
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxChangePolicy:
                          type: string
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        supplementalGroups:
                          items:
                            format: int64
                            type: integer
                          type: array
                        supplementalGroupsPolicy:
                          type: string
                        sysctls:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          type: array
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    serviceAccountName:
                      description: Replaces the cluster's `serviceAccount`.
                      nullable: true
                      type: string
                    services:
                      description: A group's Services. `%s` in a name stands for the workload's name, which is also the default.
                      items:
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              finalizers:
                                items:
                                  type: string
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              namespace:
                                type: string
                            type: object
                          spec:
                            properties:
                              allocateLoadBalancerNodePorts:
                                type: boolean
                              clusterIP:
                                type: string
                              clusterIPs:
                                items:
                                  type: string
                                type: array
                              externalIPs:
                                items:
                                  type: string
                                type: array
                              externalName:
                                type: string
                              externalTrafficPolicy:
                                type: string
                              healthCheckNodePort:
                                format: int32
                                type: integer
                              internalTrafficPolicy:
                                type: string
                              ipFamilies:
                                items:
                                  type: string
                                type: array
                              ipFamilyPolicy:
                                type: string
                              loadBalancerClass:
                                type: string
                              loadBalancerIP:
                                type: string
                              loadBalancerSourceRanges:
                                items:
                                  type: string
                                type: array
                              ports:
                                items:
                                  properties:
                                    appProtocol:
                                      type: string
                                    name:
                                      type: string
                                    nodePort:
                                      format: int32
                                      type: integer
                                    port:
                                      format: int32
                                      type: integer
                                    protocol:
                                      type: string
                                    targetPort:
                                      nullable: true
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                type: array
                              publishNotReadyAddresses:
                                type: boolean
                              selector:
                                additionalProperties:
                                  type: string
                                type: object
                              sessionAffinity:
                                type: string
                              sessionAffinityConfig:
                                properties:
                                  clientIP:
                                    properties:
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                type: object
                              trafficDistribution:
                                type: string
                              type:
                                type: string
                            type: object
                          status:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      nullable: true
                      type: array
                    startUpProbe:
                      description: Probe describes a health check to be performed against a container to determine whether it is alive or ready to receive traffic.
                      nullable: true
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              nullable: true
                              x-kubernetes-int-or-string: true
                            scheme:
                              type: string
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    terminationGracePeriodSeconds:
                      format: int64
                      nullable: true
                      type: integer
                    tolerations:
                      description: A group's follow the cluster's.
                      items:
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            format: int64
                            type: integer
                          value:
                            type: string
                        type: object
                      nullable: true
                      type: array
                    topologySpreadConstraints:
                      items:
                        properties:
                          labelSelector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                              matchLabels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          matchLabelKeys:
                            items:
                              type: string
                            type: array
                          maxSkew:
                            format: int32
                            type: integer
                          minDomains:
                            format: int32
                            type: integer
                          nodeAffinityPolicy:
                            type: string
                          nodeTaintsPolicy:
                            type: string
                          topologyKey:
                            type: string
                          whenUnsatisfiable:
                            type: string
                        required:
                        - maxSkew
                        - topologyKey
                        - whenUnsatisfiable
                        type: object
                      nullable: true
                      type: array
                    updateStrategy:
                      description: StatefulSets only.
                      nullable: true
                      properties:
                        rollingUpdate:
                          properties:
                            maxUnavailable:
                              nullable: true
                              x-kubernetes-int-or-string: true
                            partition:
                              format: int32
                              type: integer
                          type: object
                        type:
                          type: string
                      type: object
                    volumeClaimTemplates:
                      description: |-
                        StatefulSets only. A group's follow the cluster's. An edit of size, labels, annotations or
                        `volumeAttributesClassName` is patched into the claims.
                      items:
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              finalizers:
                                items:
                                  type: string
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              namespace:
                                type: string
                            type: object
                          spec:
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              dataSource:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              dataSourceRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              resources:
                                properties:
                                  claims:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                      type: object
                                    type: array
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              storageClassName:
                                type: string
                              volumeAttributesClassName:
                                type: string
                              volumeMode:
                                type: string
                              volumeName:
                                type: string
                            type: object
                          status:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      nullable: true
                      type: array
                    volumeMounts:
                      description: A group's follow the cluster's.
                      items:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      nullable: true
                      type: array
                    volumes:
                      description: A group's follow the cluster's.
                      items:
                        properties:
                          awsElasticBlockStore:
                            properties:
                              fsType:
                                type: string
                              partition:
                                format: int32
                                type: integer
                              readOnly:
                                type: boolean
                              volumeID:
                                type: string
                            required:
                            - volumeID
                            type: object
                          azureDisk:
                            properties:
                              cachingMode:
                                type: string
                              diskName:
                                type: string
                              diskURI:
                                type: string
                              fsType:
                                type: string
                              kind:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - diskName
                            - diskURI
                            type: object
                          azureFile:
                            properties:
                              readOnly:
                                type: boolean
                              secretName:
                                type: string
                              shareName:
                                type: string
                            required:
                            - secretName
                            - shareName
                            type: object
                          cephfs:
                            properties:
                              monitors:
                                items:
                                  type: string
                                type: array
                              path:
                                type: string
                              readOnly:
                                type: boolean
                              secretFile:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              user:
                                type: string
                            required:
                            - monitors
                            type: object
                          cinder:
                            properties:
                              fsType:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              volumeID:
                                type: string
                            required:
                            - volumeID
                            type: object
                          configMap:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              items:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    mode:
                                      format: int32
                                      type: integer
                                    path:
                                      type: string
                                  required:
                                  - key
                                  - path
                                  type: object
                                type: array
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                          csi:
                            properties:
                              driver:
                                type: string
                              fsType:
                                type: string
                              nodePublishSecretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              readOnly:
                                type: boolean
                              volumeAttributes:
                                additionalProperties:
                                  type: string
                                type: object
                            required:
                            - driver
                            type: object
                          downwardAPI:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              items:
                                items:
                                  properties:
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    mode:
                                      format: int32
                                      type: integer
                                    path:
                                      type: string
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          nullable: true
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                  required:
                                  - path
                                  type: object
                                type: array
                            type: object
                          emptyDir:
                            properties:
                              medium:
                                type: string
                              sizeLimit:
                                nullable: true
                                x-kubernetes-int-or-string: true
                            type: object
                          ephemeral:
                            properties:
                              volumeClaimTemplate:
                                properties:
                                  metadata:
                                    properties:
                                      annotations:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      finalizers:
                                        items:
                                          type: string
                                        type: array
                                      labels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      namespace:
                                        type: string
                                    type: object
                                  spec:
                                    properties:
                                      accessModes:
                                        items:
                                          type: string
                                        type: array
                                      dataSource:
                                        properties:
                                          apiGroup:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                      dataSourceRef:
                                        properties:
                                          apiGroup:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                      resources:
                                        properties:
                                          claims:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                              type: object
                                            type: array
                                          limits:
                                            additionalProperties:
                                              x-kubernetes-int-or-string: true
                                            type: object
                                          requests:
                                            additionalProperties:
                                              x-kubernetes-int-or-string: true
                                            type: object
                                        type: object
                                      selector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      storageClassName:
                                        type: string
                                      volumeAttributesClassName:
                                        type: string
                                      volumeMode:
                                        type: string
                                      volumeName:
                                        type: string
                                    type: object
                                required:
                                - spec
                                type: object
                            type: object
                          fc:
                            properties:
                              fsType:
                                type: string
                              lun:
                                format: int32
                                type: integer
                              readOnly:
                                type: boolean
                              targetWWNs:
                                items:
                                  type: string
                                type: array
                              wwids:
                                items:
                                  type: string
                                type: array
                            type: object
                          flexVolume:
                            properties:
                              driver:
                                type: string
                              fsType:
                                type: string
                              options:
                                additionalProperties:
                                  type: string
                                type: object
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                            required:
                            - driver
                            type: object
                          flocker:
                            properties:
                              datasetName:
                                type: string
                              datasetUUID:
                                type: string
                            type: object
                          gcePersistentDisk:
                            properties:
                              fsType:
                                type: string
                              partition:
                                format: int32
                                type: integer
                              pdName:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - pdName
                            type: object
                          gitRepo:
                            properties:
                              directory:
                                type: string
                              repository:
                                type: string
                              revision:
                                type: string
                            required:
                            - repository
                            type: object
                          glusterfs:
                            properties:
                              endpoints:
                                type: string
                              path:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - endpoints
                            - path
                            type: object
                          hostPath:
                            properties:
                              path:
                                type: string
                              type:
                                type: string
                            required:
                            - path
                            type: object
                          image:
                            properties:
                              pullPolicy:
                                type: string
                              reference:
                                type: string
                            type: object
                          iscsi:
                            properties:
                              chapAuthDiscovery:
                                type: boolean
                              chapAuthSession:
                                type: boolean
                              fsType:
                                type: string
                              initiatorName:
                                type: string
                              iqn:
                                type: string
                              iscsiInterface:
                                type: string
                              lun:
                                format: int32
                                type: integer
                              portals:
                                items:
                                  type: string
                                type: array
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              targetPortal:
                                type: string
                            required:
                            - iqn
                            - lun
                            - targetPortal
                            type: object
                          name:
                            type: string
                          nfs:
                            properties:
                              path:
                                type: string
                              readOnly:
                                type: boolean
                              server:
                                type: string
                            required:
                            - path
                            - server
                            type: object
                          persistentVolumeClaim:
                            properties:
                              claimName:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - claimName
                            type: object
                          photonPersistentDisk:
                            properties:
                              fsType:
                                type: string
                              pdID:
                                type: string
                            required:
                            - pdID
                            type: object
                          portworxVolume:
                            properties:
                              fsType:
                                type: string
                              readOnly:
                                type: boolean
                              volumeID:
                                type: string
                            required:
                            - volumeID
                            type: object
                          projected:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              sources:
                                items:
                                  properties:
                                    clusterTrustBundle:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                        path:
                                          type: string
                                        signerName:
                                          type: string
                                      required:
                                      - path
                                      type: object
                                    configMap:
                                      properties:
                                        items:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              mode:
                                                format: int32
                                                type: integer
                                              path:
                                                type: string
                                            required:
                                            - key
                                            - path
                                            type: object
                                          type: array
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      type: object
                                    downwardAPI:
                                      properties:
                                        items:
                                          items:
                                            properties:
                                              fieldRef:
                                                properties:
                                                  apiVersion:
                                                    type: string
                                                  fieldPath:
                                                    type: string
                                                required:
                                                - fieldPath
                                                type: object
                                              mode:
                                                format: int32
                                                type: integer
                                              path:
                                                type: string
                                              resourceFieldRef:
                                                properties:
                                                  containerName:
                                                    type: string
                                                  divisor:
                                                    nullable: true
                                                    x-kubernetes-int-or-string: true
                                                  resource:
                                                    type: string
                                                required:
                                                - resource
                                                type: object
                                            required:
                                            - path
                                            type: object
                                          type: array
                                      type: object
                                    secret:
                                      properties:
                                        items:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              mode:
                                                format: int32
                                                type: integer
                                              path:
                                                type: string
                                            required:
                                            - key
                                            - path
                                            type: object
                                          type: array
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      type: object
                                    serviceAccountToken:
                                      properties:
                                        audience:
                                          type: string
                                        expirationSeconds:
                                          format: int64
                                          type: integer
                                        path:
                                          type: string
                                      required:
                                      - path
                                      type: object
                                  type: object
                                type: array
                            type: object
                          quobyte:
                            properties:
                              group:
                                type: string
                              readOnly:
                                type: boolean
                              registry:
                                type: string
                              tenant:
                                type: string
                              user:
                                type: string
                              volume:
                                type: string
                            required:
                            - registry
                            - volume
                            type: object
                          rbd:
                            properties:
                              fsType:
                                type: string
                              image:
                                type: string
                              keyring:
                                type: string
                              monitors:
                                items:
                                  type: string
                                type: array
                              pool:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              user:
                                type: string
                            required:
                            - image
                            - monitors
                            type: object
                          scaleIO:
                            properties:
                              fsType:
                                type: string
                              gateway:
                                type: string
                              protectionDomain:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              sslEnabled:
                                type: boolean
                              storageMode:
                                type: string
                              storagePool:
                                type: string
                              system:
                                type: string
                              volumeName:
                                type: string
                            required:
                            - gateway
                            - secretRef
                            - system
                            type: object
                          secret:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              items:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    mode:
                                      format: int32
                                      type: integer
                                    path:
                                      type: string
                                  required:
                                  - key
                                  - path
                                  type: object
                                type: array
                              optional:
                                type: boolean
                              secretName:
                                type: string
                            type: object
                          storageos:
                            properties:
                              fsType:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                              volumeName:
                                type: string
                              volumeNamespace:
                                type: string
                            type: object
                          vsphereVolume:
                            properties:
                              fsType:
                                type: string
                              storagePolicyID:
                                type: string
                              storagePolicyName:
                                type: string
                              volumePath:
                                type: string
                            required:
                            - volumePath
                            type: object
                        required:
                        - name
                        type: object
                      nullable: true
                      type: array
                    workloadAnnotations:
                      additionalProperties:
                        type: string
                      description: Both levels are merged.
                      nullable: true
                      type: object
                  required:
                  - druid.port
                  - nodeType
                  - runtime.properties
                  type: object
                description: The node groups, each one workload named `druid-<cluster>-<key>`.
                maxProperties: 256
                type: object
              podAnnotations:
                additionalProperties:
                  type: string
                nullable: true
                type: object
              podLabels:
                additionalProperties:
                  type: string
                description: Both levels are merged. Labels present at creation join the selector, and are fixed.
                nullable: true
                type: object
              podManagementPolicy:
                default: Parallel
                description: StatefulSets only, and fixed at creation. Set it on the group, whose default hides the cluster's.
                type: string
              priorityClassName:
                nullable: true
                type: string
              progressDeadlineSeconds:
                default: 3600
                description: A rollout that makes no progress for this long is reported as failed.
                format: int32
                minimum: 1.0
                type: integer
              readinessProbe:
                description: Probe describes a health check to be performed against a container to determine whether it is alive or ready to receive traffic.
                nullable: true
                properties:
                  exec:
                    properties:
                      command:
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    format: int32
                    type: integer
                  grpc:
                    properties:
                      port:
                        format: int32
                        type: integer
                      service:
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    properties:
                      host:
                        type: string
                      httpHeaders:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        type: string
                      port:
                        nullable: true
                        x-kubernetes-int-or-string: true
                      scheme:
                        type: string
                    type: object
                  initialDelaySeconds:
                    format: int32
                    type: integer
                  periodSeconds:
                    format: int32
                    type: integer
                  successThreshold:
                    format: int32
                    type: integer
                  tcpSocket:
                    properties:
                      host:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    format: int64
                    type: integer
                  timeoutSeconds:
                    format: int32
                    type: integer
                type: object
              rollingDeploy:
                default: true
                description: Whether groups roll one at a time.
                type: boolean
              rollout:
                description: How pods are taken away.
                nullable: true
                properties:
                  mode:
                    description: '`Groups` if absent. Changing it restarts nothing.'
                    enum:
                    - Groups
                    - Pods
                    - null
                    nullable: true
                    type: string
                  topologyKey:
                    description: A node label. Under `Pods`, historicals go together only if their nodes agree in it.
                    nullable: true
                    type: string
                type: object
              scalePvcSts:
                default: false
                description: Whether claims grow with their templates.
                type: boolean
              securityContext:
                description: The pod's security context.
                nullable: true
                properties:
                  appArmorProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  fsGroup:
                    format: int64
                    type: integer
                  fsGroupChangePolicy:
                    type: string
                  runAsGroup:
                    format: int64
                    type: integer
                  runAsNonRoot:
                    type: boolean
                  runAsUser:
                    format: int64
                    type: integer
                  seLinuxChangePolicy:
                    type: string
                  seLinuxOptions:
                    properties:
                      level:
                        type: string
                      role:
                        type: string
                      type:
                        type: string
                      user:
                        type: string
                    type: object
                  seccompProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  supplementalGroups:
                    items:
                      format: int64
                      type: integer
                    type: array
                  supplementalGroupsPolicy:
                    type: string
                  sysctls:
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    type: array
                  windowsOptions:
                    properties:
                      gmsaCredentialSpec:
                        type: string
                      gmsaCredentialSpecName:
                        type: string
                      hostProcess:
                        type: boolean
                      runAsUserName:
                        type: string
                    type: object
                type: object
              serviceAccount:
                description: The pods' service account.
                nullable: true
                type: string
              services:
                description: A group's Services. `%s` in a name stands for the workload's name, which is also the default.
                items:
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      properties:
                        allocateLoadBalancerNodePorts:
                          type: boolean
                        clusterIP:
                          type: string
                        clusterIPs:
                          items:
                            type: string
                          type: array
                        externalIPs:
                          items:
                            type: string
                          type: array
                        externalName:
                          type: string
                        externalTrafficPolicy:
                          type: string
                        healthCheckNodePort:
                          format: int32
                          type: integer
                        internalTrafficPolicy:
                          type: string
                        ipFamilies:
                          items:
                            type: string
                          type: array
                        ipFamilyPolicy:
                          type: string
                        loadBalancerClass:
                          type: string
                        loadBalancerIP:
                          type: string
                        loadBalancerSourceRanges:
                          items:
                            type: string
                          type: array
                        ports:
                          items:
                            properties:
                              appProtocol:
                                type: string
                              name:
                                type: string
                              nodePort:
                                format: int32
                                type: integer
                              port:
                                format: int32
                                type: integer
                              protocol:
                                type: string
                              targetPort:
                                nullable: true
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                          type: array
                        publishNotReadyAddresses:
                          type: boolean
                        selector:
                          additionalProperties:
                            type: string
                          type: object
                        sessionAffinity:
                          type: string
                        sessionAffinityConfig:
                          properties:
                            clientIP:
                              properties:
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                          type: object
                        trafficDistribution:
                          type: string
                        type:
                          type: string
                      type: object
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                nullable: true
                type: array
              skipBuildVerification:
                description: Rollouts succeed without asking Druid for its builds, and are marked as unverified.
                nullable: true
                type: boolean
              startScript:
                default: /druid.sh
                description: The main container's command. Its one argument is the node type.
                type: string
              startUpProbe:
                description: Probe describes a health check to be performed against a container to determine whether it is alive or ready to receive traffic.
                nullable: true
                properties:
                  exec:
                    properties:
                      command:
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    format: int32
                    type: integer
                  grpc:
                    properties:
                      port:
                        format: int32
                        type: integer
                      service:
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    properties:
                      host:
                        type: string
                      httpHeaders:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        type: string
                      port:
                        nullable: true
                        x-kubernetes-int-or-string: true
                      scheme:
                        type: string
                    type: object
                  initialDelaySeconds:
                    format: int32
                    type: integer
                  periodSeconds:
                    format: int32
                    type: integer
                  successThreshold:
                    format: int32
                    type: integer
                  tcpSocket:
                    properties:
                      host:
                        type: string
                      port:
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    format: int64
                    type: integer
                  timeoutSeconds:
                    format: int32
                    type: integer
                type: object
              tls:
                description: Makes the operator call Druid's TLS port.
                nullable: true
                properties:
                  caKey:
                    description: The key of those certificates; `ca.crt` if absent.
                    nullable: true
                    type: string
                  caSecretRef:
                    description: The Secret with the certificates to trust, in PEM.
                    properties:
                      name:
                        type: string
                      namespace:
                        description: The resource's own if absent. Another needs `--allow-cross-namespace-references`.
                        nullable: true
                        type: string
                    type: object
                  serverName:
                    description: The name on the servers' certificates. If absent, the pod's address or any of its DNS names will do.
                    nullable: true
                    type: string
                required:
                - caSecretRef
                type: object
              tolerations:
                description: A group's follow the cluster's.
                items:
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                    operator:
                      type: string
                    tolerationSeconds:
                      format: int64
                      type: integer
                    value:
                      type: string
                  type: object
                nullable: true
                type: array
              updateStrategy:
                description: StatefulSets only.
                nullable: true
                properties:
                  rollingUpdate:
                    properties:
                      maxUnavailable:
                        nullable: true
                        x-kubernetes-int-or-string: true
                      partition:
                        format: int32
                        type: integer
                    type: object
                  type:
                    type: string
                type: object
              volumeClaimTemplates:
                description: |-
                  StatefulSets only. A group's follow the cluster's. An edit of size, labels, annotations or
                  `volumeAttributesClassName` is patched into the claims.
                items:
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      properties:
                        accessModes:
                          items:
                            type: string
                          type: array
                        dataSource:
                          properties:
                            apiGroup:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        dataSourceRef:
                          properties:
                            apiGroup:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    type: string
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        storageClassName:
                          type: string
                        volumeAttributesClassName:
                          type: string
                        volumeMode:
                          type: string
                        volumeName:
                          type: string
                      type: object
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                nullable: true
                type: array
              volumeMounts:
                description: A group's follow the cluster's.
                items:
                  properties:
                    mountPath:
                      type: string
                    mountPropagation:
                      type: string
                    name:
                      type: string
                    readOnly:
                      type: boolean
                    recursiveReadOnly:
                      type: string
                    subPath:
                      type: string
                    subPathExpr:
                      type: string
                  required:
                  - mountPath
                  - name
                  type: object
                nullable: true
                type: array
              volumes:
                description: A group's follow the cluster's.
                items:
                  properties:
                    awsElasticBlockStore:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    azureDisk:
                      properties:
                        cachingMode:
                          type: string
                        diskName:
                          type: string
                        diskURI:
                          type: string
                        fsType:
                          type: string
                        kind:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - diskName
                      - diskURI
                      type: object
                    azureFile:
                      properties:
                        readOnly:
                          type: boolean
                        secretName:
                          type: string
                        shareName:
                          type: string
                      required:
                      - secretName
                      - shareName
                      type: object
                    cephfs:
                      properties:
                        monitors:
                          items:
                            type: string
                          type: array
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        secretFile:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        user:
                          type: string
                      required:
                      - monitors
                      type: object
                    cinder:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    configMap:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                    csi:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        nodePublishSecretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        readOnly:
                          type: boolean
                        volumeAttributes:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - driver
                      type: object
                    downwardAPI:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        items:
                          items:
                            properties:
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    emptyDir:
                      properties:
                        medium:
                          type: string
                        sizeLimit:
                          nullable: true
                          x-kubernetes-int-or-string: true
                      type: object
                    ephemeral:
                      properties:
                        volumeClaimTemplate:
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  type: string
                              type: object
                            spec:
                              properties:
                                accessModes:
                                  items:
                                    type: string
                                  type: array
                                dataSource:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                dataSourceRef:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                resources:
                                  properties:
                                    claims:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                      type: array
                                    limits:
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                storageClassName:
                                  type: string
                                volumeAttributesClassName:
                                  type: string
                                volumeMode:
                                  type: string
                                volumeName:
                                  type: string
                              type: object
                          required:
                          - spec
                          type: object
                      type: object
                    fc:
                      properties:
                        fsType:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        targetWWNs:
                          items:
                            type: string
                          type: array
                        wwids:
                          items:
                            type: string
                          type: array
                      type: object
                    flexVolume:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        options:
                          additionalProperties:
                            type: string
                          type: object
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                      required:
                      - driver
                      type: object
                    flocker:
                      properties:
                        datasetName:
                          type: string
                        datasetUUID:
                          type: string
                      type: object
                    gcePersistentDisk:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        pdName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - pdName
                      type: object
                    gitRepo:
                      properties:
                        directory:
                          type: string
                        repository:
                          type: string
                        revision:
                          type: string
                      required:
                      - repository
                      type: object
                    glusterfs:
                      properties:
                        endpoints:
                          type: string
                        path:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - endpoints
                      - path
                      type: object
                    hostPath:
                      properties:
                        path:
                          type: string
                        type:
                          type: string
                      required:
                      - path
                      type: object
                    image:
                      properties:
                        pullPolicy:
                          type: string
                        reference:
                          type: string
                      type: object
                    iscsi:
                      properties:
                        chapAuthDiscovery:
                          type: boolean
                        chapAuthSession:
                          type: boolean
                        fsType:
                          type: string
                        initiatorName:
                          type: string
                        iqn:
                          type: string
                        iscsiInterface:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        portals:
                          items:
                            type: string
                          type: array
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        targetPortal:
                          type: string
                      required:
                      - iqn
                      - lun
                      - targetPortal
                      type: object
                    name:
                      type: string
                    nfs:
                      properties:
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        server:
                          type: string
                      required:
                      - path
                      - server
                      type: object
                    persistentVolumeClaim:
                      properties:
                        claimName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - claimName
                      type: object
                    photonPersistentDisk:
                      properties:
                        fsType:
                          type: string
                        pdID:
                          type: string
                      required:
                      - pdID
                      type: object
                    portworxVolume:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    projected:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        sources:
                          items:
                            properties:
                              clusterTrustBundle:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  signerName:
                                    type: string
                                required:
                                - path
                                type: object
                              configMap:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                              downwardAPI:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        fieldRef:
                                          properties:
                                            apiVersion:
                                              type: string
                                            fieldPath:
                                              type: string
                                          required:
                                          - fieldPath
                                          type: object
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        resourceFieldRef:
                                          properties:
                                            containerName:
                                              type: string
                                            divisor:
                                              nullable: true
                                              x-kubernetes-int-or-string: true
                                            resource:
                                              type: string
                                          required:
                                          - resource
                                          type: object
                                      required:
                                      - path
                                      type: object
                                    type: array
                                type: object
                              secret:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                              serviceAccountToken:
                                properties:
                                  audience:
                                    type: string
                                  expirationSeconds:
                                    format: int64
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - path
                                type: object
                            type: object
                          type: array
                      type: object
                    quobyte:
                      properties:
                        group:
                          type: string
                        readOnly:
                          type: boolean
                        registry:
                          type: string
                        tenant:
                          type: string
                        user:
                          type: string
                        volume:
                          type: string
                      required:
                      - registry
                      - volume
                      type: object
                    rbd:
                      properties:
                        fsType:
                          type: string
                        image:
                          type: string
                        keyring:
                          type: string
                        monitors:
                          items:
                            type: string
                          type: array
                        pool:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        user:
                          type: string
                      required:
                      - image
                      - monitors
                      type: object
                    scaleIO:
                      properties:
                        fsType:
                          type: string
                        gateway:
                          type: string
                        protectionDomain:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        sslEnabled:
                          type: boolean
                        storageMode:
                          type: string
                        storagePool:
                          type: string
                        system:
                          type: string
                        volumeName:
                          type: string
                      required:
                      - gateway
                      - secretRef
                      - system
                      type: object
                    secret:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        optional:
                          type: boolean
                        secretName:
                          type: string
                      type: object
                    storageos:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                        volumeName:
                          type: string
                        volumeNamespace:
                          type: string
                      type: object
                    vsphereVolume:
                      properties:
                        fsType:
                          type: string
                        storagePolicyID:
                          type: string
                        storagePolicyName:
                          type: string
                        volumePath:
                          type: string
                      required:
                      - volumePath
                      type: object
                  required:
                  - name
                  type: object
                nullable: true
                type: array
              workloadAnnotations:
                additionalProperties:
                  type: string
                description: Both levels are merged.
                nullable: true
                type: object
              zookeeper:
                description: Appended to the common properties.
                nullable: true
                properties:
                  spec:
                    description: A map with the one key `properties`.
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: '`default`.'
                    type: string
                required:
                - spec
                - type
                type: object
            required:
            - common.runtime.properties
            - nodes
            type: object
            x-kubernetes-validations:
            - message: set spec.image, or an image in every entry of spec.nodes
              rule: has(self.image) && size(self.image) > 0 || self.nodes.all(key, has(self.nodes[key].image))
          status:
            default:
              observedGeneration: -1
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
              configMaps:
                default: []
                items:
                  type: string
                type: array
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
              deployments:
                default: []
                items:
                  type: string
                type: array
              drains:
                description: What the operator has done to pods that are about to go, and will undo. Each is stored before it is done.
                items:
                  properties:
                    handedOff:
                      description: When a worker's streaming tasks were last asked to hand off, in Unix seconds.
                      format: int64
                      nullable: true
                      type: integer
                    kind:
                      description: A worker is `Disabled`, a historical `Decommissioned`, and a broker or router `Withdrawn` from its Services.
                      enum:
                      - Disabled
                      - Decommissioned
                      - Withdrawn
                      type: string
                    pod:
                      type: string
                    podUID:
                      type: string
                    server:
                      description: Druid's name for a decommissioned historical.
                      nullable: true
                      type: string
                    since:
                      description: When it began, in Unix seconds.
                      format: int64
                      type: integer
                  required:
                  - kind
                  - pod
                  - podUID
                  - since
                  type: object
                type: array
              druidNodeStatus:
                description: The cluster's state in one line.
                nullable: true
                properties:
                  druidNode:
                    default: ''
                    description: '`All`, or the pod or workload concerned.'
                    type: string
                  druidNodeConditionStatus:
                    default: ''
                    type: string
                  druidNodeConditionType:
                    default: ''
                    description: '`DruidClusterReady`, `DruidNodeRollingUpdate` or `DruidNodeErrorState`.'
                    type: string
                  reason:
                    default: ''
                    type: string
                type: object
              dynamicConfig:
                additionalProperties:
                  properties:
                    digest:
                      default: ''
                      description: A digest of the `dynamicConfig` that Druid holds. Empty while another is on its way.
                      type: string
                    resets:
                      additionalProperties:
                        type: string
                      default: {}
                      description: For each field that was set, the JSON that resets it.
                      type: object
                  type: object
                description: What the operator has posted to each path of Druid's API, so that it can reset what leaves the spec.
                type: object
              hpAutoscalers:
                default: []
                items:
                  type: string
                type: array
              ingress:
                default: []
                items:
                  type: string
                type: array
              keptClaims:
                description: The claims that nothing needed at takeover. The operator never deletes them as orphans.
                items:
                  type: string
                type: array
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
              persistentVolumeClaims:
                default: []
                items:
                  type: string
                type: array
              podDisruptionBudgets:
                default: []
                items:
                  type: string
                type: array
              pods:
                default: []
                items:
                  type: string
                type: array
              restarting:
                description: The rollout has begun to restart pods, and has not succeeded. It is kept only if a team's rule counts such clusters.
                type: boolean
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
              services:
                default: []
                items:
                  type: string
                type: array
              statefulSets:
                default: []
                items:
                  type: string
                type: array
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
            type: object
        required:
        - spec
        title: Druid
        type: object
    served: true
    storage: true
    subresources:
      status: {}
