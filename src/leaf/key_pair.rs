//! KeyPair. It belongs to the account and not to a project, and its name is its ID.

use super::{
    blocked::describe,
    change::{Action, Change},
    identity::shorten,
    kind::{Leaf, User},
    reader::Reader,
    subject::Subject,
};
use crate::{
    api::{self, KeyPair, Reason, Reported},
    reconcile::{Blocked, Ready, Step},
    stackit::{Request, wire},
};

impl Leaf for KeyPair {
    type Memory = ();
    type Observed = ();
    const RECREATES: bool = true;

    fn is_disposable(_: &wire::KeyPair) -> bool {
        true
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        let spec = &reader.object.spec;
        let name = spec.name.clone().unwrap_or_else(|| unique_name(reader));
        if spec.name.is_some() && reader.get::<wire::KeyPair>(&name).await?.is_some() {
            let message = format!(
                "spec.name: the account already has a key pair {name}; choose another name, \
                 or take it over with importId"
            );
            return Err(Blocked::conflict(message));
        }
        Ok(Request::create::<wire::KeyPair>(&wire::NewKeyPair {
            name,
            labels: reader.new_labels(&[]),
            public_key: spec.public_key.as_deref().unwrap_or_default().trim().into(),
        }))
    }

    fn mirror(cloud: &wire::KeyPair, status: &mut Self::Status) {
        status.fingerprint.clone_from(&cloud.fingerprint);
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::KeyPair,
        _: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        let labels = subject.label_patch(cloud, &[], &mut status.record);
        Ok(Change::patch(cloud, &wire::KeyPairPatch { labels }).map(Action::Change))
    }

    fn health(cloud: &wire::KeyPair) -> Step<Ready> {
        Ok(Ready::new(Reason::Available, describe(cloud)))
    }

    async fn reported(_: &Reader<'_, Self>, cloud: &wire::KeyPair) -> Step<Reported> {
        Ok(vec![
            ("name", Some(cloud.name.clone())),
            ("publicKey", Some(cloud.public_key.clone())),
        ])
    }

    fn is_needed_by(_: &wire::KeyPair, user: &User) -> bool {
        user.is_being_created
    }
}

/// One account may serve many namespaces and clusters.
fn unique_name(reader: &Reader<KeyPair>) -> String {
    let (namespace, name) = (reader.pass.namespace(), reader.pass.name());
    let digest = api::digest(&[&reader.cluster.id, namespace, name]);
    format!("{}_{digest}", shorten(&format!("{namespace}_{name}"), 100))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    #[rustfmt::skip]
    fn only_labels_are_patched() {
        for (spec, cloud, expected) in [
            ("", "labels: {foreign: a}", "nothing"),
            ("labels: {team: a}", "labels: {team: b}", "update labels"),
        ] {
            assert_eq!(plan::<KeyPair>(spec, cloud, ()), expected, "{spec} on {cloud}");
        }
    }
}
