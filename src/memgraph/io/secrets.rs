//! The Secrets that a spec names, and the operator's copy of the login. Each is read by name, now and then.

use std::time::{Duration, Instant};

use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{
    ResourceExt,
    api::{ObjectMeta, Patch, PatchParams},
};

use super::client::Login;
use crate::{
    memgraph::{
        api::MemgraphCluster,
        names::{self, Set},
        readings::servers::SecretFacts,
    },
    objects::{Kind, MANAGER, Meta, fields},
    rules::memgraph::login::Kept,
    runtime::{Error, Pass, Result, tls, within},
    text::digest,
};

/// At rest they are read in every second pass instead.
const LIFETIME_IN_MOTION: Duration = Duration::from_secs(3);
/// Each that does not work costs a connection, and a line in the server's log.
const MOST_LOGINS: usize = 4;
/// The keys of the copy: the login that works, and one that may have been set since.
const COPY_KEYS: [[&str; 2]; 2] = [["username", "password"], ["next-username", "next-password"]];

/// The name under which Memgraph knows the Go operator.
const SYSTEM_USER: &str = "memgraph_internal";

/// Not `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq)]
pub(super) struct Licence {
    pub key: String,
    pub organization: String,
}

#[derive(Default)]
pub(super) struct Secrets {
    /// When they were read, and for which generation.
    read: Option<(Instant, Option<i64>)>,
    pub facts: SecretFacts,
    pub licence: Option<Licence>,
    /// That of `spec.auth`.
    pub login: Option<Login>,
    /// What is tried on a data instance, in order.
    pub logins: Vec<Login>,
    /// The Go operator's system user, and then no login, as a release before 3.15 may need. Empty without that user.
    pub system_logins: Vec<Login>,
    /// What the copy holds, once it has been read.
    copy: Option<Vec<Login>>,
    may_keep: bool,
    /// Since when `facts.cluster_certificate` has been what it is.
    pub cluster_certificate_since: Option<Instant>,
}

fn text(secret: &Secret, key: &str) -> Option<String> {
    String::from_utf8(secret.data.as_ref()?.get(key)?.0.clone()).ok()
}

impl Secrets {
    pub(super) fn were_read(&self) -> bool {
        self.read.is_some()
    }

    pub(super) fn kept(&self) -> Kept {
        match &self.login {
            Some(_) if !self.may_keep => Kept::Forbidden,
            Some(login) if self.copy.as_deref() != Some(std::slice::from_ref(login)) => Kept::Outdated,
            _ => Kept::Current,
        }
    }

    /// If a read fails, what was read before stays.
    pub(super) async fn refresh(
        &mut self,
        pass: &Pass<'_>,
        cluster: &MemgraphCluster,
        system_user: bool,
        at_rest: bool,
    ) -> Result<()> {
        let lifetime = if at_rest { pass.operator.settings.resync * 3 / 2 } else { LIFETIME_IN_MOTION };
        let generation = cluster.metadata.generation;
        if self.read.is_some_and(|(at, known)| known == generation && at.elapsed() < lifetime) {
            return Ok(());
        }
        let spec = &cluster.spec;
        let named = [
            ("secrets", Some(spec.secrets.name.as_str())),
            ("auth", spec.login().map(|keys| keys.secret)),
            ("tls.bolt", spec.bolt_tls_secret()),
            ("tls.intraCluster", spec.intra_cluster_tls_secret()),
        ];
        let reads = named.map(async |(field, name)| match name {
            Some(name) => pass.secret(field, pass.namespace, name).await,
            None => Ok(None),
        });
        let found = futures::future::try_join_all(reads).await?;
        if spec.login().is_some() {
            self.may_keep = pass.may("create", "secrets").await? && pass.may("patch", "secrets").await?;
            if self.copy.is_none() || !at_rest {
                self.copy = Some(read_copy(pass).await?);
            }
        }
        self.system_logins = if system_user { read_system_logins(pass).await? } else { Vec::new() };
        let [licence, auth, bolt, peers] = [0, 1, 2, 3].map(|index| found[index].as_ref());

        // A file that an editor has saved ends in a newline, which belongs to neither.
        self.licence = licence.and_then(|secret| {
            let [key, organization] =
                [&spec.secrets.license_key, &spec.secrets.organization_key].map(|key| text(secret, key));
            Some(Licence { key: key?.trim().into(), organization: organization?.trim().into() })
        });
        self.login = auth.zip(spec.login()).and_then(|(secret, keys)| {
            Some(Login { user: text(secret, keys.username_key)?, password: text(secret, keys.password_key)? })
        });
        self.order_logins(spec.login().is_some());

        let leaf = |secret: Option<&Secret>| tls::leaf(text(secret?, "tls.crt")?.as_bytes());
        let leaves = [("tls.bolt", leaf(bolt)), ("tls.intraCluster", leaf(peers))];
        let usable = [self.licence.is_some(), self.login.is_some(), leaves[0].1.is_some(), leaves[1].1.is_some()];
        let unusable = named.iter().zip(usable).find(|((_, name), usable)| name.is_some() && !usable);
        let files = |secret| digest(["tls.crt", "ca.crt"].map(|key| text(secret, key).unwrap_or_default()).concat());
        let facts = SecretFacts {
            problem: unusable
                .map(|((field, _), _)| format!("The Secret of spec.{field} is missing, or lacks one of its keys")),
            versions: format!(
                "{:?}",
                Vec::from_iter(found.iter().flatten().map(|it| (it.uid(), it.resource_version())))
            ),
            licence_changed: licence.filter(|_| self.licence.is_some()).and_then(changed),
            bolt_certificate: leaves[0].1.clone().map(|(fingerprint, _)| fingerprint),
            cluster_certificate: peers.map(files),
            ends: leaves.into_iter().filter_map(|(field, leaf)| Some((field, leaf?.1))).collect(),
        };
        if facts.cluster_certificate != self.facts.cluster_certificate {
            self.cluster_certificate_since = Some(Instant::now());
        }
        (self.facts, self.read) = (facts, Some((Instant::now(), generation)));
        Ok(())
    }

