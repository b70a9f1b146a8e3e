//! Making passwords and SSH keys, once.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rand::distr::{Alphanumeric, SampleString};
use serde_json::{Value as Json, json};
use ssh_key::{LineEnding, PrivateKey, private::Ed25519Keypair};

use super::{Connection, join};
use crate::api::{Reason, keys};
use crate::compose::{Child, ChildId, Inventory, Live};
use crate::machine::leaves::{self, LeafObject};
use crate::machine::plan::Situation;
use crate::machine::render::{Blueprint, Generated, SSH_PRIVATE_KEY, SSH_PUBLIC_KEY};
use crate::machine::{Composer, Pass};
use crate::reconcile::{Blocked, Step};

/// Letters and digits need no quoting anywhere. This many hold 190 bits.
const PASSWORD_LENGTH: usize = 32;

impl Connection {
    /// The values that the blueprint needs, once all of them are there.
    pub fn values(&self, blueprint: &Blueprint) -> Option<Generated> {
        let entry = |key: &str| Some((key.to_owned(), self.value(key)?));
        blueprint.generated_keys().map(entry).collect()
    }

    /// Stalls if values that a server or a disk may depend on are gone.
    pub fn check_not_lost(
        &self,
        pass: &Pass,
        blueprint: &Blueprint,
        inventory: &Inventory,
    ) -> Step {
        let (name, namespace) = (&self.id.name, pass.namespace());
        let message = if self.secret.is_some() {
            let made = self.listed(keys::GENERATED);
            let mut needed = blueprint.generated_keys();
            let Some(key) = needed.find(|key| made.contains(*key) && self.value(key).is_none())
            else {
                return Ok(());
            };
            format!(
                "{} has lost its key {key}; put it back, or to have a new value made, remove it \
                 from the annotation {}",
                self.id,
                keys::GENERATED
            )
        } else {
            let Some(user) = dependent(inventory) else {
                return Ok(());
            };
            format!(
                "{} is missing, and {user} may depend on its values; restore it, or to have new \
                 ones made, run: kubectl -n {namespace} create secret generic {name} && kubectl \
                 -n {namespace} annotate secret {name} {}={}{}",
                self.id,
                keys::CHILD,
                self.id.claim(pass.name()),
                new_key_remedy(blueprint, inventory, namespace),
            )
        };
        Err(Blocked::stalled(Reason::SecretMissing, message))
    }

    /// Makes the missing values. They are used only once they have been read back, in a later pass.
    pub async fn generate(
        &mut self,
        composer: &Composer<'_>,
        blueprint: &Blueprint,
        situation: &Situation<'_>,
    ) -> Step {
        let (children, inventory) = (situation.rendered.unwrap_or_default(), situation.inventory);
        let pass = &*composer.pass;
        if self.secret.is_none() && !disks_are_new(children, inventory) {
            return Ok(());
        }
        let (mut data, mut made) = (BTreeMap::new(), self.listed(keys::GENERATED));
        let needed = blueprint.generated_keys();
        for key in needed.filter(|key| self.value(key).is_none()) {
            data.extend(self.new_values(key).map_err(|error| {
                let message = format!(
                    "{}: {SSH_PRIVATE_KEY} is no key in OpenSSH's format ({error}); add its \
                     {SSH_PUBLIC_KEY}, or remove it to have a new pair made",
                    self.id
                );
                Blocked::stalled(Reason::SecretMissing, message)
            })?);
            made.insert(key.to_owned());
        }
        let data: Json = data
            .into_iter()
            .map(|(key, value)| (key, BASE64_STANDARD.encode(value)))
            .collect();
        let annotations = json!({
            keys::CHILD: self.id.claim(pass.name()),
            keys::GENERATED: join(&made),
            keys::RETAINED: join(&self.retained(situation)),
        });
        composer.confirm_owner().await?;
        let change = json!({"metadata": {"annotations": annotations}, "data": data});
        self.write(pass, change).await?;
        pass.waker.wake();
        Ok(())
    }

    /// A private key that is there may be the only copy, so it just gets its public half back.
    fn new_values<'a>(&self, key: &'a str) -> ssh_key::Result<Vec<(&'a str, String)>> {
        if key != SSH_PUBLIC_KEY {
            let password = Alphanumeric.sample_string(&mut rand::rng(), PASSWORD_LENGTH);
            return Ok(vec![(key, password)]);
        }
        if let Some(private) = self.value(SSH_PRIVATE_KEY) {
            let pair = PrivateKey::from_openssh(private)?;
            return Ok(vec![(key, pair.public_key().to_openssh()?)]);
        }
        let pair = PrivateKey::from(Ed25519Keypair::from_seed(&rand::random()));
        let private = pair.to_openssh(LineEnding::LF)?.to_string();
        let public = pair.public_key().to_openssh()?;
        Ok(vec![(SSH_PRIVATE_KEY, private), (key, public)])
    }
}

/// A KeyPair can't be given another key, and a server reads its key only when it is made.
fn new_key_remedy(blueprint: &Blueprint, inventory: &Inventory, namespace: &str) -> String {
    let is_generated = blueprint.generated_keys().any(|key| key == SSH_PUBLIC_KEY);
    match inventory.of("KeyPair").next() {
        Some((ChildId { name, .. }, _)) if is_generated => format!(
            " && kubectl -n {namespace} delete keypairs.{} {name} # only a new server gets the new key",
            keys::GROUP
        ),
        _ => String::new(),
    }
}

/// A child that had the Secret, or a disk that was in the cloud before its Volume was.
fn dependent(inventory: &Inventory) -> Option<&ChildId> {
    let mut children = inventory.children.iter();
    let marked = children.find(|(_, live)| live.annotation(keys::USES_CONNECTION).is_some());
    let found = inventory.of("Volume").find(|(id, volume)| {
        volume.cloud_id(&id.kind).is_some() && !is_new(volume) && !predates_values(inventory)
    });
    marked.or(found).map(|(id, _)| id)
}

/// Whether every disk has been looked for in the cloud and was not there.
fn disks_are_new(children: &[Child], inventory: &Inventory) -> bool {
    let volumes = children.iter().filter(|child| child.id.kind.is("Volume"));
    let mut live = volumes.filter_map(|child| inventory.live(&child.id));
    predates_values(inventory) || live.all(is_new)
}

/// A Server is held back until the Secret exists. So one that is there predates the need for it.
pub fn predates_values(inventory: &Inventory) -> bool {
    let mut servers = inventory.of("Server");
    servers.any(|(_, server)| !leaves::is_import_pending(server))
}

/// A leaf records an attempt only after a lookup. A disk named by its ID was never this machine's.
fn is_new(volume: &Live) -> bool {
    volume.only_observes()
        || volume.is_import()
        || leaves::attempt(volume).is_some_and(|it| !it.found)
}
