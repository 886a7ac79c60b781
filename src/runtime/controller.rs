//! Starts the watches of one kind of database and schedules its passes.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    convert::Infallible,
    sync::{Arc, Mutex, PoisonError},
};

use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    ResourceExt,
    core::PartialObjectMeta,
    runtime::{
        Controller,
        controller::{Action, Config},
        reflector::{self, ObjectRef},
        watcher,
    },
};

use super::{
    Database, Operator,
    cache::{Cache, ClusterKey, Update},
    packed::Packed,
    permit::Unseen,
    reconcile::{Cluster, reconcile},
    watch,
};

/// Far more than the clusters that may hang at once, each holding a slot until its deadline.
const CONCURRENT_PASSES: u16 = 128;

type Shared<D> = Arc<tokio::sync::Mutex<Cluster<D>>>;

struct Context<D: Database> {
    operator: Arc<Operator>,
    cache: Arc<Cache>,
    /// By uid: a recreated resource inherits nothing.
    clusters: Mutex<HashMap<String, Shared<D>>>,
}

impl<D: Database> Context<D> {
    fn clusters(&self) -> std::sync::MutexGuard<'_, HashMap<String, Shared<D>>> {
        self.clusters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reconciles every cluster of one kind until dropped. `synced` is called once the caches are full.
pub(crate) async fn run<D: Database>(operator: Arc<Operator>, synced: impl Fn()) {
    operator.watched_since::<D>();
    let scopes = operator.settings.scopes();
    let filling = Cell::new(scopes.len());
    // A namespace that cannot be listed keeps no other waiting.
    let serve = async |(namespace, mut unseen)| {
        let filled = || (filling.replace(filling.get() - 1) == 1).then(&synced);
        // A further kind caches the same objects a second time, and most operators never see one.
        let idles = D::OPTIONAL_PART_OF.is_some() && !D::CONFIRMED.is_empty();
        if idles {
            filled();
            first_resource::<D>(&operator, namespace, unseen).await;
            unseen = operator.fleet.unseen(D::NAME);
        }
        let controller = start::<D>(operator.clone(), namespace, unseen).await;
        if !idles {
            filled();
        }
        controller.await;
    };
    let scopes = Vec::from_iter(scopes.into_iter().map(|namespace| (namespace, operator.fleet.unseen(D::NAME))));
    futures::future::join_all(scopes.into_iter().map(serve)).await;
}

async fn first_resource<D: Database>(operator: &Operator, namespace: Option<&str>, unseen: Unseen) {
    let mut unseen = Some(unseen);
    let mut events = watch::events::<Packed<D>>(D::NAME, &operator.client, namespace, watcher::Config::default());
    loop {
        match events.next().await {
            None | Some(watcher::Event::InitApply(_) | watcher::Event::Apply(_)) => return,
            Some(watcher::Event::InitDone) => drop(unseen.take()),
            Some(watcher::Event::Init | watcher::Event::Delete(_)) => {}
        }
    }
}

/// Fills the caches of one namespace, or of all, and returns the controller that runs on them.
async fn start<D: Database>(
    operator: Arc<Operator>,
    namespace: Option<&str>,
    unseen: Unseen,
) -> impl Future<Output = ()> + use<D> {
    let context =
        Arc::new(Context::<D> { operator: operator.clone(), cache: Arc::default(), clusters: Mutex::default() });

    // A pass on a half-filled cache would take existing children for missing ones.
    let watches =
        D::CONFIRMED.iter().chain(D::CACHED).map(|&kind| context.cache.watch::<D>(&operator.client, kind, namespace));
    let filled = futures::future::join_all(watches.collect::<Vec<_>>().into_iter().map(fill)).await;
    let changes = stream::select_all(filled).flat_map(|(Update::Changed(clusters) | Update::Listed(clusters))| {
        stream::iter(clusters).map(|cluster| ObjectRef::new(&cluster.name).within(&cluster.namespace))
    });

    let (store, mut writer) = reflector::store::<Packed<D>>();
    let (reader, owner, mut unseen) = (store.clone(), context.clone(), Some(unseen));
    let resources = watch::events::<Packed<D>>(D::NAME, &operator.client, namespace, watcher::Config::default()).map(
        move |event| {
            writer.apply_watcher_event(&event);
            match event {
                watcher::Event::Apply(resource) => vec![ObjectRef::from_obj(&resource)],
                watcher::Event::Delete(resource) => {
                    owner.clusters().remove(&resource.uid().unwrap_or_default());
                    vec![]
                }
                watcher::Event::InitDone => {
                    if unseen.take().is_some() {
                        owner.operator.fleet.add::<D>(reader.clone());
                    }
                    let listed = reader.state();
                    let uids: HashSet<_> = listed.iter().filter_map(|resource| resource.uid()).collect();
                    owner.clusters().retain(|uid, _| uids.contains(uid));
                    listed.iter().map(|resource| ObjectRef::from_obj(&**resource)).collect()
                }
                watcher::Event::Init | watcher::Event::InitApply(_) => vec![],
            }
        },
    );

    let readers = config_map_readers::<D>(&operator, namespace, store.clone());
    Controller::for_stream(stream::pending(), store)
        .reconcile_on(resources.flat_map(stream::iter))
        .reconcile_on(changes)
        .reconcile_on(readers)
        .with_config(Config::default().concurrency(CONCURRENT_PASSES))
        .run(pass::<D>, |_, never, _| match *never {}, context)
        .for_each(|_| async {})
}

/// The resources whose own ConfigMaps change. Nothing is cached, and a resync covers a missed event.
fn config_map_readers<D: Database>(
    operator: &Operator,
    namespace: Option<&str>,
    resources: reflector::Store<Packed<D>>,
) -> stream::BoxStream<'static, ObjectRef<Packed<D>>> {
    if D::CONFIG_MAPS.is_none() {
        return stream::pending().boxed();
    }
    let not_children = watcher::Config::default().labels(&format!("!{}", D::CLUSTER_LABEL));
    let events = watch::events::<PartialObjectMeta<ConfigMap>>(D::NAME, &operator.client, namespace, not_children);
    let readers = events.map(move |event| {
        let (watcher::Event::Apply(map) | watcher::Event::Delete(map)) = event else {
            return Vec::new();
        };
        let (map, all) = ((map.namespace().unwrap_or_default(), map.name_any()), resources.state());
        let readers = all.iter().filter(|it| it.config_maps.contains(&map));
        readers.map(|it| ObjectRef::from_obj(&**it)).collect()
    });
    readers.flat_map(stream::iter).boxed()
}

async fn fill(mut watch: stream::BoxStream<'static, Update>) -> stream::BoxStream<'static, Update> {
    while let Some(Update::Changed(_)) = watch.next().await {}
    watch
}

async fn pass<D: Database>(resource: Arc<Packed<D>>, context: Arc<Context<D>>) -> Result<Action, Infallible> {
    let key = ClusterKey { namespace: resource.namespace().unwrap_or_default(), name: resource.name_any() };
    if context.operator.settings.denied_namespaces.contains(&key.namespace) || resource.ignored {
        return Ok(Action::await_change());
    }
    let (operator, uid) = (&context.operator, resource.uid().unwrap_or_default());
    let is_first = !context.clusters().contains_key(&uid);
    let cluster = context.clusters().entry(uid).or_insert_with(|| Arc::new(Cluster::new(operator).into())).clone();
    // Boxed, so that a pass takes its memory only once it has begun.
    let work = || {
        Box::pin(async {
            let mut cluster = cluster.lock().await;
            reconcile(operator, &key, resource, context.cache.children(&key), &mut cluster).await
        })
    };
    Ok(Action::requeue(if is_first { operator.first_passes.run(work).await } else { work().await }))
}
