//! What the objects of a cluster that was taken over have instead.

use serde_json::{Value, json};

use super::{FLAG_FILE, Role};
use crate::{
    memgraph::{
        names::{self, SYSTEM_USER, Set},
        takeover::{ADOPTION, Adoption},
    },
    objects::RECORD,
    text::digest,
};

const START_FROM_ZERO: &str = r#"exec /usr/lib/memgraph/memgraph --coordinator-id="${POD_NAME##*-}" "$@""#;
const SYSTEM_USER_DIR: &str = "/etc/memgraph/system-user";

impl Role<'_> {
    /// In the file, since a release before 3.15 would refuse the flag on its command line.
    pub(super) fn with_system_user(&self, mut config_map: Value) -> Value {
        if let Value::String(file) = &mut config_map["data"][FLAG_FILE]
            && self.layout.inherited.is_some_and(|it| it.system_user)
        {
            *file += &format!("--{}={SYSTEM_USER_DIR}/hash\n", names::SYSTEM_USER_FLAG);
        }
        config_map
    }

    /// While the live template stands for the spec, the manifest has none. An apply then leaves it to the Go
    /// operator's field manager, so that this one finds nothing changed if it comes back.
    pub(super) fn adopted(&self, mut set: Value) -> Value {
        let Some(inherited) = self.layout.inherited else { return set };
        let pod = &mut set["spec"]["template"]["spec"];
        if self.set == Set::Coordinator && inherited.first_coordinator_id == 0 {
            pod["containers"][0]["command"][2] = START_FROM_ZERO.into();
        }
        if inherited.system_user {
            let secret = json!({ "secretName": format!("{}-hash", names::system_user(&self.name)) });
            let mount = json!({ "name": SYSTEM_USER, "mountPath": SYSTEM_USER_DIR, "readOnly": true });
            push(&mut pod["volumes"], json!({ "name": SYSTEM_USER, "secret": secret }));
            push(&mut pod["containers"][0]["volumeMounts"], mount);
        }

        let rendered = digest(set["spec"]["template"].to_string());
        let kept = self.layout.of(self.set).kept.clone().filter(|kept| kept.stands_for == rendered);
        if let Some(spec) = set["spec"].as_object_mut().filter(|_| kept.is_some()) {
            spec.remove("template");
        }
        let mut record = json!(self.first_flags());
        record[ADOPTION] = json!(Adoption { inherited, kept });
        set["metadata"]["annotations"][RECORD] = record.to_string().into();
        set
    }
}

fn push(list: &mut Value, item: Value) {
    if let Value::Array(items) = list {
        items.push(item);
    }
}
