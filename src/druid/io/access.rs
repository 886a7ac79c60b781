//! How to reach the cluster's own pods: login, trust, and the port that each one really listens on.

use std::{collections::HashMap, net::SocketAddr, sync::Arc};

use k8s_openapi::api::core::v1::Pod as LivePod;
use kube::{ResourceExt, api::ListParams};

use super::{
    client::{Client, Failure, Server},
    references,
};
use crate::{
    druid::{
        api::{Auth, NodeType, SecretRef, Tls, given},
        render::{self, CLUSTER_LABEL, Fixed},
        snapshot::Snapshot,
    },
    objects::Pod,
    pass::Reading,
    runtime::{Pass, tls::trusting, within},
};

/// A client, and the ready pods that it may call.
pub(super) struct Access {
    pub client: Client,
    pub targets: Vec<Target>,
}

pub(super) struct Target {
    pub server: Server,
    pub pod: Arc<Pod>,
    pub node_type: NodeType,
    pub expected_build: Option<String>,
}

impl Access {
    pub(super) async fn open(pass: &Pass<'_>, snapshot: &Snapshot) -> Result<Self, Failure> {
        let spec = &snapshot.resource.spec;
        let client = client_for(pass, spec.auth.as_ref(), spec.tls.as_ref()).await?;
        let (mut targets, cluster) = (Vec::new(), &snapshot.observation);
        let listed = render::Group::all(&snapshot.resource).map(Some).zip(&cluster.groups);
        for (spec, group) in listed.chain(cluster.retired.iter().map(|group| (None, group))) {
            let port = spec
                .as_ref()
                .map(|spec| port(spec, &snapshot.common_properties, client.trust.is_some()))
                .transpose()?;
            for pod in group.pods.iter().filter(|pod| pod.serves() && !pod.meta.terminating) {
                // A pod of an earlier template listens on the `druid.port` that it was made with.
                let own = pod.last_port.filter(|own| spec.as_ref().is_none_or(|spec| spec.node.port != *own));
                let port = match client.trust {
                    Some(_) => port.or(Some(default_tls_port(group.node_type))),
                    None => own.and_then(|own| own.try_into().ok()).or(port),
                };
                let Some((ip, port)) = pod.ip.zip(port) else { continue };
                let names = match snapshot.resource.spec.tls.as_ref().and_then(|tls| given(&tls.server_name)) {
                    Some(name) => vec![name.into()],
                    None => {
                        let subdomain = group.workload.as_ref().and_then(|live| Fixed::of(live).service_name);
                        names(pass.namespace, spec.as_ref(), subdomain, pod)
                    }
                };
                targets.push(Target {
                    server: Server { pod: pod.meta.name.clone(), address: SocketAddr::new(ip, port), names },
                    pod: pod.clone(),
                    node_type: group.node_type,
                    expected_build: spec
                        .as_ref()
                        .and_then(|spec| spec.text(|level| &level.expected_build_revision))
                        .map(String::from),
                });
            }
        }
        // A cached address may belong to someone else's pod by now.
        if spec.auth.is_some() && pass.reading == Reading::Cached {
            let live = addresses(pass).await?;
            targets.retain(|target| live.get(&target.pod.meta.uid) == Some(&target.server.address.ip().to_string()));
        }
        Ok(Self { client, targets })
    }

    pub(super) fn server(&self, pod: &str) -> Result<&Server, Failure> {
        let mut servers = self.targets.iter().map(|target| &target.server);
        servers
            .find(|server| server.pod == pod)
            .ok_or_else(|| Failure::Unavailable(format!("{pod} is no longer ready")))
    }

    pub(super) fn of_type(&self, node_type: NodeType) -> impl Iterator<Item = &Server> {
        self.targets.iter().filter(move |target| target.node_type == node_type).map(|target| &target.server)
    }
}

