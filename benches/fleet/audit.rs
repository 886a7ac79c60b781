//! An operator's requests, by the API server's audit log.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rollbook_sandbox::{Request, Sandbox};

use crate::{operator::Operator, progress};

/// Leases and watches aside.
pub fn requests(sandbox: &Sandbox, operator: &Operator) -> Result<Vec<Request>> {
    let mut requests = sandbox.audit()?;
    requests.retain(|request| request.user == operator.user);
    ensure!(!requests.is_empty(), "the audit log lacks the operator");
    requests.retain(|request| request.verb != "watch" && request.resource != "leases");
    Ok(requests)
}

/// Counts requests, and says what they were.
pub fn tally<'a>(what: &str, requests: impl IntoIterator<Item = &'a Request>) -> usize {
    let mut kinds = BTreeMap::<_, usize>::new();
    for request in requests {
        let kind = format!("{} {}/{}", request.verb, request.resource, request.subresource);
        *kinds.entry(kind).or_default() += 1;
    }
    if !kinds.is_empty() {
        progress(format!("{what}: {kinds:?}"));
    }
    kinds.values().sum()
}
