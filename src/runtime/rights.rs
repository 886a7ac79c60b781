//! What the operator may do beyond the first release's rights.

use std::time::Duration;

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::{Api, api::PostParams};

use super::{
    Pass, Result,
    answers::{Answers, REFUSAL_LIFETIME},
    within,
};
use crate::objects::Kind;

/// A right that is granted is not asked for again, until a call fails.
pub(super) type Rights = Answers<ResourceKey, bool>;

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
        self.operator.rights.get(key, lifetime, review).await
    }

    /// After a call that failed, perhaps because a right was taken away.
    pub(crate) fn forget_rights(&self) {
        self.operator.rights.lock().clear();
    }
}
