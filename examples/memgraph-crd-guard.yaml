# Refuses every deletion of a Memgraph CRD, whoever asks: Helm, Argo CD, Flux or a person.
# Deleting one would delete every cluster of that kind.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep-memgraph-crds
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [customresourcedefinitions]
  validations:
    - expression: "!(oldObject.metadata.name in ['memgraphclusters.memgraph.com', 'memgraphdbclusters.memgraph.com'])"
      message: Deleting this CRD would delete every Memgraph cluster of its kind.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keep-memgraph-crds
spec:
  policyName: keep-memgraph-crds
  validationActions: [Deny]