    /// Without the right to keep a copy, the earlier ones are those that this process has seen.
    fn order_logins(&mut self, wanted: bool) {
        let earlier = std::mem::take(&mut self.logins).into_iter().filter(|_| !self.may_keep);
        for login in self.login.iter().chain(self.copy.iter().flatten().rev()).cloned().chain(earlier) {
            if wanted && self.logins.len() < MOST_LOGINS && !self.logins.contains(&login) {
                self.logins.push(login);
            }
        }
    }

    /// Stores the login that works, and after it any that is about to be set.
    pub(super) async fn keep(&mut self, pass: &Pass<'_>, logins: Vec<Login>) -> Result<()> {
        if !self.may_keep {
            return Ok(());
        }
        let (name, what) = (names::kept_login(pass.name), || "keep a copy of the login".to_owned());
        let live = pass.secret("auth", pass.namespace, &name).await?;
        if live.as_ref().is_some_and(|live| !is_ours(live)) {
            let why = format!("the Secret {name} belongs to something else; rename it");
            return Err(Error::Kubernetes { what: what(), why });
        }
        let entries = COPY_KEYS.iter().zip(&logins).flat_map(|([user, password], login)| {
            [(user, &login.user), (password, &login.password)]
                .map(|(key, value)| (key.to_string(), ByteString(value.clone().into())))
        });
        let mut labels = names::selector(pass.name, Set::Data);
        labels.insert("app.kubernetes.io/managed-by".into(), MANAGER.into());
        let metadata = ObjectMeta {
            name: Some(name.clone()),
            labels: Some(labels),
            owner_references: Some(vec![pass.owner_reference()]),
            ..ObjectMeta::default()
        };
        let copy = Patch::Apply(Secret { metadata, data: Some(entries.collect()), ..Secret::default() });
        // Whatever comes of the call, the next pass reads what is there.
        (self.copy, self.read) = (None, None);
        within(what(), pass.api::<Secret>().patch_metadata(&name, &PatchParams::apply(MANAGER).force(), &copy))
            .await
            .map(drop)
            .inspect_err(|_| pass.forget_rights())
    }
}

fn is_ours(secret: &Secret) -> bool {
    Meta::of(Kind::default(), &secret.metadata).labelled_ours
}

async fn read_copy(pass: &Pass<'_>) -> Result<Vec<Login>> {
    let copy = pass.secret("auth", pass.namespace, &names::kept_login(pass.name)).await?.filter(is_ours);
    let login = |[user, password]: &[&str; 2]| {
        Some(Login { user: text(copy.as_ref()?, user)?, password: text(copy.as_ref()?, password)? })
    };
    Ok(COPY_KEYS.iter().filter_map(login).collect())
}

async fn read_system_logins(pass: &Pass<'_>) -> Result<Vec<Login>> {
    let name = names::system_user(pass.name);
    let secret = within(format!("read the Secret {name}"), pass.api::<Secret>().get_opt(&name)).await?;
    let password = secret.and_then(|secret| text(&secret, "password"));
    Ok(password
        .map(|password| vec![Login { user: SYSTEM_USER.into(), password }, Login::default()])
        .unwrap_or_default())
}

/// When its data was last written, in Unix seconds.
fn changed(secret: &Secret) -> Option<i64> {
    let writes = secret
        .managed_fields()
        .iter()
        .filter(|entry| fields::owns(entry, &["f:data"]) || fields::owns(entry, &["f:stringData"]));
    writes.filter_map(fields::second).max().or(secret.creation_timestamp().map(|time| time.0.as_second()))
}