pub(super) async fn client_for(pass: &Pass<'_>, auth: Option<&Auth>, tls: Option<&Tls>) -> Result<Client, Failure> {
    let mut client = Client::default();
    if let Some(auth) = auth {
        let keys = [
            ("usernameKey (OperatorUserName by default)", given(&auth.username_key).unwrap_or("OperatorUserName")),
            ("passwordKey (OperatorPassword by default)", given(&auth.password_key).unwrap_or("OperatorPassword")),
        ];
        let [user, password] = secret(pass, "auth.secretRef", &auth.secret_ref, keys).await?;
        client.log_in(&user, &password);
    }
    if let Some(tls) = tls {
        let [pem] = secret(
            pass,
            "tls.caSecretRef",
            &tls.ca_secret_ref,
            [("caKey (ca.crt by default)", given(&tls.ca_key).unwrap_or("ca.crt"))],
        )
        .await?;
        client.trust =
            Some(trusting(&pem, &[]).map_err(|why| Failure::Refused(format!("spec.tls.caSecretRef: {why}")))?);
    }
    Ok(client)
}

async fn secret<const N: usize>(
    pass: &Pass<'_>,
    field: &str,
    reference: &SecretRef,
    keys: [(&str, &str); N],
) -> Result<[Vec<u8>; N], Failure> {
    let namespace = references::namespace(pass, field, &reference.namespace).map_err(Failure::Refused)?;
    let secret = pass.secret(field, namespace, &reference.name).await.map_err(unavailable)?;
    let missing = || Failure::Refused(format!("spec.{field}.name: there is no Secret of that name in {namespace}"));
    let data = secret.ok_or_else(missing)?.data.unwrap_or_default();
    match keys.iter().find(|(_, key)| !data.contains_key(*key)) {
        Some((named_by, _)) => Err(Failure::Refused(format!("spec.{field}: the Secret has no key for {named_by}"))),
        None => Ok(keys.map(|(_, key)| data[key].0.clone())),
    }
}

/// The address of each running pod, by uid.
async fn addresses(pass: &Pass<'_>) -> Result<HashMap<String, String>, Failure> {
    let running =
        ListParams::default().labels(&format!("{CLUSTER_LABEL}={}", pass.name)).fields("status.phase=Running");
    let pods = within("list pods".into(), pass.api::<LivePod>().list(&running)).await.map_err(unavailable)?;
    let staying = pods.into_iter().filter(|pod| pod.metadata.deletion_timestamp.is_none());
    Ok(staying.filter_map(|pod| Some((pod.uid()?, pod.status?.pod_ip?))).collect())
}

pub(super) fn unavailable(error: crate::runtime::Error) -> Failure {
    Failure::Unavailable(error.to_string())
}

/// The names under which a pod's certificate is accepted.
pub(super) fn names(
    namespace: &str,
    spec: Option<&render::Group>,
    subdomain: Option<String>,
    pod: &Pod,
) -> Vec<String> {
    let hosts = subdomain
        .filter(|name| !name.is_empty())
        .map(|service| format!("{}.{service}", pod.meta.name))
        .into_iter()
        .chain(spec.into_iter().flat_map(render::Group::service_names));
    let qualified =
        hosts.flat_map(|host| [format!("{host}.{namespace}.svc.cluster.local"), format!("{host}.{namespace}.svc")]);
    qualified.chain(pod.ip.map(|ip| ip.to_string())).collect()
}

fn default_tls_port(node_type: NodeType) -> u16 {
    match node_type {
        NodeType::Coordinator => 8281,
        NodeType::Broker => 8282,
        NodeType::Historical => 8283,
        NodeType::Overlord => 8290,
        NodeType::MiddleManager | NodeType::Indexer => 8291,
        NodeType::Router => 9088,
    }
}

pub(super) fn port(group: &render::Group, common: &str, tls: bool) -> Result<u16, Failure> {
    let number = |common: &str, key: &str| group.property(common, key)?.parse().ok();
    if tls {
        return Ok(number(common, "druid.tlsPort").unwrap_or(default_tls_port(group.node.node_type)));
    }
    // The group's own file starts with `druid.port`, which hides the common file's.
    let plain = number(common, "druid.plaintextPort").or(number("", "druid.port")).or(group.node.port.try_into().ok());
    plain
        .filter(|_| group.property(common, "druid.enablePlaintextPort") != Some("false"))
        .ok_or_else(|| Failure::Unavailable(format!("{} serves only TLS; set spec.tls.caSecretRef", group.name)))
}
