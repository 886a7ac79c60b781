//! Reads the sources of a team's own facts, and holds a restart back if its rules say so.

mod fleet;
mod prometheus;

use std::collections::BTreeMap;

use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use kube::{Resource, ResourceExt, api::ListParams};
use rollbook_rulec::own::{Holder, Source};

pub(super) use self::fleet::{Fleet, Unseen};
use super::{Database, NODES_RIGHT, Pass, within};
use crate::{
    lifecycle::Workloads,
    objects::Children,
    pass::{
        Plan,
        permit::{self, OWN_FACTS, Readings, Restart, is_declared},
    },
    rules::runtime::permit::Target,
};

/// Leaves the plan as it is, or makes it anew without the restarts that have not begun.
pub(super) async fn consult<D: Database>(
    pass: &Pass<'_>,
    (resource, children): (&D::Resource, &Children),
    snapshot: &mut D::Snapshot,
    plan: &mut Plan<D::Status, D::Action>,
) {
    let (fleet, uid) = (&pass.operator.fleet, resource.uid().unwrap_or_default());
    let restarting = D::status(resource).is_some_and(|status| status.as_ref().restarting);
    if plan.restarts.is_empty() || plan.evidence.workloads == Workloads::Held && plan.steps.is_empty() {
        return fleet.note(&uid, restarting);
    }
    let marks_of = |holder| is_declared(|source| matches!(source, Source::Mark { of, .. } if *of == holder));
    let pod_marks = if marks_of(Holder::Pod) { pod_marks::<D>(pass).await } else { Ok(BTreeMap::new()) };
    let node_marks = if marks_of(Holder::Node) { node_marks(pass, &plan.restarts).await } else { Ok(BTreeMap::new()) };
    let queries = OWN_FACTS.iter().filter_map(|(name, source)| match source {
        Source::Prometheus { url, query, .. } => {
            let query = query.replace("$namespace", pass.namespace).replace("$name", pass.name);
            Some(async move { (name.as_str(), prometheus::highest(url, &query).await) })
        }
        _ => None,
    });
    let numbers = futures::future::join_all(Vec::from_iter(queries)).await.into_iter().collect();

    // Nothing is awaited from here on, so no two clusters can take the same free place.
    let counts = is_declared(|source| matches!(source, Source::Restarting { .. }));
    let readings = Readings {
        resource: resource.meta(),
        image: &plan.evidence.image,
        restarting,
        pods: &children.pods,
        pod_marks,
        node_marks,
        numbers,
        peers: if permit::needs_peers() { fleet.peers(D::NAME, &uid) } else { Ok(Vec::new()) },
    };
    let wait = permit::ask(&plan.restarts, &readings, jiff::Timestamp::now());
    // A repair passes without a turn, so it must not win one for the pods that serve.
    let takes_turn = plan.restarts.iter().any(|it| it.target == Target::Serving && !it.under_way);
    let begins = counts && wait.is_none() && takes_turn;
    fleet.note(&uid, restarting || begins);
    if let Some(wait) = wait {
        let until = wait.until;
        D::withhold(snapshot, wait);
        *plan = D::decide(snapshot);
        plan.evidence.until = until;
    }
    plan.status.as_mut().restarting = begins;
}

async fn pod_marks<D: Database>(pass: &Pass<'_>) -> Result<BTreeMap<String, ObjectMeta>, String> {
    let ours = ListParams::default().labels(&format!("{},{}={}", D::SELECTOR, D::CLUSTER_LABEL, pass.name));
    let pods = within("list pods".into(), pass.api::<Pod>().list_metadata(&ours)).await.map_err(|it| it.to_string())?;
    Ok(pods.into_iter().map(|pod| (pod.name_any(), pod.metadata)).collect())
}

async fn node_marks(pass: &Pass<'_>, restarts: &[Restart]) -> Result<BTreeMap<String, ObjectMeta>, String> {
    let mut params = ListParams::default();
    if let [Restart { pod, .. }] = restarts {
        params = params.fields(&format!("metadata.name={}", pod.node.as_deref().unwrap_or_default()));
    }
    pass.nodes(params).await.map_err(|error| error.to_string())?.ok_or_else(|| NODES_RIGHT.into())
}
