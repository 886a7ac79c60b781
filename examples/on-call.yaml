# All that the commands of docs/on-call.md need in one namespace. It cannot read a Secret or delete a pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollbook-on-call
rules:
  # `list` is for `status --all`. `patch` is for pause, resume, approve, restart and switchover.
  # Kubernetes cannot limit it to a field, so it allows any edit of the spec.
  - apiGroups: [druid.apache.org]
    resources: [druids, druidingestions]
    verbs: [get, list, watch, patch]
  - apiGroups: [memgraph.com]
    resources: [memgraphclusters, memgraphdbclusters]
    verbs: [get, list, watch, patch]
  # For `wait` on a Druid with extraCommonConfig.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # To notice that no operator runs, and for `report`.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # The rest is for `report` alone, which works without it and names what it could not read.
  - apiGroups: [""]
    resources: [configmaps, events, persistentvolumeclaims, services]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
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
  # For `report --logs`, add:
  # - apiGroups: [""]
  #   resources: [pods/log]
  #   verbs: [get]
