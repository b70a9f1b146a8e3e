//! SecurityGroup.

mod rules;

use super::{
    blocked::describe,
    change::{Action, Change, changed},
    kind::{LONGEST_NAME, Leaf},
    reader::Reader,
    subject::Subject,
};
use crate::{
    api::{Reason, Reported, SecurityGroup},
    reconcile::{Ready, Step},
    stackit::{Request, wire},
};

impl Leaf for SecurityGroup {
    type Memory = ();
    type Observed = ();
    const RECREATES: bool = true;

    fn is_disposable(_: &wire::SecurityGroup) -> bool {
        true
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        let spec = &reader.object.spec;
        let group = wire::NewSecurityGroup {
            name: reader.cloud_name(&spec.name, LONGEST_NAME),
            labels: reader.new_labels(&[]),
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
        let labels = subject.label_patch(cloud, &[], &mut status.record);
        let spec = &subject.object.spec;
        let description = cloud.description.clone().unwrap_or_default();
        let patch = wire::SecurityGroupPatch {
            name: subject.new_name(&spec.name, LONGEST_NAME, &cloud.name),
            labels,
            description: changed(&spec.description, Some(&description)),
        };
        let change = match Change::patch(cloud, &patch) {
            Some(change) => Some(change),
            None => rules::next(&spec.rules, cloud, subject.is_import())?,
        };
        Ok(change.map(Action::Change))
    }

    fn health(cloud: &wire::SecurityGroup) -> Step<Ready> {
        Ok(Ready::new(Reason::Available, describe(cloud)))
    }

    async fn reported(_: &Reader<'_, Self>, cloud: &wire::SecurityGroup) -> Step<Reported> {
        Ok(vec![("stateful", cloud.stateful.map(|it| it.to_string()))])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    #[rustfmt::skip]
    fn the_group_is_patched_before_its_rules() {
        for (spec, cloud, expected) in [
            ("description: web", "", "update description"),
            ("", "description: theirs", "allow everything to 0.0.0.0/0"),
        ] {
            assert_eq!(plan::<SecurityGroup>(spec, cloud, ()), expected, "{spec} on {cloud}");
        }
    }
}
