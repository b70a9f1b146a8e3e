//! The cloud labels that record what we set on a resource or attached to it. They are a stored
//! format.
//!
//! With them, an object that lost its status can still tell its own work from other people's. A
//! label holds 63 characters, so each item is a short digest, ten to a label. That answers whether
//! something that we see is ours, which is all that is ever asked.

use std::collections::BTreeSet;

use crate::{api, stackit::Labels};

pub const PREFIX: &str = "sostackit.dev.managed.";
const DIGITS: usize = 6;
const PER_LABEL: usize = 10;

/// One thing that is there because a spec asked for it.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Item<'a> {
    /// By its key.
    Label(&'a str),
    /// By its key.
    Metadata(&'a str),
    /// By its ID.
    Volume(&'a str),
    /// A disk, by the name of its Volume object.
    VolumeName(&'a str),
    /// By its ID.
    SecurityGroup(&'a str),
    ServiceAccounts,
    /// A boot volume whose server, when both were imported, would have left it behind.
    OutlivesServer,
    /// The NIC that an address points at.
    Nic(&'a str),
    /// The machine that an address belongs to.
    Machine(&'a str),
    /// An optional field that the spec set, by its path.
    Field(&'a str),
    /// A list that was sent in this order, as `path=JSON`.
    Order(&'a str),
}

impl Item<'_> {
    fn digest(self) -> String {
        let mut digest = api::digest(&self);
        digest.truncate(DIGITS);
        digest
    }

    pub fn is_in(self, labels: &Labels) -> bool {
        let digest = self.digest();
        let record = labels.iter().filter(|(key, _)| key.starts_with(PREFIX));
        let mut digests = record.flat_map(|(_, value)| value.as_bytes().chunks(DIGITS));
        digests.any(|other| other == digest.as_bytes())
    }
}

pub fn labels<'a>(items: impl IntoIterator<Item = Item<'a>>) -> Labels {
    let digests: BTreeSet<_> = items.into_iter().map(Item::digest).collect();
    let digests = Vec::from_iter(digests);
    let values = digests.chunks(PER_LABEL).map(<[_]>::concat).enumerate();
    values
        .map(|(n, value)| (format!("{PREFIX}{n}"), value))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_found_again_and_no_other() {
        let ids: Vec<_> = (0..25).map(|n| n.to_string()).collect();
        let labels = labels(ids.iter().map(|id| Item::Volume(id)));
        assert_eq!(labels.len(), 3);
        assert!(labels.values().all(|value| value.len() <= 63));
        assert!(ids.iter().all(|id| Item::Volume(id).is_in(&labels)));
        assert!(!Item::Volume("25").is_in(&labels) && !Item::Label("1").is_in(&labels));
    }

    #[test]
    fn the_stored_form_stays() {
        // printf '{"label":"team"}' | sha256sum
        let stored = Labels::from([("sostackit.dev.managed.0".into(), "b733b8".into())]);
        assert_eq!(labels([Item::Label("team")]), stored);
    }
}
