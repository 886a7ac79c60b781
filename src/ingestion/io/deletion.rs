//! The finalizer, which stops what the resource has started.

use std::sync::Arc;

use kube::{api::ObjectMeta, runtime::events::EventType};
use serde_json::json;

use super::{calls::Cluster, peers};
use crate::{
    ingestion::{
        Driver, DruidIngestion, FINALIZER, deletion,
        memory::Ending,
        snapshot::{Obstacle, Snapshot},
        step::SHUT_DOWN,
    },
    objects::has_finalizer,
    rules::{Verdict, ingestion::deletion::Outcome},
    runtime::{Error, Pass, Result},
};

pub(super) async fn finalize(pass: &Pass<'_>, meta: &ObjectMeta) -> Result<()> {
    if !has_finalizer(meta, FINALIZER) {
        return Ok(());
    }
    let Some(live) = pass.resource::<Driver>().await?.filter(|live| has_finalizer(&live.metadata, FINALIZER)) else {
        return Ok(());
    };
    match crate::objects::decode::<DruidIngestion>(&json!(live)) {
        Ok(resource) => stop(pass, Snapshot::new(Arc::new(resource), 0, jiff::Timestamp::now().as_second())).await?,
        Err(_) => {
            pass.event(EventType::Warning, SHUT_DOWN[1], "The resource cannot be read, so nothing was stopped").await
        }
    }
    pass.set_finalizer::<Driver>(FINALIZER, false).await
}

/// Fails while the resource has to stay.
async fn stop(pass: &Pass<'_>, mut snapshot: Snapshot) -> Result<()> {
    let note = |verdict: &Verdict| format!("{} [{}]", verdict.message, verdict.rule);
    let mut waits = None;
    for place in deletion::places(&snapshot) {
        snapshot.peers = peers(pass, &snapshot.resource).await?;
        let mut cluster = Cluster::open(pass, &snapshot.resource, &place.cluster).await;
        let mut decision = deletion::decide(&snapshot, &place, &cluster.work(&place).await, cluster.is_going);
        if let Outcome::Stop(_) = decision.outcome {
            let answer = match cluster.stop(&place).await {
                Ending::Done(_) => Ok(None),
                Ending::Refused(why) | Ending::NotTaken(why) | Ending::Unanswered(why) => {
                    Err(Obstacle::Unavailable(why))
                }
            };
            decision = deletion::decide(&snapshot, &place, &answer, cluster.is_going);
        }
        match decision.outcome {
            Outcome::Release => pass.event(EventType::Normal, SHUT_DOWN[0], &note(&decision.verdict)).await,
            Outcome::Abandon => pass.event(EventType::Warning, SHUT_DOWN[1], &note(&decision.verdict)).await,
            Outcome::Wait | Outcome::Stop(_) => waits = Some(note(&decision.verdict)),
        }
    }
    let Some(why) = waits else { return Ok(()) };
    pass.event(EventType::Warning, "DeletionWaits", &why).await;
    Err(Error::Database { what: "finish the deletion".into(), why })
}
