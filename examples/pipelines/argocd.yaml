# Health checks for every kind, as a patch of Argo CD's own ConfigMap:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd.yaml
data:
  resource.customizations.health.druid.apache.org_Druid: &check |
    local rollout = obj.status and obj.status.deploymentLifecycle

    -- Until the operator has seen this generation, the status is about an earlier change.
    if not rollout or not rollout.rollout or rollout.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator to see the change" }
    end
    if rollout.phase == "Failed" then
      return { status = "Degraded", message = rollout.reason }
    end
    if rollout.reasonCode == "Held" then
      return { status = "Suspended", message = rollout.reason }
    end
    if rollout.phase ~= "Succeeded" then
      return { status = "Progressing", message = rollout.reason }
    end

    -- Succeeded is final, so later ill health shows only in the conditions.
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Ready" and condition.status ~= "True" then
        return { status = "Degraded", message = condition.message }
      end
    end
    return { status = "Healthy", message = rollout.reason }
  resource.customizations.health.memgraph.com_MemgraphCluster: *check
  resource.customizations.health.memgraph.com_MemgraphDBCluster: *check
  resource.customizations.health.druid.apache.org_DruidIngestion: *check
