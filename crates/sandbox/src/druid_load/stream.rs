//! Sends numbered events to a topic of one partition.

use std::time::Duration;

use anyhow::{Context, Result};
use rskafka::client::ClientBuilder;
use rskafka::client::partition::{Compression, PartitionClient, UnknownTopicHandling};
use rskafka::record::Record;
use tokio::time::{sleep, timeout};

use super::{DruidLoad, Stop, specs};
use crate::Namespace;
use crate::real_druid::{KAFKA, KAFKA_PORT};

const DEADLINE: Duration = Duration::from_secs(60);
const PACE: Duration = Duration::from_millis(250);
const EVENTS_AT_ONCE: usize = 5;

/// The producer of the topic [`DruidLoad::STREAM`]. An event has a `time` in milliseconds and its number `n`.
pub struct Stream {
    ns: Namespace,
    /// `None` beside stand-ins, whose topics are in memory.
    kafka: Option<PartitionClient>,
    /// The events up to this number are acknowledged, or part of the backfill.
    pub sent: usize,
}

impl Stream {
    /// Creates the topic.
    pub async fn open(ns: &Namespace) -> Result<Self> {
        let connect = async |ip| {
            let client = ClientBuilder::new(vec![format!("{ip}:{KAFKA_PORT}")]).build().await?;
            client.controller_client()?.create_topic(DruidLoad::STREAM, 1, 1, 30_000).await?;
            client.partition_client(DruidLoad::STREAM, 0, UnknownTopicHandling::Retry).await
        };
        let kafka = match ns.space.with(|state| state.companions.get(KAFKA).copied()) {
            Some(ip) => Some(timeout(DEADLINE, connect(ip)).await?.context("cannot create the Kafka topic")?),
            None => None,
        };
        Ok(Self { ns: ns.clone(), kafka, sent: specs::BACKFILL })
    }

    /// Sends the next `count` events.
    pub async fn send(&mut self, count: usize) -> Result<()> {
        let numbers = self.sent + 1..=self.sent + count;
        match &self.kafka {
            Some(kafka) => {
                let timestamp = std::time::SystemTime::now().into();
                let record =
                    |n| Record { key: None, value: Some(specs::row(0, n).into()), headers: [].into(), timestamp };
                let produce = kafka.produce(numbers.map(record).collect(), Compression::NoCompression);
                timeout(DEADLINE, produce).await?.context("Kafka did not take the events")?;
            }
            None => self.ns.space.with(|state| {
                state.druid.topics.entry(DruidLoad::STREAM.into()).or_default().extend(numbers.map(|n| n as i64));
            }),
        }
        self.sent += count;
        Ok(())
    }

    pub(super) async fn keep_sending(&mut self, stop: &Stop) -> Result<()> {
        while !stop.is_due() {
            self.send(EVENTS_AT_ONCE).await?;
            sleep(PACE).await;
        }
        Ok(())
    }
}
