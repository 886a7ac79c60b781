# All that `rollbook wait`, `status` and `plan` need. Bind it to the pipeline's account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollbook-reader
rules:
  - apiGroups: [druid.apache.org]
    resources: [druids, druidingestions]
    verbs: [get, watch]
  - apiGroups: [memgraph.com]
    resources: [memgraphclusters, memgraphdbclusters]
    verbs: [get, watch]
  # For a Druid with extraCommonConfig.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # For `plan`, and to notice a stale status.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # The rest is for `plan` alone.
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims]
    verbs: [list]
  - apiGroups: [apps]
    resources: [statefulsets, deployments, controllerrevisions]
    verbs: [list]
  # And this for `plan --takeover`.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list]
