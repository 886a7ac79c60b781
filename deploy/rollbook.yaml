# Generated from charts/rollbook. Apply crds/ first.
apiVersion: v1
kind: Namespace
metadata:
  name: rollbook
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "rollbook"
  namespace: "rollbook"
  labels:
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/instance: "rollbook"
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
  name: rollbook:rollbook
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [list, create, patch]
  - apiGroups: [memgraph.com]
    resources: [memgraphclusters, memgraphdbclusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [memgraph.com]
    resources: [memgraphclusters/status, memgraphdbclusters/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [patch]
  - apiGroups: [""]
    resources: [services]
    verbs: [delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, tcproutes]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch]
  - apiGroups: [druid.apache.org]
    resources: [druids, druidingestions]
    verbs: [get, list, watch, patch]
  - apiGroups: [druid.apache.org]
    resources: [druids/status, druidingestions/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, create, delete]
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [update, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
  name: rollbook:rollbook:nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "rollbook:rollbook:view"
  labels:
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/instance: "rollbook"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [druid.apache.org]
    resources: [druids, druidingestions]
    verbs: [get, list, watch]
  - apiGroups: [memgraph.com]
    resources: [memgraphclusters, memgraphdbclusters]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "rollbook:rollbook:edit"
  labels:
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/instance: "rollbook"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [druid.apache.org]
    resources: [druids, druidingestions]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [memgraph.com]
    resources: [memgraphclusters, memgraphdbclusters]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
  name: rollbook:rollbook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "rollbook:rollbook"
subjects:
  - kind: ServiceAccount
    name: "rollbook"
    namespace: "rollbook"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
  name: rollbook:rollbook:nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "rollbook:rollbook:nodes"
subjects:
  - kind: ServiceAccount
    name: "rollbook"
    namespace: "rollbook"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
  name: rollbook:rollbook:lease
  namespace: rollbook
rules:
  # Kubernetes cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["rollbook"]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
  name: rollbook:rollbook:lease
  namespace: rollbook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "rollbook:rollbook:lease"
subjects:
  - kind: ServiceAccount
    name: "rollbook"
    namespace: "rollbook"
---
apiVersion: v1
kind: Service
metadata:
  name: "rollbook"
  namespace: "rollbook"
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
spec:
  # Each replica is scraped by itself.
  clusterIP: None
  selector:
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/instance: "rollbook"
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "rollbook"
  namespace: "rollbook"
  labels:
    app.kubernetes.io/instance: rollbook
    app.kubernetes.io/name: rollbook
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rollbook
      app.kubernetes.io/instance: "rollbook"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: rollbook
        app.kubernetes.io/name: rollbook
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: "rollbook"
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: rollbook
          image: "rollbook:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --databases=druid,memgraph
            # Also for one replica: during an upgrade there are two.
            - --leader-elect
            - --lease-name=rollbook
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-format=text
            - --log-level=info
            - --resync-seconds=30
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            failureThreshold: 3
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            failureThreshold: 3
            periodSeconds: 5
            timeoutSeconds: 5
          # The line that explains an exit then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: rollbook
                    app.kubernetes.io/instance: "rollbook"
