//! Which of a server's NICs came from its spec, and in what order.
//!
//! STACKIT promises no order for the NICs that it lists, and lists none for a deallocated server.
//! So the server's labels hold their IDs, numbered from 0.

use crate::{
    leaf::{change::additions, identity::NIC_PREFIX},
    stackit::{LabelPatch, Labels, wire},
};

/// The IDs in the labels. They are written before a NIC is attached, and stay until it is off.
pub(super) fn recorded(server: &wire::Server) -> Vec<&String> {
    let at = |position| server.labels.get(&key(position));
    (0..).map_while(at).collect()
}

/// The NIC that has the server's own address. No other stands in for it while it is detached.
pub fn first_nic(server: &wire::Server) -> Option<&wire::Nic> {
    match server.labels.get(&key(0)) {
        Some(id) => listed(server, id),
        None => server.nics.first(),
    }
}

pub(super) fn listed<'a>(server: &'a wire::Server, id: &str) -> Option<&'a wire::Nic> {
    server.nics.iter().find(|nic| nic.nic_id == id)
}

/// Those from the spec, and then those that others attached.
pub(super) fn in_order(server: &wire::Server) -> Vec<&wire::Nic> {
    let (recorded, mut nics) = (recorded(server), Vec::from_iter(&server.nics));
    let position = |nic: &&wire::Nic| recorded.iter().position(|id| **id == nic.nic_id);
    nics.sort_by_key(|nic| position(nic).unwrap_or(recorded.len()));
    nics
}

pub(super) fn labels(ids: &[String]) -> Labels {
    (0..).map(key).zip(ids.iter().cloned()).collect()
}

/// The patch after which the labels hold just these IDs.
pub(super) fn label_patch(server: &wire::Server, ids: &[String]) -> LabelPatch {
    let wanted = labels(ids);
    let is_outdated = |key: &&String| key.starts_with(NIC_PREFIX) && !wanted.contains_key(*key);
    let outdated = server.labels.keys().filter(is_outdated);
    let removals = outdated.map(|key| (key.clone(), None));
    removals.chain(additions(&wanted, &server.labels)).collect()
}

fn key(position: usize) -> String {
    format!("{NIC_PREFIX}{position}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(recorded: &str, listed: &str) -> wire::Server {
        let ids = |text: &str| Vec::from_iter(text.chars().map(String::from));
        let nic = |nic_id| wire::Nic {
            nic_id,
            ..Default::default()
        };
        wire::Server {
            labels: labels(&ids(recorded)),
            nics: ids(listed).into_iter().map(nic).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn the_labels_decide_the_order_and_the_list_only_the_rest() {
        for (recorded, listed, first, order) in [
            ("", "ba", Some("b"), "ba"),
            ("abc", "ycxba", Some("a"), "abcyx"),
            ("abcdefghijkl", "lkcba", Some("a"), "abckl"),
            ("ab", "b", None, "b"),
        ] {
            let server = server(recorded, listed);
            assert_eq!(first_nic(&server).map(|nic| &*nic.nic_id), first);
            let ids = in_order(&server).into_iter().map(|nic| &*nic.nic_id);
            assert_eq!(String::from_iter(ids), order);
        }
    }

    #[test]
    fn the_stored_form_stays() {
        let patch = label_patch(&server("abc", ""), &["a".into(), "c".into()]);
        let expected = [
            ("sostackit.dev.nic.1".into(), Some("c".into())),
            ("sostackit.dev.nic.2".into(), None),
        ];
        assert_eq!(patch, LabelPatch::from(expected));
    }
}
