//! SecurityGroup.

mod rules;

use super::{
    blocked::describe,
    change::Action,
    kind::{LONGEST_NAME, Leaf},
    managed::Item,
    reader::Reader,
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
    type Observed = ();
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

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::SecurityGroup,
        _: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        let (spec, is_import) = (&subject.object.spec, subject.is_import());
        let sets_egress = rules::sets_egress(&spec.rules);
        let replaced_egress = is_import && (sets_egress || subject.is_managed(cloud, EGRESS));
        let name = subject.new_name(&spec.name, LONGEST_NAME, &cloud.name);
        let (settings, egress) = (settings_of(spec, cloud), replaced_egress.then_some(EGRESS));
        let record = &mut status.record;
        let change =
            match settings::update(subject, cloud, name, &settings, egress.as_slice(), record)? {
                Some(change) => Some(change),
                None => rules::next(&spec.rules, cloud, is_import)?,
            };
        if change.is_none() && replaced_egress && !sets_egress {
            return Err(Blocked::stalled(
                Reason::UpdateFailed,
                "spec.rules: the last Egress rule was removed, but the rules that the group was \
                 imported with are gone; list the egress that you want",
            ));
        }
        Ok(change.map(Action::Change))
    }

    fn health(cloud: &wire::SecurityGroup) -> Step<Ready> {
        Ok(Ready::new(Reason::Available, describe(cloud)))
    }

    async fn reported(_: &Reader<'_, Self>, cloud: &wire::SecurityGroup) -> Step<Reported> {
        Ok(vec![("stateful", cloud.stateful.map(|it| it.to_string()))])
    }
}

fn settings_of(spec: &SecurityGroupSpec, cloud: &wire::SecurityGroup) -> [Setting; 1] {
    [Setting::new("description", &spec.description, &cloud.description).or("")]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    #[rustfmt::skip]
    fn the_group_is_patched_before_its_rules() {
        for (spec, cloud, expected) in [
            ("description: web", "", "update description, labels"),
            ("", "description: theirs", "allow everything to 0.0.0.0/0"),
        ] {
            assert_eq!(plan::<SecurityGroup>(spec, cloud, ()), expected, "{spec} on {cloud}");
        }
    }
}
