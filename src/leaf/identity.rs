//! The labels that tie a cloud resource to its object.
//!
//! STACKIT has no idempotency key, so these labels are how a resource is found again after a lost
//! reply, a crash or a restore. They are a stored format. An object's UID is no part of them,
//! because a restore changes it.

use std::fmt;

use crate::{api, stackit::Labels};

pub const CLUSTER: &str = "sostackit.dev.cluster";
/// The `kube-system` UID of the cluster that may write to the resource. Unlike the cluster ID, it
/// differs between two clusters during a move.
pub const HOLDER: &str = "sostackit.dev.holder";
pub const NAMESPACE: &str = "sostackit.dev.namespace";
pub const KIND: &str = "sostackit.dev.kind";
pub const NAME: &str = "sostackit.dev.name";
/// On a key pair, which STACKIT keeps outside of any project: the project of its object.
pub const PROJECT: &str = "sostackit.dev.project";
/// On a server, the digest of the create-only fields that it was made from.
pub const BUILD: &str = "sostackit.dev.build";
/// A second object name, or on a server a second build digest. Child names derive from the spec, so
/// rewording a spec changes them, and a rebuilt cluster knows only the new ones.
pub const ALIAS: &str = "sostackit.dev.alias";
/// On a resource that was imported, and on those that replace it: see [`api::import_digest`].
pub const IMPORTED: &str = "sostackit.dev.imported";
/// On a server, followed by a position from 0: the ID of a NIC from its spec.
pub const NIC_PREFIX: &str = "sostackit.dev.nic.";

const LONGEST_VALUE: usize = 63;

/// Who we are to the cloud.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// `--cluster-id`, or else the same as `holder`.
    pub id: String,
    /// Whether a person chose the ID, and so knows of any other cluster in the project.
    pub id_is_chosen: bool,
    /// The UID of `kube-system`.
    pub holder: String,
}

impl Cluster {
    pub fn new(chosen_id: Option<String>, holder: String) -> Self {
        Self {
            id_is_chosen: chosen_id.is_some(),
            id: chosen_id.unwrap_or_else(|| holder.clone()),
            holder,
        }
    }

    /// Whether these are the labels of a resource that this cluster made or took over.
    pub fn recognises(&self, labels: &Labels) -> bool {
        labels.get(CLUSTER) == Some(&self.id) || labels.get(HOLDER) == Some(&self.holder)
    }
}

/// The object that a resource belongs to, within a kind and a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub namespace: String,
    /// Shortened if the object's name doesn't fit a label.
    pub name: String,
}

impl Identity {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: label_value(name),
        }
    }

    pub fn from_labels(labels: &Labels) -> Option<Self> {
        Self::named_by(labels, NAME)
    }

    /// The identities that a resource answers to: its name, and its alias.
    pub fn all_of(labels: &Labels) -> impl Iterator<Item = Self> {
        [NAME, ALIAS]
            .into_iter()
            .filter_map(|key| Self::named_by(labels, key))
    }

    fn named_by(labels: &Labels, key: &str) -> Option<Self> {
        let (namespace, name) = (labels.get(NAMESPACE)?.clone(), labels.get(key)?.clone());
        Some(Self { namespace, name })
    }

    pub(super) fn labels(&self, kind: &str, cluster: &Cluster) -> Labels {
        let labels = [
            (CLUSTER, cluster.id.as_str()),
            (HOLDER, &cluster.holder),
            (NAMESPACE, &self.namespace),
            (KIND, kind),
            (NAME, &self.name),
        ];
        labels.map(|(k, v)| (k.into(), v.into())).into()
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

pub(super) fn label_value(name: &str) -> String {
    shorten(name, LONGEST_VALUE)
}

/// Fits an object's name into `longest` bytes. Names that differ still differ.
pub(super) fn shorten(name: &str, longest: usize) -> String {
    if name.len() <= longest {
        return name.into();
    }
    let digest = api::digest(&name);
    let room = longest.saturating_sub(digest.len() + 1);
    let (start, _) = name.split_at(name.floor_char_boundary(room));
    format!("{}-{digest}", start.trim_end_matches(['.', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_fit_a_label_and_stay_apart() {
        let long = "a".repeat(252);
        let [first, second] = ["x", "y"].map(|end| Identity::new("ns", &format!("{long}{end}")));
        assert_eq!(first.name.len(), LONGEST_VALUE);
        assert_ne!(first, second);
        assert_eq!(Identity::new("ns", "web.data").name, "web.data");
    }

    #[test]
    fn users_can_set_none_of_our_labels() {
        for key in [
            CLUSTER, HOLDER, NAMESPACE, KIND, NAME, PROJECT, BUILD, ALIAS, IMPORTED,
        ] {
            assert!(key.starts_with(api::CLOUD_LABEL_PREFIX));
        }
    }
}
