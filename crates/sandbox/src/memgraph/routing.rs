//! What a routing driver is told.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use boltr::message::ClientMessage;
use boltr::types::{BoltDict, BoltValue};

use super::client::Client;
use crate::Namespace;

impl Namespace {
    /// Sends ROUTE to a coordinator, and gives the sorted addresses for `WRITE`, `READ` and `ROUTE`.
    pub async fn routing_table(&self, coordinator: &str) -> Result<BTreeMap<String, Vec<String>>> {
        let (address, tls) = self.space.with(|state| {
            let config = &state.memgraph.running(coordinator).ok().context("it does not run")?.config;
            anyhow::Ok(((config.ip, config.bolt_port).into(), config.bolt_tls.is_some()))
        })?;
        let route = ClientMessage::Route { routing: BoltDict::new(), bookmarks: Vec::new(), extra: BoltDict::new() };
        let reply = Client::connect(address, tls, None).await?.ask(route).await?;
        let entry = |server: &BoltValue| {
            let addresses = items(field(server, "addresses")?).filter_map(BoltValue::as_str);
            let mut addresses = Vec::from_iter(addresses.map(String::from));
            addresses.sort();
            Some((field(server, "role")?.as_str()?.to_owned(), addresses))
        };
        let servers = reply.get("rt").and_then(|table| field(table, "servers")).context("it gives no table")?;
        Ok(items(servers).filter_map(entry).collect())
    }
}

fn field<'a>(value: &'a BoltValue, name: &str) -> Option<&'a BoltValue> {
    if let BoltValue::Dict(fields) = value { fields.get(name) } else { None }
}

fn items(value: &BoltValue) -> impl Iterator<Item = &BoltValue> {
    if let BoltValue::List(items) = value { items.iter() } else { [].iter() }
}
