//! Calls to a cluster's leading overlord and coordinator, on behalf of another resource.

use std::{collections::HashMap, net::SocketAddr, time::Duration};

use futures::{FutureExt, future::select_ok};
use http::Method;
use k8s_openapi::api::core::v1::Pod as LivePod;
use kube::{ResourceExt, api::ListParams};
use serde_json::Value;

use super::{
    access::{self, client_for},
    client::{Client, Failure, Reply, Server},
    references,
};
use crate::{
    druid::{
        api::{Auth, Druid, NodeType, given},
        render::{self, CLUSTER_LABEL, GROUP_LABEL, TYPE_LABEL},
    },
    objects::{Child, Kind, Project},
    runtime::{Pass, within},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Overlord,
    Coordinator,
}

pub(crate) struct Leaders {
    client: Client,
    /// The ready overlords and coordinators. A coordinator may be an overlord too.
    servers: Vec<Server>,
    /// The leader's index, or why there is none.
    found: HashMap<Role, Result<usize, Failure>>,
}

impl Leaders {
    /// The pods are read live, since a cached address may belong to someone else's pod by now.
    pub(crate) async fn open(pass: &Pass<'_>, druid: &Druid, login: Option<&Auth>) -> Result<Self, Failure> {
        let (client, tls) = (client_for(pass, login, druid.spec.tls.as_ref()).await?, druid.spec.tls.as_ref());
        let mut files = render::common_files(&druid.spec);
        files.extend(references::extra_files(pass, druid).await.unwrap_or_default());
        let common = files.remove("common.runtime.properties").unwrap_or_default();

        let selector = format!("{CLUSTER_LABEL}={},{TYPE_LABEL} in (coordinator,overlord)", druid.name_any());
        let (api, params) = (pass.api::<LivePod>(), ListParams::default().labels(&selector));
        let pods = within("list pods".into(), api.list(&params)).await.map_err(access::unavailable)?.items;
        let mut servers = Vec::new();
        for group in render::Group::all(druid) {
            let node_type = group.node.node_type;
            if !matches!(node_type, NodeType::Coordinator | NodeType::Overlord) {
                continue;
            }
            let port = access::port(&group, &common, tls.is_some())?;
            for live in pods.iter().filter(|pod| pod.labels().get(GROUP_LABEL) == Some(&group.name)) {
                let Child::Pod(pod) = live.clone().project(Kind::Pod) else { continue };
                let Some(ip) = pod.ip.filter(|_| pod.serves() && !pod.meta.terminating) else { continue };
                // A pod of an earlier template listens on the `druid.port` that it was made with.
                let own = pod.last_port.filter(|own| tls.is_none() && group.node.port != *own);
                let names = match tls.and_then(|tls| given(&tls.server_name)) {
                    Some(name) => vec![name.into()],
                    None => {
                        let subdomain = live.spec.as_ref().and_then(|spec| spec.subdomain.clone());
                        access::names(pass.namespace, Some(&group), subdomain, &pod)
                    }
                };
                let address = SocketAddr::new(ip, own.and_then(|own| own.try_into().ok()).unwrap_or(port));
                servers.push(Server { pod: pod.meta.name.clone(), address, names });
            }
        }
        Ok(Self { client, servers, found: HashMap::new() })
    }

    /// A server without the role answers 404 to everything, which would read as "there is no such task".
    pub(crate) async fn find(&mut self, role: Role) -> Result<usize, Failure> {
        if let Some(found) = self.found.get(&role) {
            return found.clone();
        }
        let (name, path) = match role {
            Role::Overlord => ("overlord", "/druid/indexer/v1/isLeader"),
            Role::Coordinator => ("coordinator", "/druid/coordinator/v1/isLeader"),
        };
        let none = || Failure::Unavailable(format!("no ready pod is the leading {name}"));
        let client = &self.client;
        let ask = async |(index, server)| match client.leads(server, path).await {
            Ok(true) => Ok(index),
            Ok(false) | Err(Failure::NotServed(_)) => Err(none()),
            Err(failure) => Err(failure),
        };
        let asked: Vec<_> = self.servers.iter().enumerate().map(|it| ask(it).boxed()).collect();
        let found = if asked.is_empty() { Err(none()) } else { select_ok(asked).await.map(|(index, _)| index) };
        self.found.entry(role).or_insert(found).clone()
    }

    /// `None` if the leader has no such thing. After one failure, the leader is not asked again.
    pub(crate) async fn get(&mut self, role: Role, path: &str) -> Result<Option<Value>, Failure> {
        let leader = self.find(role).await?;
        let answer = self.client.find(&self.servers[leader], path).await;
        if let Err(failure @ Failure::Unavailable(_)) = &answer {
            self.found.insert(role, Err(failure.clone()));
        }
        answer
    }

    pub(crate) async fn send(
        &mut self,
        role: Role,
        method: Method,
        path: &str,
        body: Option<&Value>,
        deadline: Duration,
    ) -> Result<Reply, Failure> {
        let leader = self.find(role).await?;
        self.client.change(&self.servers[leader], method, path, body, deadline).await
    }
}
