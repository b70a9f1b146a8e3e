//! The Lease by which an operator claims the namespaces that it serves.
//!
//! All claims are in one place, so that operators find each other however they were started. Two
//! operators with the same namespaces compete for one Lease. Two whose namespaces only overlap have
//! a Lease each, and are rivals.

use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;

use super::lease;
use crate::api;

/// Every cluster has it, and it can't be deleted. Tenants can't write there, so none can keep an
/// operator out, and unlike `kube-system` it has no Lease that the control plane depends on.
pub const NAMESPACE: &str = "kube-public";
/// The label of every claim.
pub const LABEL: &str = "compute.sostackit.dev/claim";
/// The annotation that lists a claim's namespaces. A claim without it is for all of them.
const SERVED: &str = "compute.sostackit.dev/namespaces";

/// `namespaces` are sorted, and none means all.
pub fn of(namespaces: &[String]) -> Lease {
    let mut claim = lease::blank(NAMESPACE, "stackit-machine.all");
    claim.labels_mut().insert(LABEL.into(), "true".into());
    if !namespaces.is_empty() {
        claim.metadata.name = Some(format!("stackit-machine.{}", api::digest(&namespaces)));
        let served = namespaces.join(",");
        claim.annotations_mut().insert(SERVED.into(), served);
    }
    claim
}

pub fn are_rivals(one: &Lease, other: &Lease) -> bool {
    let overlap = match (
        one.annotations().get(SERVED),
        other.annotations().get(SERVED),
    ) {
        (Some(ours), Some(theirs)) => {
            let is_theirs = |namespace| theirs.split(',').any(|it| it == namespace);
            ours.split(',').any(is_theirs)
        }
        _ => true,
    };
    overlap && one.metadata.name != other.metadata.name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_are_rivals_if_they_differ_and_share_a_namespace() {
        let claim = |names: &str| of(&Vec::from_iter(names.split_whitespace().map(String::from)));
        for (one, other, expected) in [
            ("", "a", true),
            ("a b", "b c", true),
            ("a", "a b", true),
            ("a", "ab", false),
            ("a b", "c d", false),
            ("a", "a", false),
            ("", "", false),
        ] {
            let (ours, theirs) = (claim(one), claim(other));
            assert_eq!(are_rivals(&ours, &theirs), expected, "{one} and {other}");
            assert_eq!(are_rivals(&theirs, &ours), expected, "{other} and {one}");
        }
    }
}
