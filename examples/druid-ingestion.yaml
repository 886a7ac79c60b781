# A batch task and a Kafka stream for the Druid of examples/druid-ha.yaml.
apiVersion: druid.apache.org/v1alpha1
kind: DruidIngestion
metadata:
  name: orders
spec:
  druidCluster: analytics
  ingestion:
    type: native-batch
    # Any edit of this payload runs a new task.
    nativeSpec:
      type: index_parallel
      spec:
        dataSchema:
          dataSource: orders
          timestampSpec: {column: time, format: millis}
          dimensionsSpec:
            dimensions: [{type: long, name: "n"}]
          granularitySpec: {segmentGranularity: day, rollup: false}
        ioConfig:
          type: index_parallel
          appendToExisting: true
          inputFormat: {type: json}
          inputSource:
            type: inline
            data: |-
              {"time": 1700000000000, "n": 1}
              {"time": 1700000000000, "n": 2}
              {"time": 1700086400000, "n": 3}
---
apiVersion: druid.apache.org/v1alpha1
kind: DruidIngestion
metadata:
  name: clicks
spec:
  druidCluster: analytics
  ingestion:
    type: kafka
    nativeSpec:
      type: kafka
      spec:
        dataSchema:
          dataSource: clicks
          timestampSpec: {column: time, format: millis}
          dimensionsSpec:
            dimensions: [{type: long, name: "n"}]
          granularitySpec: {segmentGranularity: day, rollup: false}
        ioConfig:
          topic: clicks
          useEarliestOffset: true
          inputFormat: {type: json}
          consumerProperties:
            bootstrap.servers: kafka:9092
    rules:
      - {type: loadByPeriod, period: P10Y, tieredReplicants: {_default_tier: 2}}
      - {type: dropForever}
    compaction:
      skipOffsetFromLatest: P1D
