# A Memgraph cluster that clients reach from outside Kubernetes, and that Prometheus and Grafana watch.
# docs/memgraph-access.md explains it. The Secret of examples/memgraph.yaml is needed too, and so are these:
#   kubectl create secret generic graph-login --from-literal=username=admin --from-literal=password=...
#   kubectl create secret tls graph-tls --cert=... --key=...
apiVersion: memgraph.com/v1alpha1
kind: MemgraphCluster
metadata:
  name: graph
spec:
  image:
    tag: "3.13.0"
  # Anyone who reaches a load balancer reaches Memgraph.
  auth:
    secretRef: {name: graph-login}
  tls:
    bolt:
      secretRef: {name: graph-tls}
  switchover: true
  externalAccess:
    type: LoadBalancer
    # For external-dns. Without these annotations, clients dial the addresses of the load balancers.
    coordinators:
      annotations:
        external-dns.alpha.kubernetes.io/hostname: graph.example.com
    data:
      annotations:
        external-dns.alpha.kubernetes.io/hostname: "graph-{ordinal}.example.com"
  monitoring:
    serviceMonitor:
      labels: {release: kube-prometheus-stack}
    grafanaDashboard: {}
