image:
  # Build the image from the Dockerfile, and push it where your nodes can pull it.
  repository: rollbook
  # Empty means the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A database that is switched off gets no CRD, no permissions and no watches.
memgraph:
  enabled: true
  # Lets the operator create and patch Secrets. It keeps a copy of each cluster's login in one, since
  # a new password can be set only with the old.
  keepLogins: true
  # The rights for spec.externalAccess and spec.monitoring. Whoever installs the chart must hold them too.
  externalAccess: true
  monitoring: true
druid:
  enabled: true
  # Lets a Druid resource use Secrets and ConfigMaps of other namespaces. Whoever may create one
  # can then read those.
  allowCrossNamespaceReferences: false

# Lets the operator list nodes, so that it sees a node drain begin, and the zones of Druid's historicals.
# It is a cluster-wide right, so null grants it only if watchNamespaces is empty.
readNodes: null

crds:
  # Installs and upgrades the CRDs with the release. Uninstalling always leaves them.
  install: true

# Empty means all namespaces, with a ClusterRole. A list means a Role in each, and nothing cluster-wide.
watchNamespaces: []
# Namespaces whose resources are left alone.
denyNamespaces: []

# One replica acts; the others wait for its Lease.
replicas: 1
# Seconds between looks at a settled cluster; 20 times as many where watches would tell of any change.
resyncSeconds: 30

log:
  # text or json
  format: text
  # error, warn, info or debug
  level: info

# Writes each changed decision to standard output, as a line of JSON for `rollbook rules replay`.
journal:
  enabled: false

rbac:
  create: true
  # Adds the resources to Kubernetes' roles view, edit and admin. That takes two ClusterRoles, so null
  # does it only if watchNamespaces is empty.
  aggregate: null
serviceAccount:
  create: true
  # Empty means the name of the Deployment.
  name: ""
  annotations: {}

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi

# With these two, the pod meets the restricted Pod Security profile. The image's user is 65532.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

livenessProbe:
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 3
readinessProbe:
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3

podLabels: {}
podAnnotations: {}
extraEnv: []
nodeSelector: {}
tolerations: []
# Empty prefers one replica per node.
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

# These need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
alerts:
  enabled: false
  # On the PrometheusRule, for Prometheus' ruleSelector.
  labels: {}
  # How long a rollout may make no progress.
  stalledSeconds: 1800
  # How long one gate may hold a roll, also a pause or a wait for approval.
  parkedSeconds: 3600

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

nameOverride: ""
