//! SecurityGroup.

mod rules;

use super::{
    kind::{Action, Change, LONGEST_NAME, Leaf, changed, describe},
    lifecycle::Job,
};
use crate::{
    api::{Reason, Reported, SecurityGroup},
    reconcile::{Ready, Step},
    stackit::{Request, wire},
};

impl Leaf for SecurityGroup {
    type Cloud = wire::SecurityGroup;
    type Memory = ();

    async fn creation(job: &mut Job<'_, Self>) -> Step<Request> {
        let spec = &job.object().spec;
        let group = wire::NewSecurityGroup {
            name: job.cloud_name(&spec.name, LONGEST_NAME),
            labels: job.new_labels(&[]),
            description: spec.description.clone(),
            stateful: spec.stateful,
        };
        Ok(Request::create::<wire::SecurityGroup>(&group))
    }

    fn mirror(&mut self, _: &wire::SecurityGroup) {}

    async fn next(job: &mut Job<'_, Self>, cloud: &wire::SecurityGroup) -> Step<Option<Action>> {
        let labels = job.label_patch(cloud, &[]);
        let spec = &job.object().spec;
        let description = cloud.description.clone().unwrap_or_default();
        let patch = wire::SecurityGroupPatch {
            name: job.new_name(&spec.name, LONGEST_NAME, &cloud.name),
            labels,
            description: changed(&spec.description, Some(&description)),
        };
        let change = match Change::patch(cloud, &patch) {
            Some(change) => Some(change),
            None => rules::next(&spec.rules, cloud, job.is_import())?,
        };
        Ok(change.map(Action::Change))
    }

    fn health(cloud: &wire::SecurityGroup) -> Step<Ready> {
        Ok(Ready::new(Reason::Available, describe(cloud)))
    }

    async fn reported(_: &Job<'_, Self>, cloud: &wire::SecurityGroup) -> Step<Reported> {
        Ok(vec![("stateful", cloud.stateful.map(|it| it.to_string()))])
    }
}
