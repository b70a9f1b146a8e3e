//! Running a kind's plan in a table test. Objects are written as the inside of a YAML flow map.

use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    change::Action,
    identity::{Cluster, Identity},
    kind::Leaf,
    subject::Subject,
};
use crate::stackit::Scope;

/// Each layer is a merge patch on those before it.
pub fn merged<T: DeserializeOwned>(layers: &[&str]) -> T {
    let mut all = json!({});
    for layer in layers {
        let patch = serde_saphyr::from_str(&format!("{{{layer}}}")).unwrap();
        json_patch::merge(&mut all, &patch);
    }
    serde_json::from_value(all).unwrap()
}

/// What is planned for an object named `it`, whose resource has that name and our labels.
pub fn plan<L: Leaf>(spec: &str, cloud: &str, observed: L::Observed) -> String {
    let base = "metadata: {name: it, namespace: ns}, spec: {projectId: p}";
    let object: L = merged(&[base, &format!("spec: {{{spec}}}")]);
    let subject = Subject {
        object: &object,
        cluster: &Cluster::new(None, "here".into()),
        scope: &Scope {
            project: "p".into(),
            region: "eu01".into(),
        },
        identity: &Identity::new("ns", "it"),
    };
    let labels = json!(subject.new_labels(&[]));
    let cloud = merged(&[&format!("id: id, name: it, labels: {labels}"), cloud]);
    match L::plan(&subject, &cloud, observed, &mut Default::default()) {
        Ok(None) => "nothing".into(),
        Ok(Some(Action::Change(change))) => change.summary,
        Ok(Some(Action::Remake(why))) => format!("remake: {why}"),
        Ok(Some(Action::Recover(it))) if it.is_proven => format!("{:?}", it.tries),
        Ok(Some(Action::Recover(it))) => format!("{:?} if watched", it.tries),
        Err(blocked) => blocked.reason.to_string(),
    }
}
