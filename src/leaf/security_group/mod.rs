//! SecurityGroup.

mod peers;
mod rules;
mod traffic;

use super::{
    blocked::describe,
    change::Action,
    kind::{LONGEST_NAME, Leaf},
    managed::Item,
    reader::Reader,
    retained_nics,
    settings::{self, Setting},
    subject::Subject,
};
use crate::{
    api::{Reason, Reported, SecurityGroup, SecurityGroupSpec},
    reconcile::{Blocked, Ready, Step},
    stackit::{Request, wire},
};

/// Recorded on an imported group once the spec has replaced the egress rules that it came with.
const EGRESS: Item = Item::Field("egress");

impl Leaf for SecurityGroup {
    type Memory = ();
    type Observed = peers::Peers;
    const RECREATES: bool = true;

    fn is_disposable(_: &wire::SecurityGroup) -> bool {
        true
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        let spec = &reader.object.spec;
        let sent = settings_of(spec, &wire::SecurityGroup::default());
        let group = wire::NewSecurityGroup {
            name: reader.cloud_name(&spec.name, LONGEST_NAME),
            labels: reader.new_labels(&settings::items(&sent)),
            description: spec.description.clone(),
            stateful: spec.stateful,
        };
        Ok(Request::create::<wire::SecurityGroup>(&group))
    }

    fn mirror(_: &wire::SecurityGroup, _: &mut Self::Status) {}

    async fn observe(
        reader: &Reader<'_, Self>,
        cloud: &wire::SecurityGroup,
        _: &mut (),
    ) -> Step<peers::Peers> {
        peers::observe(reader, cloud).await
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::SecurityGroup,
        peers: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        let (spec, is_import) = (&subject.object.spec, subject.is_import());
        let sets_egress = spec.sets_egress();
        let replaced_egress = is_import && (sets_egress || subject.is_managed(cloud, EGRESS));
        let name = subject.new_name(&spec.name, LONGEST_NAME, &cloud.name);
        let (settings, egress) = (settings_of(spec, cloud), replaced_egress.then_some(EGRESS));
        let record = &mut status.record;
        let change =
            match settings::update(subject, cloud, name, &settings, egress.as_slice(), record)? {
                Some(change) => Some(change),
                None => rules::next(spec, &peers, cloud, is_import)?,
            };
        if change.is_none() && replaced_egress && !sets_egress {
            return Err(Blocked::stalled(
                Reason::UpdateFailed,
                "spec.rules: the last Egress rule was removed, but the rules that the group was \
                 imported with are gone; list the egress that you want, or set restrictEgress",
            ));
        }
        match change {
            Some(change) => Ok(Some(Action::Change(change))),
            None => peers.check_all_found().map(|()| None),
        }
    }

    fn health(cloud: &wire::SecurityGroup) -> Step<Ready> {
        Ok(Ready::new(Reason::Available, describe(cloud)))
    }

    async fn reported(_: &Reader<'_, Self>, cloud: &wire::SecurityGroup) -> Step<Reported> {
        Ok(vec![("stateful", cloud.stateful.map(|it| it.to_string()))])
    }

    async fn reason_to_stay(
        reader: &Reader<'_, Self>,
        cloud: &wire::SecurityGroup,
    ) -> Option<String> {
        retained_nics::sole_users(reader, |nic| nic.security_groups.contains(&cloud.id)).await
    }
}

fn settings_of(spec: &SecurityGroupSpec, cloud: &wire::SecurityGroup) -> [Setting; 1] {
    [Setting::new("description", &spec.description, &cloud.description).or("")]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;
    use peers::{Peer, Peers};

    #[test]
    #[rustfmt::skip]
    fn the_group_is_patched_before_its_rules() {
        for (spec, cloud, expected) in [
            ("description: web", "", "update description, labels"),
            ("", "description: theirs", "allow everything to 0.0.0.0/0"),
        ] {
            assert_eq!(plan::<SecurityGroup>(spec, cloud, Default::default()), expected, "{spec} on {cloud}");
        }
    }

    fn peers(names: &[&str]) -> Peers {
        let awaited = |why, last: Option<&str>| Peer::Awaited {
            why,
            last: last.map(Into::into),
        };
        let peers = [
            ("found", Peer::Found("F".into())),
            ("missing", awaited(Blocked::waiting_for_reference(""), None)),
            (
                "returning",
                awaited(Blocked::waiting_for_reference(""), Some("R")),
            ),
            ("foreign", awaited(Blocked::invalid_reference(""), None)),
        ];
        let named = peers.into_iter().filter(|(name, _)| names.contains(name));
        Peers(named.map(|(name, peer)| (name.into(), peer)).collect())
    }

    #[test]
    #[rustfmt::skip]
    fn a_rule_follows_its_group_or_waits_and_holds_up_no_other() {
        let rule = |name| format!("{{protocol: '112', groupRef: {{name: {name}}}}}");
        let stored = |id| format!("{{direction: ingress, protocol: {{number: 112}}, remoteSecurityGroupId: {id}}}");
        let cases: [(&[&str], &[&str], &str); 12] = [
            (&["found"], &[], "allow vrrp from F"),
            (&["found"], &["F"], "nothing"),
            (&["found"], &["OLD"], "allow vrrp from F"),
            (&["found"], &["OLD", "F"], "stop allowing vrrp from OLD"),
            (&["missing"], &[], "WaitingForReference"),
            (&["missing"], &["null"], "stop allowing vrrp from 0.0.0.0/0"),
            (&["missing"], &["F"], "stop allowing vrrp from F"),
            (&["missing", "found"], &[], "allow vrrp from F"),
            (&["returning"], &[], "WaitingForReference"),
            (&["returning"], &["R"], "WaitingForReference"),
            (&[], &["R"], "stop allowing vrrp from R"),
            (&["missing", "foreign"], &[], "InvalidReference"),
        ];
        for (names, ids, expected) in cases {
            let rules = Vec::from_iter(names.iter().map(rule)).join(",");
            let spec = format!("restrictEgress: true, rules: [{rules}]");
            let cloud = format!("rules: [{}]", Vec::from_iter(ids.iter().map(stored)).join(","));
            assert_eq!(plan::<SecurityGroup>(&spec, &cloud, peers(names)), expected, "{spec} on {cloud}");
        }
    }

    #[test]
    fn egress_closes_although_its_only_rule_waits() {
        let spec = "rules: [{direction: Egress, groupRef: {name: missing}}]";
        let planned =
            plan::<SecurityGroup>(spec, "rules: [{direction: egress}]", peers(&["missing"]));
        assert_eq!(planned, "stop allowing everything to 0.0.0.0/0");
    }
}
