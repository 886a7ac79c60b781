# A small Druid cluster. It expects ZooKeeper at `zookeeper`, and keeps its metadata and
# segments inside the pods, so it is for trying things out.
apiVersion: druid.apache.org/v1alpha1
kind: Druid
metadata:
  name: analytics
spec:
  image: apache/druid:36.0.0
  # A rollout succeeds only once every server reports this build. Change it with the image.
  expectedBuildRevision: 36.0.0
  # rollbook takes a pod away only when Druid can spare it: in a roll, a scale-down or a node drain.
  rollout:
    mode: Pods
  services:
    - spec:
        clusterIP: None
  env:
    # Since Druid 33 a pod announces its host name, which peers cannot resolve for a Deployment's pod.
    - {name: DRUID_SET_HOST_IP, value: "1"}
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
  jvm.options: |-
    -server
    -Xmx512m
    -Duser.timezone=UTC
    -Dfile.encoding=UTF-8
  common.runtime.properties: |
    druid.zk.service.host=zookeeper
    druid.metadata.storage.type=derby
    druid.storage.type=local
    druid.processing.buffer.sizeBytes=32MiB
  nodes:
    coordinators:
      nodeType: coordinator
      druid.port: 8081
      replicas: 1
      nodeConfigMountPath: /opt/druid/conf/druid/cluster/master/coordinator-overlord
      runtime.properties: |
        druid.coordinator.asOverlord.enabled=true
        druid.coordinator.asOverlord.overlordService=druid/overlord
    historicals:
      nodeType: historical
      druid.port: 8083
      replicas: 2
      nodeConfigMountPath: /opt/druid/conf/druid/cluster/data/historical
      runtime.properties: |
        druid.segmentCache.locations=[{"path":"/segments","maxSize":"900MiB"}]
      # The default startup probe of a historical waits three minutes before it first asks.
      startUpProbe:
        httpGet:
          path: /druid/historical/v1/readiness
        periodSeconds: 5
        failureThreshold: 120
      volumeMounts:
        - name: segments
          mountPath: /segments
      volumeClaimTemplates:
        - metadata:
            name: segments
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 1Gi
    brokers:
      nodeType: broker
      kind: Deployment
      druid.port: 8082
      replicas: 1
      nodeConfigMountPath: /opt/druid/conf/druid/cluster/query/broker
      runtime.properties: |
        druid.sql.enable=true
