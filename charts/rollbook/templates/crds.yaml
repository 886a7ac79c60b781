{{- /*
Helm never upgrades a chart's crds/ folder, so the CRDs are templates. Deleting a CRD deletes every
cluster of its kind, which is why Helm must keep them.

The CRD of a further kind may still be a Go operator's, which has no deploymentLifecycle. It is left
alone until a person has replaced it, so that it fails no upgrade.
*/}}
{{- if .Values.crds.install }}
{{- $names := dict "druid" (list "druids.druid.apache.org" "druidingestions.druid.apache.org") "memgraph" (list "memgraphclusters.memgraph.com" "memgraphdbclusters.memgraph.com") }}
{{- range include "rollbook.databases" . | splitList "," }}
{{- range $further, $name := get $names . }}
{{- $live := and $further (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name) }}
{{- if or (not $live) (toJson $live | contains "deploymentLifecycle") }}
{{- $crd := printf "definitions/%s.yaml" $name | $.Files.Get | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false")) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
