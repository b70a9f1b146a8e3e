//! KeyPair. It belongs to the account and not to a project, and its name is its ID.

use super::{
    identity::shorten,
    kind::{Action, Change, Leaf, User, describe},
    lifecycle::Job,
};
use crate::{
    api::{self, KeyPair, Reason, Reported},
    reconcile::{Blocked, Ready, Step},
    stackit::{Request, wire},
};

impl Leaf for KeyPair {
    type Cloud = wire::KeyPair;
    type Memory = ();

    async fn creation(job: &mut Job<'_, Self>) -> Step<Request> {
        let spec = &job.object().spec;
        let name = spec.name.clone().unwrap_or_else(|| unique_name(job));
        if spec.name.is_some() && job.get::<wire::KeyPair>(&name).await?.is_some() {
            let message = format!(
                "spec.name: the account already has a key pair {name}; choose another name, \
                 or take it over with importId"
            );
            return Err(Blocked::stalled(Reason::Conflict, message));
        }
        Ok(Request::create::<wire::KeyPair>(&wire::NewKeyPair {
            name,
            labels: job.new_labels(&[]),
            public_key: spec.public_key.as_deref().unwrap_or_default().trim().into(),
        }))
    }

    fn mirror(&mut self, cloud: &wire::KeyPair) {
        let status = self.status.get_or_insert_default();
        status.fingerprint.clone_from(&cloud.fingerprint);
    }

    async fn next(job: &mut Job<'_, Self>, cloud: &wire::KeyPair) -> Step<Option<Action>> {
        let labels = job.label_patch(cloud, &[]);
        Ok(Change::patch(cloud, &wire::KeyPairPatch { labels }).map(Action::Change))
    }

    fn health(cloud: &wire::KeyPair) -> Step<Ready> {
        Ok(Ready::new(Reason::Available, describe(cloud)))
    }

    async fn reported(_: &Job<'_, Self>, cloud: &wire::KeyPair) -> Step<Reported> {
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
fn unique_name(job: &Job<KeyPair>) -> String {
    let (namespace, name) = (job.pass.namespace(), job.pass.name());
    let digest = api::digest(&[&job.shared.settings.cluster.id, namespace, name]);
    format!("{}_{digest}", shorten(&format!("{namespace}_{name}"), 100))
}
