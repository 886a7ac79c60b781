# Refuses every deletion of the two Druid CRDs, whoever asks: Helm, Argo CD, Flux or a person.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep-druid-crd
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [customresourcedefinitions]
  validations:
    - expression: oldObject.metadata.name != 'druids.druid.apache.org'
      message: Deleting this CRD would delete every Druid cluster and its claims.
    - expression: oldObject.metadata.name != 'druidingestions.druid.apache.org'
      message: Deleting this CRD would delete every DruidIngestion, and terminate its supervisor.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keep-druid-crd
spec:
  policyName: keep-druid-crd
  validationActions: [Deny]
