//! External access and monitoring. The tests play the controllers that give out addresses.

use k8s_openapi::api::{apps::v1::Deployment, core::v1::Service};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
};
use rollbook_sandbox::{Namespace, Options, Sandbox};
use serde_json::{Value, json};

use super::{DATA_0, PAUSED, Rig, pair, wait_told};
use crate::{
    chart,
    harness::{condition, crds},
    memgraph::Cluster,
};

const SERVICES: [&str; 3] = ["g-data-0-external", "g-data-1-external", "g-coordinator-external"];
const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
const KINDS: [(&str, &str); 6] = [
    ("v1", "Service"),
    ("v1", "ConfigMap"),
    ("apps/v1", "Deployment"),
    (GATEWAY_API, "Gateway"),
    (GATEWAY_API, "TCPRoute"),
    ("monitoring.coreos.com/v1", "ServiceMonitor"),
];

async fn set_status(api: &Api<DynamicObject>, name: &str, status: Value) {
    api.patch_status(name, &PatchParams::default(), &Patch::Merge(json!({ "status": status }))).await.unwrap();
}

async fn balance(ns: &Namespace, service: &str, ingress: Value) {
    let api = ns.dynamic("v1", "Service").await.unwrap();
    set_status(&api, service, json!({ "loadBalancer": { "ingress": ingress } })).await;
}

async fn wait_routes(ns: &Namespace, write: &str, read: &[&str], route: &str) {
    let mut wanted = json!({ "WRITE": [write], "READ": read, "ROUTE": [route, route, route] });
    wanted.as_object_mut().unwrap().retain(|_, addresses| *addresses != json!([]));
    let routes = async || {
        let table = json!(ns.routing_table("g-coordinator-1").await.map_err(|error| error.to_string())?);
        if table == wanted { Ok(()) } else { Err(table.to_string()) }
    };
    ns.wait_for(&format!("the routing table to be {wanted}"), routes).await;
}

fn assert_no_pod_address_was_sent(ns: &Namespace) {
    for text in ns.statements().into_iter().map(|statement| statement.text) {
        assert!(!text.contains(".svc.cluster.local:7687"), "{text}");
    }
}

/// The names of the objects that have one of the two markers.
async fn optional_objects(ns: &Namespace, kinds: &[(&str, &str)]) -> Vec<String> {
    let mut names = Vec::new();
    for (version, kind) in kinds {
        let all = ns.dynamic(version, kind).await.unwrap().list(&Default::default()).await.unwrap();
        let marked = all.iter().filter(|it| it.labels().keys().any(|key| key.starts_with("memgraph.com/")));
        names.extend(marked.map(ResourceExt::name_any));
    }
    names
}

fn labels(component: &str, manager: &str, marker: &str) -> Value {
    json!({
        "app.kubernetes.io/name": "memgraph",
        "app.kubernetes.io/instance": "g",
        "app.kubernetes.io/component": component,
        "app.kubernetes.io/managed-by": manager,
        format!("memgraph.com/{marker}"): "true",
    })
}

fn service(name: &str, labels: Value) -> Value {
    let spec = json!({ "type": "LoadBalancer", "ports": [{ "name": "bolt", "port": 7687 }] });
    json!({ "apiVersion": "v1", "kind": "Service", "metadata": { "name": name, "labels": labels }, "spec": spec })
}

