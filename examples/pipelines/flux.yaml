# Flux reads observedGeneration and the conditions Reconciling, Stalled and Ready by itself.
#
# Start kustomize-controller with --feature-gates=CancelHealthCheckOnNewRevision=true, so that a new
# push cancels the wait. Otherwise a fix queues behind a stuck rollout until the timeout below.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: databases
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./deploy
  targetNamespace: databases
  interval: 10m
  # Removing a resource from Git would delete its pods, and a Druid's volumes.
  prune: false
  wait: true
  # Longer than the slowest rollout.
  timeout: 1h
