apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memgraphclusters.memgraph.com
spec:
  group: memgraph.com
  names:
    kind: MemgraphCluster
    plural: memgraphclusters
    shortNames:
    - mgc
    singular: memgraphcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.coordinators
      name: Coordinators
      priority: 1
      type: integer
    - jsonPath: .spec.dataInstances
      name: Data
      priority: 1
      type: integer
    - jsonPath: .status.coordinators
      name: Registered-Coordinators
      priority: 1
      type: integer
    - jsonPath: .status.dataInstances
      name: Registered-Data
      priority: 1
      type: integer
    - jsonPath: .status.main
      name: Main
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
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
        description: 'A highly available Memgraph cluster: coordinators, one MAIN and its replicas.'
        properties:
          spec:
            description: 'A highly available Memgraph cluster: coordinators, one MAIN and its replicas.'
            properties:
              auth:
                description: The login that the data instances ask for, and that the operator uses. A change of the Secret is applied live.
                properties:
                  passwordKey:
                    default: password
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  secretRef:
                    properties:
                      name:
                        description: A Secret in the cluster's namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  usernameKey:
                    default: username
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                required:
                - secretRef
                type: object
              awsCredentials:
                description: What the data instances use to read from S3. They read the Secret when they start.
                properties:
                  secretRef:
                    description: It needs all of AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL.
                    properties:
                      name:
                        description: A Secret in the cluster's namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              clusterDomain:
                default: cluster.local
                description: The DNS domain of the Kubernetes cluster. Cannot be changed.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: cannot be changed, because members are registered under it
                  rule: self == oldSelf
              coordinators:
                default: 3
                description: 'Number of coordinators: odd, and at least 3.'
                format: int32
                maximum: 255.0
                minimum: 3.0
                type: integer
                x-kubernetes-validations:
                - message: must be odd, because an even number tolerates no more failures
                  rule: self % 2 == 1
              coreDumps:
                default: {}
                description: Collection of core dumps on a volume of their own.
                properties:
                  configureCorePattern:
                    description: 'Not supported: use corePattern: Operator or Node.'
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'not supported by rollbook: use corePattern: Operator or Node'
                      rule: self
                  coordinators:
                    description: Present if the role collects core dumps. Cannot be added or removed later.
                    properties:
                      enabled:
                        description: 'An older spelling: false means no block.'
                        type: boolean
                      size:
                        default: 10Gi
                        description: A volume can only grow. A size that it has not reached can be lowered.
                        maxLength: 32
                        nullable: true
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be more than 0
                          rule: quantity(string(self)).isGreaterThan(quantity('0'))
                    type: object
                  corePattern:
                    default: Operator
                    description: 'Who sets the node''s kernel.core_pattern: a privileged init container, or the node''s owner.'
                    enum:
                    - Operator
                    - Node
                    type: string
                  data:
                    description: Present if the role collects core dumps. Cannot be added or removed later.
                    properties:
                      enabled:
                        description: 'An older spelling: false means no block.'
                        type: boolean
                      size:
                        default: 10Gi
                        description: A volume can only grow. A size that it has not reached can be lowered.
                        maxLength: 32
                        nullable: true
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be more than 0
                          rule: quantity(string(self)).isGreaterThan(quantity('0'))
                    type: object
                  storageClassName:
                    description: Cannot be changed while a role collects.
                    maxLength: 253
                    type: string
                  uploader:
                    description: A sidecar that finds the dumps in $CORE_DUMPS_DIR.
                    properties:
                      args:
                        items:
                          type: string
                        type: array
                      command:
                        items:
                          type: string
                        type: array
                      env:
                        items:
                          properties:
                            name:
                              maxLength: 253
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                              type: string
                            value:
                              default: ''
                              maxLength: 4096
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                        x-kubernetes-validations:
                        - message: the operator uses CORE_DUMPS_DIR; choose another name
                          rule: self.all(it, !(it.name in ["CORE_DUMPS_DIR"]))
                      envFromSecrets:
                        description: Secrets whose keys all become variables.
                        items:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        type: array
                      image:
                        maxLength: 512
                        minLength: 1
                        type: string
                      pullPolicy:
                        default: IfNotPresent
                        enum:
                        - IfNotPresent
                        - Always
                        - Never
                        type: string
                      resources:
                        description: ResourceRequirements describes the compute resource requirements.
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
                    required:
                    - image
                    type: object
                type: object
                x-kubernetes-validations:
                - message: uploader needs a role that collects; add coreDumps.data or coreDumps.coordinators
                  rule: '!has(self.uploader) || (has(self.coordinators) && (!has(self.coordinators.enabled) || self.coordinators.enabled)) || (has(self.data) && (!has(self.data.enabled) || self.data.enabled))'
                - message: a role's block cannot be added or removed, or switched on or off, because a StatefulSet's claim templates are fixed
                  rule: (has(self.coordinators) && (!has(self.coordinators.enabled) || self.coordinators.enabled)) == (has(oldSelf.coordinators) && (!has(oldSelf.coordinators.enabled) || oldSelf.coordinators.enabled)) && (has(self.data) && (!has(self.data.enabled) || self.data.enabled)) == (has(oldSelf.data) && (!has(oldSelf.data.enabled) || oldSelf.data.enabled))
                - message: storageClassName cannot be changed while a role collects
                  rule: '!((has(self.coordinators) && (!has(self.coordinators.enabled) || self.coordinators.enabled)) || (has(self.data) && (!has(self.data.enabled) || self.data.enabled))) || (has(self.storageClassName) ? has(oldSelf.storageClassName) && self.storageClassName == oldSelf.storageClassName : !has(oldSelf.storageClassName))'
              dataInstances:
                default: 2
                description: 'Number of data instances: one MAIN, the rest replicas.'
                format: int32
                maximum: 255.0
                minimum: 1.0
                type: integer
              expectedBuildRevision:
                description: The version that the servers must report before a rollout succeeds.
                maxLength: 256
                type: string
              externalAccess:
                description: A way in from outside Kubernetes. The members are registered under its addresses, so routing drivers dial those.
                properties:
                  coordinators:
                    default: {}
                    description: For the coordinators' Service, or for their TCPRoute.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: external-dns.alpha.kubernetes.io/hostname must not contain {ordinal}, because the coordinators share one name
                          rule: '!(''external-dns.alpha.kubernetes.io/hostname'' in self) || !self[''external-dns.alpha.kubernetes.io/hostname''].contains(''{ordinal}'')'
                        - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                      labels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                  data:
                    default: {}
                    description: For each data instance's Service or TCPRoute. {ordinal} in an annotation becomes the pod's ordinal.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: external-dns.alpha.kubernetes.io/hostname must contain {ordinal}, because each data instance needs a name of its own
                          rule: '!(''external-dns.alpha.kubernetes.io/hostname'' in self) || self[''external-dns.alpha.kubernetes.io/hostname''].contains(''{ordinal}'')'
                        - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                      labels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                  gateway:
                    description: The Gateway that the operator creates. It needs the CRDs of Gateway API 1.6 or later, and a controller for TCPRoutes.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                      dataPortBase:
                        default: 9000
                        description: The port of the first data instance. The others follow it, and the coordinators have 7687.
                        format: int32
                        maximum: 65535.0
                        minimum: 7688.0
                        type: integer
                      gatewayClassName:
                        maxLength: 253
                        minLength: 1
                        type: string
                      labels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                  type:
                    description: 'LoadBalancer: one for the coordinators, and one for each data instance. Gateway: one, with a port for each of these.'
                    enum:
                    - LoadBalancer
                    - Gateway
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: the type Gateway needs gateway.gatewayClassName
                  rule: self.type != 'Gateway' || has(self.gateway) && has(self.gateway.gatewayClassName)
                - message: gateway is only for the type Gateway; remove it, or change the type
                  rule: self.type == 'Gateway' || !has(self.gateway)
              extraArgs:
                description: 'Not supported: write the arguments as a map under spec.flags.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'not supported by rollbook: write the arguments as a map under spec.flags'
                  rule: 'false'
              extraEnv:
                default: {}
                description: Further variables of the Memgraph container.
                properties:
                  coordinators:
                    items:
                      properties:
                        name:
                          maxLength: 253
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          default: ''
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses MEMGRAPH_ENTERPRISE_LICENSE, MEMGRAPH_ORGANIZATION_NAME, POD_NAME, MEMGRAPH_BOLT_PORT, MEMGRAPH_COORDINATOR_ID, MEMGRAPH_COORDINATOR_PORT, MEMGRAPH_COORDINATOR_HOSTNAME, MEMGRAPH_MANAGEMENT_PORT, MEMGRAPH_NURAFT_LOG_FILE; choose another name
                      rule: self.all(it, !(it.name in ["MEMGRAPH_ENTERPRISE_LICENSE","MEMGRAPH_ORGANIZATION_NAME","POD_NAME","MEMGRAPH_BOLT_PORT","MEMGRAPH_COORDINATOR_ID","MEMGRAPH_COORDINATOR_PORT","MEMGRAPH_COORDINATOR_HOSTNAME","MEMGRAPH_MANAGEMENT_PORT","MEMGRAPH_NURAFT_LOG_FILE"]))
                  data:
                    items:
                      properties:
                        name:
                          maxLength: 253
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          default: ''
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses MEMGRAPH_ENTERPRISE_LICENSE, MEMGRAPH_ORGANIZATION_NAME, POD_NAME, MEMGRAPH_BOLT_PORT, MEMGRAPH_COORDINATOR_ID, MEMGRAPH_COORDINATOR_PORT, MEMGRAPH_COORDINATOR_HOSTNAME, MEMGRAPH_MANAGEMENT_PORT, MEMGRAPH_NURAFT_LOG_FILE; choose another name
                      rule: self.all(it, !(it.name in ["MEMGRAPH_ENTERPRISE_LICENSE","MEMGRAPH_ORGANIZATION_NAME","POD_NAME","MEMGRAPH_BOLT_PORT","MEMGRAPH_COORDINATOR_ID","MEMGRAPH_COORDINATOR_PORT","MEMGRAPH_COORDINATOR_HOSTNAME","MEMGRAPH_MANAGEMENT_PORT","MEMGRAPH_NURAFT_LOG_FILE"]))
                type: object
              extraVolumeMounts:
                default: {}
                description: Further core/v1 VolumeMounts of the Memgraph container.
                properties:
                  coordinators:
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
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - mountPath
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses /var/lib/memgraph, /var/core/memgraph, /tmp, /etc/memgraph-flags; choose another mountPath
                      rule: self.all(it, !(it.mountPath in ["/var/lib/memgraph","/var/core/memgraph","/tmp","/etc/memgraph-flags"]))
                  data:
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
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - mountPath
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses /var/lib/memgraph, /var/core/memgraph, /tmp, /etc/memgraph-flags; choose another mountPath
                      rule: self.all(it, !(it.mountPath in ["/var/lib/memgraph","/var/core/memgraph","/tmp","/etc/memgraph-flags"]))
                type: object
              extraVolumes:
                default: {}
                description: Further core/v1 Volumes.
                properties:
                  coordinators:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses lib-storage, core-dumps, tmp, flags, bolt-tls, intra-cluster-tls; choose another name
                      rule: self.all(it, !(it.name in ["lib-storage","core-dumps","tmp","flags","bolt-tls","intra-cluster-tls"]))
                  data:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses lib-storage, core-dumps, tmp, flags, bolt-tls, intra-cluster-tls; choose another name
                      rule: self.all(it, !(it.name in ["lib-storage","core-dumps","tmp","flags","bolt-tls","intra-cluster-tls"]))
                type: object
              fenceWrites:
                default: false
                description: Makes the cluster read-only while the MAIN hands over, so that no write races the handover.
                type: boolean
              fips:
                description: 'Not supported: use a FIPS image, and set fips-mode: "true" under spec.flags for both roles.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'not supported by rollbook: use a FIPS image, and set fips-mode: "true" under spec.flags for both roles'
                  rule: 'false'
              fixOwnershipInitContainer:
                additionalProperties: false
                description: Adds a root init container that hands the volumes to Memgraph's user, for storage that ignores fsGroup.
                type: object
              flags:
                default: {}
                description: Memgraph flags, without leading dashes. Coordinator settings, and flags that Memgraph can set live, need no restart. Any other change restarts the role.
                properties:
                  coordinators:
                    additionalProperties:
                      maxLength: 4096
                      pattern: ^[^\x00\r\n]*$
                      type: string
                    default: {}
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: a key is a flag's name without leading dashes, such as log-level
                      rule: self.all(key, key.matches('^[A-Za-z][A-Za-z0-9_-]*$'))
                    - message: two keys differ only in - and _, so they name the same flag; keep one
                      rule: self.all(a, self.exists_one(b, a.replace('-', '_') == b.replace('-', '_')))
                    - message: the operator sets bolt_port, bolt_address, management_port, metrics_port, metrics_format, monitoring_address, monitoring_port, data_directory, log_file, bolt_cert_file, bolt_key_file, cluster_cert_file, cluster_key_file, cluster_ca_file, coordinator_id, coordinator_hostname, coordinator_port; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["bolt_port","bolt_address","management_port","metrics_port","metrics_format","monitoring_address","monitoring_port","data_directory","log_file","bolt_cert_file","bolt_key_file","cluster_cert_file","cluster_key_file","cluster_ca_file","coordinator_id","coordinator_hostname","coordinator_port"]))
                    - message: flags are stored in a ConfigMap, which is no place for license_key, organization_name, aws_access_key, aws_secret_key, aws_region, aws_endpoint_url; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["license_key","organization_name","aws_access_key","aws_secret_key","aws_region","aws_endpoint_url"]))
                    - message: under high availability Memgraph does not start with init_file, init_data_file; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["init_file","init_data_file"]))
                    - message: log_level must be TRACE, DEBUG, INFO, WARNING, ERROR or CRITICAL
                      rule: self.all(key, !(key.replace('-', '_') in ["log_level"]) || self[key].matches('^(TRACE|DEBUG|INFO|WARNING|ERROR|CRITICAL)$'))
                    - message: enabled_reads_on_main, sync_failover_only, global_read_only must be "true" or "false"
                      rule: self.all(key, !(key.replace('-', '_') in ["enabled_reads_on_main","sync_failover_only","global_read_only"]) || self[key].matches('^(true|false)$'))
                    - message: instance_down_timeout_sec, instance_health_check_frequency_sec, max_failover_replica_lag, max_replica_read_lag, deltas_batch_progress_size must be a whole number
                      rule: self.all(key, !(key.replace('-', '_') in ["instance_down_timeout_sec","instance_health_check_frequency_sec","max_failover_replica_lag","max_replica_read_lag","deltas_batch_progress_size"]) || self[key].matches('^(0|[1-9][0-9]{0,19})$'))
                    - message: instance_health_check_frequency_sec must be at least 1
                      rule: self.all(key, !(key.replace('-', '_') in ["instance_health_check_frequency_sec"]) || self[key].matches('^([1-9].*)$'))
                  data:
                    additionalProperties:
                      maxLength: 4096
                      pattern: ^[^\x00\r\n]*$
                      type: string
                    default: {}
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: a key is a flag's name without leading dashes, such as log-level
                      rule: self.all(key, key.matches('^[A-Za-z][A-Za-z0-9_-]*$'))
                    - message: two keys differ only in - and _, so they name the same flag; keep one
                      rule: self.all(a, self.exists_one(b, a.replace('-', '_') == b.replace('-', '_')))
                    - message: the operator sets bolt_port, bolt_address, management_port, metrics_port, metrics_format, monitoring_address, monitoring_port, data_directory, log_file, bolt_cert_file, bolt_key_file, cluster_cert_file, cluster_key_file, cluster_ca_file, coordinator_id, coordinator_hostname, coordinator_port; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["bolt_port","bolt_address","management_port","metrics_port","metrics_format","monitoring_address","monitoring_port","data_directory","log_file","bolt_cert_file","bolt_key_file","cluster_cert_file","cluster_key_file","cluster_ca_file","coordinator_id","coordinator_hostname","coordinator_port"]))
                    - message: flags are stored in a ConfigMap, which is no place for license_key, organization_name, aws_access_key, aws_secret_key, aws_region, aws_endpoint_url; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["license_key","organization_name","aws_access_key","aws_secret_key","aws_region","aws_endpoint_url"]))
                    - message: under high availability Memgraph does not start with init_file, init_data_file; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["init_file","init_data_file"]))
                    - message: only flags.coordinators can hold the settings enabled_reads_on_main, sync_failover_only, global_read_only, instance_down_timeout_sec, instance_health_check_frequency_sec, max_failover_replica_lag, max_replica_read_lag, deltas_batch_progress_size; remove the key
                      rule: self.all(key, !(key.replace('-', '_') in ["enabled_reads_on_main","sync_failover_only","global_read_only","instance_down_timeout_sec","instance_health_check_frequency_sec","max_failover_replica_lag","max_replica_read_lag","deltas_batch_progress_size"]))
                    - message: log_level must be TRACE, DEBUG, INFO, WARNING, ERROR or CRITICAL
                      rule: self.all(key, !(key.replace('-', '_') in ["log_level"]) || self[key].matches('^(TRACE|DEBUG|INFO|WARNING|ERROR|CRITICAL)$'))
                type: object
              forceRedeployToken:
                description: Changing this restarts every pod, in order.
                maxLength: 1024
                type: string
              image:
                default: {}
                description: The Memgraph image of both roles.
                properties:
                  digest:
                    description: Pins the image. The tag is then only a note to the reader.
                    pattern: ^(sha256:[a-f0-9]{64}|sha512:[a-f0-9]{128})$
                    type: string
                  pullPolicy:
                    default: IfNotPresent
                    enum:
                    - IfNotPresent
                    - Always
                    - Never
                    type: string
                  repository:
                    default: docker.io/memgraph/memgraph
                    description: Without a tag or digest.
                    maxLength: 255
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must hold no tag or digest; use image.tag and image.digest
                      rule: '!self.matches(''@|:[^/]*$'')'
                  tag:
                    default: 3.13.0-relwithdebinfo
                    maxLength: 128
                    pattern: ^[a-zA-Z0-9_][a-zA-Z0-9._-]*$
                    type: string
                type: object
              imagePullSecrets:
                description: Secrets for pulling the images.
                items:
                  properties:
                    name:
                      description: A Secret in the cluster's namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
              initContainers:
                default: {}
                description: Init containers, as core/v1 Containers, run after the operator's.
                properties:
                  coordinators:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses memgraph, core-dumps-uploader, init-sysctl, init-core-pattern, init-fix-perms; choose another name
                      rule: self.all(it, !(it.name in ["memgraph","core-dumps-uploader","init-sysctl","init-core-pattern","init-fix-perms"]))
                  data:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses memgraph, core-dumps-uploader, init-sysctl, init-core-pattern, init-fix-perms; choose another name
                      rule: self.all(it, !(it.name in ["memgraph","core-dumps-uploader","init-sysctl","init-core-pattern","init-fix-perms"]))
                type: object
              labels:
                default: {}
                description: Further labels. The operator's own win.
                properties:
                  coordinators:
                    default: {}
                    properties:
                      podLabels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                      serviceLabels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                      statefulSetLabels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                  data:
                    default: {}
                    properties:
                      podLabels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                      serviceLabels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                      statefulSetLabels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                type: object
              monitoring:
                description: Objects for a monitoring system. Every pod serves metrics on port 9091, with or without them.
                properties:
                  grafanaDashboard:
                    description: 'A ConfigMap for Grafana''s sidecar. Without labels it gets grafana_dashboard: "1".'
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                      labels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                  serviceMonitor:
                    description: A ServiceMonitor for every pod. It needs the CRD of the Prometheus operator.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                      interval:
                        description: Such as 30s. Left out, Prometheus chooses.
                        pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                        type: string
                      labels:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key in ["app.kubernetes.io/name","app.kubernetes.io/instance","app.kubernetes.io/component","app.kubernetes.io/managed-by"] || self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
                    type: object
                  vectorRemote:
                    description: A Vector sidecar in every pod, which sends Memgraph's log to Loki. It gets nothing from an instance that has users.
                    properties:
                      auth:
                        description: A Secret with the keys username and password.
                        properties:
                          secretRef:
                            properties:
                              name:
                                description: A Secret in the cluster's namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - secretRef
                        type: object
                      extraLabels:
                        additionalProperties:
                          type: string
                        default: {}
                        description: Added to every line. The operator's own win.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: a key has only letters, digits and _, and does not start with a digit
                          rule: self.all(key, key.matches('^[a-zA-Z_][a-zA-Z0-9_]*$'))
                      image:
                        default: {}
                        properties:
                          pullPolicy:
                            default: IfNotPresent
                            enum:
                            - IfNotPresent
                            - Always
                            - Never
                            type: string
                          repository:
                            default: docker.io/timberio/vector
                            maxLength: 255
                            minLength: 1
                            type: string
                            x-kubernetes-validations:
                            - message: must hold no tag or digest; use tag
                              rule: '!self.matches(''@|:[^/]*$'')'
                          tag:
                            default: 0.49.0-debian
                            maxLength: 128
                            pattern: ^[a-zA-Z0-9_][a-zA-Z0-9._-]*$
                            type: string
                        type: object
                      logsEndpoint:
                        description: Vector adds /loki/api/v1/push.
                        maxLength: 2048
                        pattern: ^https?://
                        type: string
                      resources:
                        description: ResourceRequirements describes the compute resource requirements.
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
                    required:
                    - logsEndpoint
                    type: object
                  vmagentRemote:
                    description: A vmagent that scrapes every pod, and sends the samples to a remote-write endpoint.
                    properties:
                      externalLabels:
                        additionalProperties:
                          type: string
                        default: {}
                        description: Added to every sample.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: a key has only letters, digits and _, and does not start with a digit
                          rule: self.all(key, key.matches('^[a-zA-Z_][a-zA-Z0-9_]*$'))
                      image:
                        default: {}
                        properties:
                          pullPolicy:
                            default: IfNotPresent
                            enum:
                            - IfNotPresent
                            - Always
                            - Never
                            type: string
                          repository:
                            default: docker.io/victoriametrics/vmagent
                            maxLength: 255
                            minLength: 1
                            type: string
                            x-kubernetes-validations:
                            - message: must hold no tag or digest; use tag
                              rule: '!self.matches(''@|:[^/]*$'')'
                          tag:
                            default: v1.139.0
                            maxLength: 128
                            pattern: ^[a-zA-Z0-9_][a-zA-Z0-9._-]*$
                            type: string
                        type: object
                      remoteWrite:
                        properties:
                          basicAuth:
                            description: A Secret with the keys username and password.
                            properties:
                              secretRef:
                                properties:
                                  name:
                                    description: A Secret in the cluster's namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                required:
                                - name
                                type: object
                            required:
                            - secretRef
                            type: object
                          url:
                            maxLength: 2048
                            pattern: ^https?://
                            type: string
                        required:
                        - url
                        type: object
                      resources:
                        description: ResourceRequirements describes the compute resource requirements.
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
                      scrapeInterval:
                        default: 15s
                        minLength: 1
                        pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                        type: string
                    required:
                    - remoteWrite
                    type: object
                type: object
              podAnnotations:
                default: {}
                description: Further annotations on the pods. The operator's own win.
                properties:
                  coordinators:
                    additionalProperties:
                      type: string
                    default: {}
                    maxProperties: 256
                    type: object
                    x-kubernetes-validations:
                    - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                      optionalOldSelf: true
                      rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                  data:
                    additionalProperties:
                      type: string
                    default: {}
                    maxProperties: 256
                    type: object
                    x-kubernetes-validations:
                    - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                      optionalOldSelf: true
                      rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                type: object
              ports:
                description: The ports are constants.
                properties:
                  boltPort:
                    description: 'Not supported: remove it; the ports are 7687, 10000, 12000 and 20000.'
                    type: integer
                    x-kubernetes-validations:
                    - message: 'not supported by rollbook: remove it; the ports are 7687, 10000, 12000 and 20000'
                      rule: self == 7687
                  coordinatorPort:
                    description: 'Not supported: remove it; the ports are 7687, 10000, 12000 and 20000.'
                    type: integer
                    x-kubernetes-validations:
                    - message: 'not supported by rollbook: remove it; the ports are 7687, 10000, 12000 and 20000'
                      rule: self == 12000
                  managementPort:
                    description: 'Not supported: remove it; the ports are 7687, 10000, 12000 and 20000.'
                    type: integer
                    x-kubernetes-validations:
                    - message: 'not supported by rollbook: remove it; the ports are 7687, 10000, 12000 and 20000'
                      rule: self == 10000
                  replicationPort:
                    description: 'Not supported: remove it; the ports are 7687, 10000, 12000 and 20000.'
                    type: integer
                    x-kubernetes-validations:
                    - message: 'not supported by rollbook: remove it; the ports are 7687, 10000, 12000 and 20000'
                      rule: self == 20000
                type: object
              probes:
                description: 'Not supported: use spec.readinessProbe.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'not supported by rollbook: use spec.readinessProbe'
                  rule: 'false'
              progressDeadlineSeconds:
                default: 3600
                description: A rollout that makes no progress for this long is reported as Failed.
                format: int64
                maximum: 2147483647.0
                minimum: 1.0
                type: integer
              readinessProbe:
                default: {}
                description: The readiness probe. It opens a TCP connection, unless dataCommand is set.
                properties:
                  dataCommand:
                    description: A program and its arguments, run without a shell in a data instance's container. Exit status 0 means ready.
                    items:
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-validations:
                    - message: must start with the program to run
                      rule: size(self) == 0 || self[0] != ''
                  failureThreshold:
                    default: 20
                    format: int32
                    minimum: 1.0
                    type: integer
                  periodSeconds:
                    default: 5
                    format: int32
                    minimum: 1.0
                    type: integer
                  timeoutSeconds:
                    default: 10
                    format: int32
                    minimum: 1.0
                    type: integer
                type: object
              resources:
                default: {}
                description: Requests and limits of the Memgraph container.
                properties:
                  coordinators:
                    default: {}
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
                  data:
                    default: {}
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
                type: object
              scheduling:
                default: {}
                description: Where the pods run.
                properties:
                  coordinators:
                    default: {}
                    description: Fields of a core/v1 PodSpec. A spread constraint without a selector gets the role's.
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
                      nodeSelector:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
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
                      priorityClassName:
                        maxLength: 253
                        type: string
                      tolerations:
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
                        maxItems: 64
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
                        maxItems: 16
                        type: array
                    type: object
                  data:
                    default: {}
                    description: Fields of a core/v1 PodSpec. A spread constraint without a selector gets the role's.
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
                      nodeSelector:
                        additionalProperties:
                          maxLength: 1024
                          type: string
                        default: {}
                        maxProperties: 256
                        type: object
                        x-kubernetes-validations:
                        - message: one key is not a label's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                        - message: one value is not a label's value; use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                          optionalOldSelf: true
                          rule: oldSelf == optional.of(self) || self.all(key, self[key].matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'))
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
                      priorityClassName:
                        maxLength: 253
                        type: string
                      tolerations:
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
                        maxItems: 64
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
                        maxItems: 16
                        type: array
                    type: object
                  podAntiAffinity:
                    description: Keeps the pods of a role, or of the whole cluster, apart.
                    properties:
                      scope:
                        default: role
                        enum:
                        - role
                        - cluster
                        type: string
                      topologyKey:
                        default: kubernetes.io/hostname
                        maxLength: 317
                        minLength: 1
                        type: string
                      type:
                        default: preferred
                        enum:
                        - preferred
                        - required
                        type: string
                    type: object
                type: object
              secrets:
                default: {}
                description: The Secret that holds the Memgraph Enterprise licence.
                properties:
                  licenseKey:
                    default: MEMGRAPH_ENTERPRISE_LICENSE
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    default: memgraph-secrets
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  organizationKey:
                    default: MEMGRAPH_ORGANIZATION_NAME
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: licenseKey and organizationKey must differ
                  rule: '!has(self.licenseKey) || self.licenseKey != self.organizationKey'
              securityContext:
                default:
                  fsGroup: 103
                  runAsGroup: 103
                  runAsUser: 101
                description: The pods' user and groups. The default is that of the Memgraph image; {} sets none.
                properties:
                  fsGroup:
                    format: int64
                    minimum: 0.0
                    type: integer
                  runAsGroup:
                    format: int64
                    minimum: 0.0
                    type: integer
                  runAsUser:
                    format: int64
                    minimum: 1.0
                    type: integer
                type: object
              serviceAccountName:
                description: The pods' service account. Without one, no token is mounted.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              serviceAnnotations:
                default: {}
                description: Annotations on each role's headless Service.
                properties:
                  coordinators:
                    additionalProperties:
                      type: string
                    default: {}
                    maxProperties: 256
                    type: object
                    x-kubernetes-validations:
                    - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                      optionalOldSelf: true
                      rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                  data:
                    additionalProperties:
                      type: string
                    default: {}
                    maxProperties: 256
                    type: object
                    x-kubernetes-validations:
                    - message: one key is not an annotation's key; after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` or `.`, and start and end with a letter or digit
                      optionalOldSelf: true
                      rule: oldSelf == optional.of(self) || self.all(key, key.lowerAscii().matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)
                type: object
              storage:
                default: {}
                description: The volumes that hold data and Raft state.
                properties:
                  coordinators:
                    default: {}
                    properties:
                      createLogStorageClaim:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: self
                      fileLogging:
                        description: 'Not supported: use logFile: LibClaim or None.'
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: use logFile: LibClaim or None'
                          rule: self
                      libPVCSize:
                        default: 10Gi
                        description: A volume can only grow. A size that it has not reached can be lowered.
                        maxLength: 32
                        nullable: true
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be more than 0
                          rule: quantity(string(self)).isGreaterThan(quantity('0'))
                      libStorageAccessMode:
                        default: ReadWriteOnce
                        description: Cannot be changed.
                        enum:
                        - ReadWriteOnce
                        - ReadOnlyMany
                        - ReadWriteMany
                        - ReadWriteOncePod
                        type: string
                        x-kubernetes-validations:
                        - message: cannot be changed, because the volumes exist
                          rule: self == oldSelf
                      libStorageClassName:
                        description: Cannot be changed. Unset means the default class, and "" means none.
                        maxLength: 253
                        type: string
                      logFile:
                        default: LibClaim
                        description: Whether Memgraph also writes its log to the volume.
                        enum:
                        - LibClaim
                        - None
                        type: string
                      logPVCSize:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: self == '1Gi'
                      logStorageAccessMode:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: self == 'ReadWriteOnce'
                      logStorageClassName:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: 'false'
                    type: object
                    x-kubernetes-validations:
                    - message: libStorageClassName cannot be changed, because the volumes exist
                      rule: '(has(self.libStorageClassName) ? has(oldSelf.libStorageClassName) && self.libStorageClassName == oldSelf.libStorageClassName : !has(oldSelf.libStorageClassName))'
                  data:
                    default: {}
                    properties:
                      createLogStorageClaim:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: self
                      fileLogging:
                        description: 'Not supported: use logFile: LibClaim or None.'
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: use logFile: LibClaim or None'
                          rule: self
                      libPVCSize:
                        default: 10Gi
                        description: A volume can only grow. A size that it has not reached can be lowered.
                        maxLength: 32
                        nullable: true
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be more than 0
                          rule: quantity(string(self)).isGreaterThan(quantity('0'))
                      libStorageAccessMode:
                        default: ReadWriteOnce
                        description: Cannot be changed.
                        enum:
                        - ReadWriteOnce
                        - ReadOnlyMany
                        - ReadWriteMany
                        - ReadWriteOncePod
                        type: string
                        x-kubernetes-validations:
                        - message: cannot be changed, because the volumes exist
                          rule: self == oldSelf
                      libStorageClassName:
                        description: Cannot be changed. Unset means the default class, and "" means none.
                        maxLength: 253
                        type: string
                      logFile:
                        default: LibClaim
                        description: Whether Memgraph also writes its log to the volume.
                        enum:
                        - LibClaim
                        - None
                        type: string
                      logPVCSize:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: self == '1Gi'
                      logStorageAccessMode:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: self == 'ReadWriteOnce'
                      logStorageClassName:
                        description: 'Not supported: logs share the lib volume; use logFile.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: logs share the lib volume; use logFile'
                          rule: 'false'
                    type: object
                    x-kubernetes-validations:
                    - message: libStorageClassName cannot be changed, because the volumes exist
                      rule: '(has(self.libStorageClassName) ? has(oldSelf.libStorageClassName) && self.libStorageClassName == oldSelf.libStorageClassName : !has(oldSelf.libStorageClassName))'
                  retentionPolicy:
                    default: Retain
                    description: What happens to the volumes when the cluster is deleted or scaled down.
                    enum:
                    - Retain
                    - Delete
                    type: string
                type: object
              switchover:
                default: false
                description: Before a planned restart of the MAIN, moves its role to a replica that is caught up, in place of a failover.
                type: boolean
              sysctlInitContainer:
                description: Adds a privileged init container that raises the node's vm.max_map_count.
                properties:
                  maxMapCount:
                    default: 524288
                    format: int64
                    minimum: 1.0
                    type: integer
                type: object
              terminationGracePeriodSeconds:
                default: {}
                description: How long a pod gets to stop, 300 if left out. Memgraph writes its exit snapshot in that time.
                properties:
                  coordinators:
                    format: int64
                    maximum: 2147483647.0
                    minimum: 1.0
                    type: integer
                  data:
                    format: int64
                    maximum: 2147483647.0
                    minimum: 1.0
                    type: integer
                type: object
              tls:
                default: {}
                description: Encryption of client and internal traffic.
                properties:
                  bolt:
                    description: 'For Bolt: a Secret with tls.crt and tls.key. The operator verifies against its ca.crt, else tls.crt.'
                    properties:
                      secretName:
                        description: 'Not supported: use secretRef.name.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: use secretRef.name'
                          rule: 'false'
                      secretRef:
                        properties:
                          name:
                            description: A Secret in the cluster's namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: needs secretRef.name
                      rule: has(self.secretRef)
                  intraCluster:
                    description: 'Between members: a Secret with tls.crt, tls.key and ca.crt. Cannot be added or removed later.'
                    properties:
                      secretName:
                        description: 'Not supported: use secretRef.name.'
                        type: string
                        x-kubernetes-validations:
                        - message: 'not supported by rollbook: use secretRef.name'
                          rule: 'false'
                      secretRef:
                        properties:
                          name:
                            description: A Secret in the cluster's namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: needs secretRef.name
                      rule: has(self.secretRef)
                type: object
                x-kubernetes-validations:
                - message: intraCluster cannot be added or removed, because members with and without it cannot talk during a roll
                  rule: has(self.intraCluster) == has(oldSelf.intraCluster)
              userContainers:
                default: {}
                description: Sidecars, as core/v1 Containers. One without a securityContext gets a restricted one.
                properties:
                  coordinators:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses memgraph, core-dumps-uploader, init-sysctl, init-core-pattern, init-fix-perms; choose another name
                      rule: self.all(it, !(it.name in ["memgraph","core-dumps-uploader","init-sysctl","init-core-pattern","init-fix-perms"]))
                  data:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: the operator uses memgraph, core-dumps-uploader, init-sysctl, init-core-pattern, init-fix-perms; choose another name
                      rule: self.all(it, !(it.name in ["memgraph","core-dumps-uploader","init-sysctl","init-core-pattern","init-fix-perms"]))
                type: object
            type: object
            x-kubernetes-validations:
            - message: fixOwnershipInitContainer needs securityContext.runAsUser, and runAsGroup or fsGroup
              rule: '!has(self.fixOwnershipInitContainer) || has(self.securityContext.runAsUser) && (has(self.securityContext.runAsGroup) || has(self.securityContext.fsGroup))'
            - message: auth sets MEMGRAPH_USER and MEMGRAPH_PASSWORD; remove them from extraEnv.data
              rule: '!has(self.auth) || !has(self.extraEnv.data) || self.extraEnv.data.all(it, !(it.name in ["MEMGRAPH_USER","MEMGRAPH_PASSWORD"]))'
            - message: with fenceWrites the operator sets global_read_only; remove it from flags.coordinators
              rule: '!self.fenceWrites || self.flags.coordinators.all(key, key.replace(''-'', ''_'') != ''global_read_only'')'
            - message: the last data instance would get a port above 65535; lower externalAccess.gateway.dataPortBase
              rule: '!has(self.externalAccess) || !has(self.externalAccess.gateway) || self.externalAccess.gateway.dataPortBase + self.dataInstances <= 65536'
            - message: awsCredentials uses MEMGRAPH_AWS_ACCESS_KEY, MEMGRAPH_AWS_SECRET_KEY, MEMGRAPH_AWS_REGION, MEMGRAPH_AWS_ENDPOINT_URL; choose another name in extraEnv.data
              rule: '!(has(self.awsCredentials)) || (!has(self.extraEnv.data) || self.extraEnv.data.all(it, !(it.name in ["MEMGRAPH_AWS_ACCESS_KEY","MEMGRAPH_AWS_SECRET_KEY","MEMGRAPH_AWS_REGION","MEMGRAPH_AWS_ENDPOINT_URL"])))'
            - message: monitoring.vectorRemote uses vector; choose another name in userContainers
              rule: '!(has(self.monitoring) && has(self.monitoring.vectorRemote)) || (!has(self.userContainers.coordinators) || self.userContainers.coordinators.all(it, !(it.name in ["vector"]))) && (!has(self.userContainers.data) || self.userContainers.data.all(it, !(it.name in ["vector"])))'
            - message: monitoring.vectorRemote uses vector; choose another name in initContainers
              rule: '!(has(self.monitoring) && has(self.monitoring.vectorRemote)) || (!has(self.initContainers.coordinators) || self.initContainers.coordinators.all(it, !(it.name in ["vector"]))) && (!has(self.initContainers.data) || self.initContainers.data.all(it, !(it.name in ["vector"])))'
            - message: monitoring.vectorRemote uses vector-config, vector-data; choose another name in extraVolumes
              rule: '!(has(self.monitoring) && has(self.monitoring.vectorRemote)) || (!has(self.extraVolumes.coordinators) || self.extraVolumes.coordinators.all(it, !(it.name in ["vector-config","vector-data"]))) && (!has(self.extraVolumes.data) || self.extraVolumes.data.all(it, !(it.name in ["vector-config","vector-data"])))'
          status:
            default:
              observedGeneration: -1
            nullable: true
            properties:
              appliedDigest:
                description: A digest of the objects as last applied. It is for the operator's own use.
                nullable: true
                type: string
              awaitingApproval:
                description: The step of a supervised cluster that waits for `rollbook approve`.
                nullable: true
                properties:
                  message:
                    default: ''
                    type: string
                  step:
                    default: ''
                    description: What the annotation `rollbook.io/approve` has to name.
                    type: string
                type: object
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
              coordinatorSettings:
                description: The coordinator settings that the operator has set, and resets once they leave the spec.
                items:
                  type: string
                type: array
              coordinators:
                default: 0
                description: Declared coordinators that are registered, whatever their health.
                format: int32
                type: integer
              dataInstances:
                default: 0
                description: Declared data instances that are registered, whatever their health.
                format: int32
                type: integer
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
              externalAccess:
                description: The addresses for clients outside, with spec.externalAccess. One that is lost stays until there is a new one.
                nullable: true
                properties:
                  coordinators:
                    description: The HOST:PORT that a client outside starts from.
                    nullable: true
                    type: string
                  data:
                    description: The declared data instances.
                    items:
                      properties:
                        address:
                          description: HOST:PORT, once it has one.
                          nullable: true
                          type: string
                        name:
                          default: ''
                          type: string
                      type: object
                    type: array
                type: object
              fenced:
                default: false
                description: The operator made the cluster read-only for a handover, and has yet to undo it.
                type: boolean
              highestMainRelease:
                description: The highest major and minor release that has served as MAIN. An older image is held.
                nullable: true
                type: string
              inherited:
                description: What the cluster keeps from Memgraph's own operator, if it was taken over.
                nullable: true
                properties:
                  firstCoordinatorId:
                    description: 'The id of the first coordinator in Raft: 0 or 1.'
                    format: uint32
                    minimum: 0.0
                    type: integer
                  systemUser:
                    description: The pods mount the hash of the user memgraph_internal, and the operator logs in as that user.
                    type: boolean
                required:
                - firstCoordinatorId
                - systemUser
                type: object
              main:
                description: The instance that is MAIN and up.
                nullable: true
                type: string
              mainSeen:
                default: false
                description: The cluster has had a MAIN, so the operator will never name one again.
                type: boolean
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
              optionalKinds:
                description: The kinds of objects that the operator may have made for external access or monitoring, and does not watch.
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
              switchover:
                description: The switchover whose MAIN may have been demoted, and that the operator has yet to finish or undo.
                nullable: true
                properties:
                  from:
                    default:
                      instance: ''
                      podUid: ''
                      restarts: 0
                    description: One run of a data instance. What was proved of it does not hold for the next.
                    properties:
                      instance:
                        default: ''
                        type: string
                      podUid:
                        default: ''
                        type: string
                      restarts:
                        default: 0
                        format: int32
                        type: integer
                    type: object
                  to:
                    default:
                      instance: ''
                      podUid: ''
                      restarts: 0
                    description: One run of a data instance. What was proved of it does not hold for the next.
                    properties:
                      instance:
                        default: ''
                        type: string
                      podUid:
                        default: ''
                        type: string
                      restarts:
                        default: 0
                        format: int32
                        type: integer
                    type: object
                type: object
              switchoverRequest:
                description: The answer to the last request of `rollbook switchover`.
                nullable: true
                properties:
                  from:
                    default: ''
                    description: The pod that was the MAIN.
                    type: string
                  id:
                    default: ''
                    description: A digest of the annotation `rollbook.io/switchover`.
                    type: string
                  message:
                    default: ''
                    type: string
                  state:
                    default: Waiting
                    enum:
                    - Waiting
                    - Begun
                    - Moved
                    - Undone
                    - Lapsed
                    type: string
                  to:
                    description: The pod that has become the MAIN.
                    nullable: true
                    type: string
                type: object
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
              verified:
                description: What the running servers were last found to have.
                nullable: true
                properties:
                  boltCertificates:
                    description: The SHA-256 fingerprints of the Bolt certificates that a pod may still serve. The operator trusts these too.
                    items:
                      type: string
                    type: array
                  clusterCertificate:
                    description: A digest of the certificate and authorities for peers that every server has loaded.
                    nullable: true
                    type: string
                  containers:
                    default: ''
                    description: A digest of the containers that were asked.
                    type: string
                  flags:
                    additionalProperties:
                      type: string
                    description: The flags that are set live, as ROLE/FLAG. One that leaves the spec is reset.
                    type: object
                  inputs:
                    default: ''
                    description: A digest of the live flags, and of the Secrets' resource versions. Nothing of their contents goes into it.
                    type: string
                  licenceChanged:
                    description: When the licence's Secret last changed before that, in Unix seconds.
                    format: int64
                    nullable: true
                    type: integer
                  licenceOutranked:
                    description: A server keeps an earlier licence in place of that of the Secret.
                    type: boolean
                  licenceValidUntil:
                    description: The earliest date on which a server's licence ends.
                    nullable: true
                    type: string
                type: object
            type: object
        required:
        - spec
        title: MemgraphCluster
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 40 lower-case letters, digits or dashes and start with a letter, because Services and pod labels are named after it
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