#[tokio::test]
async fn clients_are_routed_to_load_balancers_until_the_block_is_removed() {
    let rig = Rig::new(&[]).await;
    let (ns, operator) = (&rig.ns, rig.operator());
    let unowned = service("g-data-7-external", labels("data", "rollbook", "external-access"));
    ns.apply_yaml(&unowned.to_string()).await.unwrap();
    ns.apply_yaml(&service(SERVICES[1], json!({})).to_string()).await.unwrap();
    let spec = pair(json!({ "switchover": true, "externalAccess": { "type": "LoadBalancer" } }));
    let cluster = Cluster::create(ns, spec).await;
    wait_told(&cluster, "Converged", "ApplyFailed", "does not belong to this resource").await;
    let services = ns.api::<Service>();
    services.delete(SERVICES[1], &Default::default()).await.unwrap();
    wait_told(&cluster, "Converged", "ExternalAddressPending", SERVICES[1]).await;
    assert_eq!(cluster.status().await["deploymentLifecycle"]["phase"], "InProgress");

    balance(ns, SERVICES[0], json!([{ "ip": "192.0.2.1" }, { "hostname": "zero.test" }])).await;
    balance(ns, SERVICES[1], json!([{ "ip": "2001:db8::1" }, { "ip": "192.0.2.2" }])).await;
    balance(ns, SERVICES[2], json!([{ "ip": "192.0.2.3" }])).await;
    cluster.settle().await;
    wait_routes(ns, "zero.test:7687", &["192.0.2.2:7687"], "192.0.2.3:7687").await;
    ns.clear_history();
    balance(ns, SERVICES[1], json!([{ "hostname": "one.test" }])).await;
    wait_routes(ns, "zero.test:7687", &["one.test:7687"], "192.0.2.3:7687").await;

    // A new operator finds no address, a lost registration and a roll to do.
    let data = json!([
        { "name": "instance_0", "address": "zero.test:7687" },
        { "name": "instance_1", "address": "one.test:7687" },
    ]);
    let addresses = json!({ "coordinators": "192.0.2.3:7687", "data": data });
    cluster.wait_status("the addresses", |status| status["externalAccess"] == addresses).await;
    drop(operator);
    for name in SERVICES {
        balance(ns, name, json!([])).await;
    }
    ns.drop_registration("g-data-1").unwrap();
    cluster.touch_data(Some("1")).await;
    let _operator = rig.operator();
    cluster.wait_deletions(2).await;
    wait_told(&cluster, "Converged", "ExternalAddressPending", SERVICES[0]).await;
    wait_routes(ns, "one.test:7687", &["zero.test:7687"], "192.0.2.3:7687").await;
    assert_eq!(cluster.status().await["externalAccess"], addresses);
    assert_no_pod_address_was_sent(ns);

    // The retiring MAIN keeps its address and its Service, also once the block has gone.
    cluster.wait_reason("Updated", "AllPodsUpdated").await;
    cluster.annotate(PAUSED, Some("true")).await;
    cluster.edit(json!({ "dataInstances": 1, "externalAccess": null })).await;
    cluster.wait_reason("Converged", "Paused").await;
    let pod = |name: &str| format!("{name}.g-data.{}.svc.cluster.local:7687", ns.name());
    assert_eq!(ns.routing_table("g-coordinator-1").await.unwrap()["WRITE"], ["one.test:7687"]);
    assert_eq!(optional_objects(ns, &KINDS[..1]).await.len(), 4);
    cluster.annotate(PAUSED, None).await;
    let status = cluster.settle().await;
    assert_eq!(status["externalAccess"], Value::Null);
    let table = ns.routing_table("g-coordinator-1").await.unwrap();
    assert_eq!(table["WRITE"], [pod(DATA_0)]);
    assert!(table["ROUTE"].iter().all(|address| address.ends_with(".svc.cluster.local:7687")), "{table:?}");
    assert_eq!(optional_objects(ns, &KINDS[..1]).await, ["g-data-7-external"]);
    let events = cluster.events().await;
    let last = |reason: &str, name: &str| events.iter().rposition(|it| it.0 == reason && it.1.contains(name)).unwrap();
    assert!(last("BoltServerUpdated", "g-coordinator") < last("ObjectDeleted", SERVICES[2]), "{events:?}");
    assert!(last("InstanceUnregistered", "g-data-1") < last("ObjectDeleted", SERVICES[1]), "{events:?}");
}

/// As the Go operator leaves them after a deletion with `--cascade=orphan`. Gives the Service's uid.
async fn leave_orphans(ns: &Namespace) -> Option<String> {
    let mut service = service(SERVICES[2], labels("coordinator", "memgraph-operator", "external-access"));
    service["metadata"]["annotations"] = json!({ "dropped": "since" });
    let agent = labels("vmagent", "memgraph-operator", "monitoring");
    let mut selector = agent.clone();
    selector.as_object_mut().unwrap().retain(|key, _| !key.contains("managed-by") && !key.starts_with("memgraph"));
    let pod =
        json!({ "metadata": { "labels": agent }, "spec": { "containers": [{ "name": "vmagent", "image": "old" }] } });
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": { "name": "g-vmagent", "labels": agent },
        "spec": { "selector": { "matchLabels": selector }, "template": pod },
    });
    let params = PatchParams::apply("memgraph-operator");
    ns.api::<Deployment>().patch("g-vmagent", &params, &Patch::Apply(deployment)).await.unwrap();
    let uid = ns.api::<Service>().patch(SERVICES[2], &params, &Patch::Apply(service)).await.unwrap().uid();
    balance(ns, SERVICES[2], json!([{ "ip": "192.0.2.3" }])).await;
    uid
}

