//! Deletes a test's clusters when it ends. The shared operator would otherwise go on polling them all, and
//! the last tests would wait seconds for each of its steps.

use std::{cell::RefCell, sync::LazyLock};

use kube::{
    Api,
    api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind},
};
use rollbook_sandbox::Sandbox;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

/// The workloads too, since a resource keeps its finalizers once a test's own operator has gone.
const KINDS: [(&str, &str, &str); 5] = [
    ("druid.apache.org", "v1alpha1", "DruidIngestion"),
    ("druid.apache.org", "v1alpha1", "Druid"),
    ("memgraph.com", "v1alpha1", "MemgraphCluster"),
    ("apps", "v1", "StatefulSet"),
    ("apps", "v1", "Deployment"),
];

struct Retired(String, UnboundedSender<String>);

impl Drop for Retired {
    fn drop(&mut self) {
        let _ = self.1.send(std::mem::take(&mut self.0));
    }
}

/// Each test has a thread of its own, so that thread's end is the test's.
pub fn after_this_test(namespace: &str) {
    thread_local!(static NAMESPACES: RefCell<Vec<Retired>> = const { RefCell::new(Vec::new()) });
    static CLEANER: LazyLock<UnboundedSender<String>> = LazyLock::new(start_cleaner);
    if std::env::var_os("ROLLBOOK_SANDBOX_KEEP").is_none() {
        NAMESPACES.with_borrow_mut(|all| all.push(Retired(namespace.into(), CLEANER.clone())));
    }
}

fn start_cleaner() -> UnboundedSender<String> {
    let (sender, mut retired) = unbounded_channel::<String>();
    let clean = async move {
        let client = Sandbox::shared().client();
        while let Some(namespace) = retired.recv().await {
            for (group, version, kind) in KINDS {
                let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
                let api = Api::<DynamicObject>::namespaced_with(client.clone(), &namespace, &kind);
                // A test may have left a policy that refuses this.
                let _ = api.delete_collection(&DeleteParams::background(), &Default::default()).await;
            }
        }
    };
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(clean));
    sender
}
