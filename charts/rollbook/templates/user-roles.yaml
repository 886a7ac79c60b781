{{- /*
Kubernetes adds these to its own roles view, edit and admin. Neither may write a status, which could forge a success.
A release that is limited to namespaces creates nothing cluster-wide unless it asks for them.
*/}}
{{- $wanted := kindIs "bool" .Values.rbac.aggregate | ternary .Values.rbac.aggregate (empty .Values.watchNamespaces) }}
{{- if and .Values.rbac.create $wanted }}
{{- $groups := dict "druid" "druid.apache.org" "memgraph" "memgraph.com" }}
{{- $kinds := dict "druid" (list "druids" "druidingestions") "memgraph" (list "memgraphclusters" "memgraphdbclusters") }}
{{- range $role := list "view" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:%s:%s" $.Release.Namespace (include "rollbook.name" $) $role | quote }}
  labels:
    {{- include "rollbook.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
{{- range include "rollbook.databases" $ | splitList "," }}
  - apiGroups: [{{ get $groups . }}]
    resources: [{{ get $kinds . | join ", " }}]
    verbs: [get, list, watch{{ if eq $role "edit" }}, create, update, patch, delete, deletecollection{{ end }}]
{{- end }}
{{- end }}
{{- end }}