/// It has a sandbox of its own, which lacks the other CRDs at first. `ROLLBOOK_OTHER_CRDS` may name a file with the real ones.
#[tokio::test]
async fn objects_are_adopted_and_wait_for_their_crds_and_rights_while_all_else_goes_on() {
    let sandbox = &Sandbox::start(Options { speed: 3.0, audit: true, ..Options::default() }).unwrap();
    sandbox.apply_yaml(crds()).await.unwrap();
    let ns = sandbox.namespace("access").await;
    let values = ["--set=druid.enabled=false", "--set=memgraph.monitoring=false"];
    let rig = Rig { kubeconfig: chart::operator_kubeconfig(sandbox, ns.name(), &[ns.name()], &values).await, ns };
    let (ns, operator, services) = (&rig.ns, rig.operator(), rig.ns.api::<Service>());
    let uid = leave_orphans(ns).await;
    ns.create_secret("remote", &[("username", "a"), ("password", "b")]).await;
    let login = json!({ "secretRef": { "name": "remote" } });
    let named =
        json!({ "annotations": { "external-dns.alpha.kubernetes.io/hostname": "db{ordinal}.test, other.test" } });
    let monitoring = json!({
        "serviceMonitor": {},
        "grafanaDashboard": {},
        "vmagentRemote": { "remoteWrite": { "url": "http://a.test", "basicAuth": login }, "resources": { "limits": { "cpu": "0.5" } } },
        "vectorRemote": { "logsEndpoint": "http://a.test", "auth": login },
    });
    let spec = pair(json!({ "externalAccess": { "type": "LoadBalancer", "data": named }, "monitoring": monitoring }));
    let cluster = Cluster::create(ns, spec).await;
    cluster.wait_phase("Succeeded").await;
    wait_told(&cluster, "FeaturesOff", "RightMissing", "right to list deployments.apps").await;
    wait_routes(ns, "db0.test:7687", &["db1.test:7687"], "192.0.2.3:7687").await;
    let adopted = services.get(SERVICES[2]).await.unwrap();
    assert_eq!((adopted.uid(), adopted.owner_references().len()), (uid.clone(), 1));
    assert!(!adopted.annotations().contains_key("dropped"), "{adopted:?}");

    ns.clear_history();
    chart::operator_kubeconfig(sandbox, ns.name(), &[ns.name()], &values[..1]).await;
    let access = json!({ "type": "Gateway", "data": null, "gateway": { "gatewayClassName": "any" } });
    cluster.edit(json!({ "externalAccess": access, "flags": { "data": { "memory-limit": "1" } } })).await;
    cluster.wait_phase("Succeeded").await;
    for crd in ["gateways.gateway", "tcproutes.gateway", "servicemonitors.monitoring"] {
        wait_told(&cluster, "FeaturesOff", "CrdMissing", crd).await;
    }
    assert_eq!(cluster.deleted().len(), 2);
    let type_of = async |name| services.get(name).await.unwrap().spec.unwrap().type_.unwrap();
    assert_eq!(type_of(SERVICES[2]).await, "LoadBalancer");

    let real = std::env::var_os("ROLLBOOK_OTHER_CRDS").map(|path| std::fs::read_to_string(path).unwrap());
    ns.apply_yaml(real.as_deref().unwrap_or(include_str!("other-crds.yaml"))).await.unwrap();
    wait_told(&cluster, "Converged", "ExternalAddressPending", "Gateway g-gateway").await;
    assert_eq!(type_of(SERVICES[2]).await, "LoadBalancer");
    let gateways = ns.dynamic(GATEWAY_API, "Gateway").await.unwrap();
    set_status(&gateways, "g-gateway", json!({ "addresses": [{ "value": "192.0.2.9" }] })).await;
    let status = cluster.settle().await;
    assert_eq!(condition(&status, "FeaturesOff")["status"], "False");
    wait_routes(ns, "192.0.2.9:9001", &["192.0.2.9:9000"], "192.0.2.9:7687").await;
    assert_eq!((type_of(SERVICES[2]).await, services.get(SERVICES[2]).await.unwrap().uid()), ("ClusterIP".into(), uid));
    assert_eq!(optional_objects(ns, &KINDS).await.len(), 12);
    assert_no_pod_address_was_sent(ns);

    // An edit by hand is undone. At rest, only the kinds that are not watched are read.
    let edit = Patch::Merge(json!({ "spec": { "gatewayClassName": "other" } }));
    gateways.patch("g-gateway", &PatchParams::default(), &edit).await.unwrap();
    let is_undone = async || gateways.get("g-gateway").await.unwrap().data["spec"]["gatewayClassName"] == "any";
    ns.wait_for("the edit to be undone", is_undone).await;
    let requests = || {
        let all = sandbox.audit().unwrap().into_iter();
        let own = all.filter(|it| it.user == chart::operator_user(ns.name()));
        let of_objects = own.filter(|it| KINDS.iter().any(|(_, kind)| it.resource == kind.to_lowercase() + "s"));
        Vec::from_iter(of_objects.map(|it| format!("{} {}", it.verb, it.resource)))
    };
    let wait_rounds = async |count| {
        let before = requests().len();
        let rounds = || requests()[before..].iter().filter(|it| *it == "list tcproutes").count();
        ns.wait_for("some passes", async || rounds() >= count).await;
        requests().split_off(before)
    };
    wait_rounds(1).await;
    let at_rest = std::collections::BTreeSet::from_iter(wait_rounds(2).await);
    assert_eq!(json!(at_rest), json!(["list deployments", "list gateways", "list servicemonitors", "list tcproutes"]));

    drop(operator);
    cluster.edit(json!({ "externalAccess": null, "monitoring": null })).await;
    let _operator = rig.operator();
    cluster.settle().await;
    cluster.wait_status("the kinds to be forgotten", |status| status["optionalKinds"].is_null()).await;
    assert_eq!(optional_objects(ns, &KINDS).await, [""; 0]);
    let events = cluster.events().await;
    let last = |words: &str| events.iter().rposition(|(reason, note)| reason == words || note.contains(words)).unwrap();
    assert!(last("PodRestarted") < last("Deleting ConfigMap g-vector-config"), "{events:?}");
}
