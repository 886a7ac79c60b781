//! What the operator may do beyond the first release's rights, and the cordons that it may then see.
//! All clusters share the answers.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
    core::v1::Node,
};
use kube::{
    Api, ResourceExt,
    api::{ListParams, ObjectMeta, PostParams},
};

use super::{Pass, Result, within};
use crate::objects::Kind;

const CORDONS_LIFETIME: Duration = Duration::from_secs(2);
/// A right that is granted is not asked for again, until a call fails.
const REFUSAL_LIFETIME: Duration = Duration::from_secs(60);

pub(crate) const NODES_RIGHT: &str = "it needs the right to list nodes, which the chart grants with readNodes";

/// `None` without the right to list nodes.
type Cordoned = Option<Arc<BTreeSet<String>>>;

#[derive(Default)]
pub(super) struct Rights {
    reviewed: Answers<ResourceKey, bool>,
    cordoned: Answers<(), Cordoned>,
}

struct Answers<K, V>(Mutex<HashMap<K, (Instant, V)>>);

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Answers<K, V> {
    fn lock(&self) -> MutexGuard<'_, HashMap<K, (Instant, V)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One pass renews an old answer, and the others go on with it meanwhile. So does that one if the call fails: an
    /// old answer only delays a drain, where a failed pass would also keep an intent in force.
    async fn get(&self, key: K, lifetime: impl Fn(&V) -> Duration, ask: impl Future<Output = Result<V>>) -> Result<V> {
        let known = match self.lock().get_mut(&key) {
            Some((at, known)) if at.elapsed() < lifetime(known) => return Ok(known.clone()),
            Some((at, known)) => {
                *at = Instant::now();
                Some(known.clone())
            }
            None => None,
        };
        let answer = ask.await.or_else(|error| known.ok_or(error))?;
        self.lock().insert(key, (Instant::now(), answer.clone()));
        Ok(answer)
    }
}

/// The verb, the resource with its group, and the namespace unless all are watched.
type ResourceKey = (&'static str, String, Option<String>);

impl Pass<'_> {
    pub(crate) async fn may(&self, verb: &'static str, resource: &'static str) -> Result<bool> {
        self.review(verb, resource.into(), REFUSAL_LIFETIME).await
    }

    /// For an object that waits for the right, so a refusal lasts only until the second pass after it.
    pub(crate) async fn may_manage(&self, verb: &'static str, kind: Kind) -> Result<bool> {
        self.review(verb, kind.qualified(), self.operator.settings.resync * 3 / 2).await
    }

    async fn review(&self, verb: &'static str, resource: String, refusal_lifetime: Duration) -> Result<bool> {
        let namespace = (!self.operator.settings.namespaces.is_empty()).then(|| self.namespace.to_owned());
        let key = (verb, resource.clone(), namespace.clone());
        let review = async {
            let (resource, group) = resource.split_once('.').unwrap_or((&resource, ""));
            let [verb, resource, group] = [verb, resource, group].map(|text| Some(text.into()));
            let attributes = ResourceAttributes { verb, resource, group, namespace, ..ResourceAttributes::default() };
            let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
            let (api, review) =
                (Api::all(self.operator.client.clone()), SelfSubjectAccessReview { spec, ..Default::default() });
            let review =
                within("ask for the operator's rights".into(), api.create(&PostParams::default(), &review)).await?;
            Ok(review.status.is_some_and(|status| status.allowed))
        };
        let lifetime = |allowed: &bool| if *allowed { Duration::MAX } else { refusal_lifetime };
        self.operator.rights.reviewed.get(key, lifetime, review).await
    }

    /// After a call that failed, perhaps because a right was taken away.
    pub(crate) fn forget_rights(&self) {
        self.operator.rights.reviewed.lock().clear();
    }

    pub(crate) async fn cordoned_nodes(&self) -> Result<Cordoned> {
        let list = async {
            let listed = self.nodes(ListParams::default().fields("spec.unschedulable=true")).await?;
            Ok(listed.map(|nodes| Arc::new(nodes.into_keys().collect())))
        };
        let lifetime = |nodes: &Cordoned| if nodes.is_some() { CORDONS_LIFETIME } else { REFUSAL_LIFETIME };
        self.operator.rights.cordoned.get((), lifetime, list).await
    }

    /// Each node's metadata, or `None` without the right. Any other failure must not pass for that: it changes what an
    /// eviction may take.
    pub(crate) async fn nodes(&self, params: ListParams) -> Result<Option<BTreeMap<String, ObjectMeta>>> {
        let api = Api::<Node>::all(self.operator.client.clone());
        let call = async {
            match api.list_metadata(&params.match_any()).await {
                Err(kube::Error::Api(status)) if status.code == 403 => Ok(None),
                listed => listed.map(Some),
            }
        };
        let labelled = |node: kube::core::PartialObjectMeta<Node>| (node.name_any(), node.metadata);
        Ok(within("list nodes".into(), call).await?.map(|all| all.into_iter().map(labelled).collect()))
    }
}
