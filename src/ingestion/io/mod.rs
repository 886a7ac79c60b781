//! Asks Druid about an ingestion, and changes it.

mod calls;
mod deletion;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{
    api::{ListParams, ObjectMeta},
    runtime::events::EventType,
};

use self::calls::Cluster;
use super::{
    Driver, FINALIZER,
    api::{DruidIngestion, IngestionStatus},
    decide,
    json::contains,
    memory::{self, Ending},
    snapshot::{Peer, Snapshot},
    step::Action,
};
use crate::{
    druid::IGNORED,
    lifecycle::Builds,
    objects::{Children, Kind, decode, is_set},
    pass::{Plan, Reading},
    runtime::{Database, Error, Pass, Result, within},
};

/// How long a resource that has converged reuses the list of its peers. Every step reads it anew.
const PEERS_LIFETIME: Duration = Duration::from_secs(300);
/// Druid 33 ignores a supervisor's `id`. The next release added several supervisors for one datasource.
const HONOURS_ID_FROM: u32 = 34;

#[derive(Default)]
pub(crate) struct Memory {
    calls: memory::Memory,
    peers: Option<(Instant, Vec<Peer>)>,
}

impl Database for Driver {
    type Resource = DruidIngestion;
    type Status = IngestionStatus;
    type Memory = Memory;
    type Snapshot = Snapshot;
    type Action = Action;

    const NAME: &'static str = "ingestion";
    const OPTIONAL_PART_OF: Option<&'static str> = Some("druid");
    // An ingestion has no Kubernetes objects, so nothing is selected.
    const SELECTOR: &'static str = "rollbook.io/ingestion";
    const CLUSTER_LABEL: &'static str = "rollbook.io/ingestion";
    const CONFIRMED: &'static [Kind] = &[];
    const CACHED: &'static [Kind] = &[];

    fn status(resource: &DruidIngestion) -> Option<&IngestionStatus> {
        resource.status.as_ref()
    }

    fn records_the_same(stored: &IngestionStatus, next: &IngestionStatus) -> bool {
        (&stored.record, &stored.task_id, &stored.payload) == (&next.record, &next.task_id, &next.payload)
    }

    async fn observe(
        pass: &Pass<'_>,
        resource: Arc<DruidIngestion>,
        _: Children,
        memory: &mut Memory,
    ) -> Result<Snapshot> {
        let watched_since = pass.operator.watched_since::<Self>();
        let mut snapshot = Snapshot::new(resource, watched_since, jiff::Timestamp::now().as_second());
        read(pass, &mut snapshot).await;
        if !(snapshot.work.is_empty() && snapshot.settings.is_empty()) {
            let mut conditions = snapshot.resource.status.iter().flat_map(|status| &status.shared.conditions);
            let stale = pass.reading == Reading::Live || conditions.any(|it| it.reason == "Conflict");
            let (since, peers) = match memory.peers.take().filter(|it| !stale && it.0.elapsed() < PEERS_LIFETIME) {
                Some(known) => known,
                None => (Instant::now(), peers(pass, &snapshot.resource).await?),
            };
            (snapshot.peers, memory.peers) = (peers.clone(), Some((since, peers)));
        }
        memory.calls.recall(&mut snapshot);
        Ok(snapshot)
    }

    fn decide(snapshot: &Snapshot) -> Plan<IngestionStatus, Action> {
        decide::plan(snapshot)
    }

    async fn read_builds(_: &Pass<'_>, _: &Snapshot, _: &mut Memory) -> Builds {
        Builds::Read(Vec::new())
    }

    async fn act(pass: &Pass<'_>, snapshot: &Snapshot, memory: &mut Memory, action: Action) -> Result<()> {
        let spec = &snapshot.resource.spec;
        let data_source = snapshot.wanted().map_or("", |wanted| &wanted.data_source);
        let open = async |name| Cluster::open(pass, &snapshot.resource, name).await;
        let (what, ending) = match &action {
            Action::Guard(_) => return pass.set_finalizer::<Self>(FINALIZER, true).await,
            Action::Stop(_, place) => (format!("stop the {place}"), open(&place.cluster).await.stop(place).await),
            Action::Submit(_, it, body) => {
                (format!("submit the {}", it.place), open(&it.place.cluster).await.submit(&it.place, body).await)
            }
            Action::Suspend(_, place) => {
                (format!("suspend the {place}"), open(&place.cluster).await.switch(place, "suspend").await)
            }
            Action::Resume(_, place) => {
                (format!("resume the {place}"), open(&place.cluster).await.switch(place, "resume").await)
            }
            Action::Post(_, setting, value) => {
                let ending = open(&spec.druid_cluster).await.post(*setting, data_source, value).await;
                if matches!(&ending, Ending::Done(Some(held)) if !contains(held, value)) {
                    let note = format!(
                        "Druid has respelled or dropped a part of the {}. Check the names of its fields",
                        setting.describe(data_source)
                    );
                    pass.event(EventType::Normal, "SettingAltered", &note).await;
                }
                (format!("post the {}", setting.describe(data_source)), ending)
            }
            Action::Remove(_, setting) => {
                let ending = open(&spec.druid_cluster).await.remove(*setting, data_source).await;
                (format!("remove the {}", setting.describe(data_source)), ending)
            }
        };
        memory.calls.note(&action, &ending, snapshot.now);
        match ending {
            Ending::Done(_) => Ok(()),
            Ending::Refused(why) | Ending::NotTaken(why) | Ending::Unanswered(why) => {
                Err(Error::Database { what, why })
            }
        }
    }

    async fn finalize(pass: &Pass<'_>, meta: &ObjectMeta, _: Children) -> Result<()> {
        deletion::finalize(pass, meta).await
    }

    fn ignores(meta: &ObjectMeta) -> bool {
        is_set(meta, IGNORED)
    }
}

async fn read(pass: &Pass<'_>, snapshot: &mut Snapshot) {
    let (resource, settings) = (snapshot.resource.clone(), snapshot.settings_to_read());
    if snapshot.places().is_empty() && settings.is_empty() {
        return;
    }
    let (name, data_source) = (&resource.spec.druid_cluster, snapshot.wanted().map(|it| it.data_source.clone()));
    let (mut cluster, data_source) = (Cluster::open(pass, &resource, name).await, data_source.unwrap_or_default());
    if snapshot.needs_release() {
        snapshot.ignores_id = cluster.major_release().await.is_some_and(|major| major < HONOURS_ID_FROM);
    }
    if snapshot.needs_tasks() {
        snapshot.has_no_tasks = cluster.has_no_tasks(&data_source).await;
    }
    for place in snapshot.places() {
        let answer = match place.cluster == *name {
            true => cluster.work(&place).await,
            false => Cluster::open(pass, &resource, &place.cluster).await.work(&place).await,
        };
        snapshot.work.insert(place, answer);
    }
    for setting in settings {
        snapshot.settings.insert(setting, cluster.setting(setting, &data_source).await);
    }
}

async fn peers(pass: &Pass<'_>, own: &DruidIngestion) -> Result<Vec<Peer>> {
    let api = pass.untyped::<Driver>();
    let (mut peers, mut page) = (Vec::new(), ListParams::default().limit(50));
    loop {
        let listed = within("list druidingestions".into(), api.list(&page)).await?;
        page.continue_token = listed.metadata.continue_.clone().filter(|token| !token.is_empty());
        peers.extend(listed.items.iter().filter_map(|peer| Peer::of(&decode(&serde_json::json!(peer.0)).ok()?, own)));
        if page.continue_token.is_none() {
            return Ok(peers);
        }
    }
}
