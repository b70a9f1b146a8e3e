//! Optional fields that change in place, and what happens when one leaves the spec.
//!
//! A field that no spec has set is left as STACKIT or others have it. One that a spec sets is
//! recorded in the resource's labels, and goes back to its default once it is removed.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{
    change::Change,
    managed::Item,
    subject::{InCloud, Subject},
};
use crate::{
    api::{Reason, Record},
    reconcile::{Blocked, Step},
};

pub(super) struct Setting {
    /// Dotted, and the same in the spec and in a PATCH.
    path: &'static str,
    /// Null if the spec leaves it out.
    wanted: Json,
    actual: Json,
    /// `None` if STACKIT chooses it, and it can only be learnt by looking.
    default: Option<Json>,
    /// The wanted list as text. STACKIT reports any order, so only a label can tell what was sent.
    order: Option<String>,
    goes_with_siblings: bool,
}

impl Setting {
    pub fn new(path: &'static str, wanted: impl Serialize, actual: impl Serialize) -> Self {
        let wanted = json!(wanted);
        let has_order = wanted.as_array().is_some_and(|list| list.len() > 1);
        Self {
            path,
            order: has_order.then(|| format!("{path}={wanted}")),
            wanted,
            actual: json!(actual),
            default: None,
            goes_with_siblings: false,
        }
    }

    /// With a default that is known, and that a resource has if it reports nothing.
    pub fn or(mut self, default: impl Serialize) -> Self {
        if self.actual.is_null() {
            self.actual = json!(default);
        }
        self.reverts_to(default)
    }

    /// With a default that is known, where reporting nothing means something else.
    pub fn reverts_to(mut self, default: impl Serialize) -> Self {
        self.default = Some(json!(default));
        self
    }

    /// For a list whose order means nothing.
    pub fn unordered(mut self) -> Self {
        self.order = None;
        self
    }

    /// For a list that is worked out from more than the spec, and whose entries have own records.
    pub fn unrecorded(self) -> Self {
        let wanted = self.wanted.clone();
        self.unordered().reverts_to(wanted)
    }

    /// It is sent again whenever another field of the same object changes.
    pub fn with_siblings(mut self) -> Self {
        self.goes_with_siblings = true;
        self
    }

    fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let is_set = !self.wanted.is_null() && self.default.as_ref() != Some(&self.wanted);
        let field = is_set.then_some(Item::Field(self.path));
        field
            .into_iter()
            .chain(self.order.as_deref().map(Item::Order))
    }

    fn is_at(&self, value: &Json) -> bool {
        match (value, &self.actual) {
            (Json::Array(a), Json::Array(b)) => {
                a.iter().all(|it| b.contains(it)) && b.iter().all(|it| a.contains(it))
            }
            (value, actual) => value == actual,
        }
    }

    /// Notes what STACKIT chose. Call it only while the resource has no value of ours on record.
    fn learn_default(&self, learnt: &mut BTreeMap<String, String>) {
        let known = learnt.get(self.path).and_then(|it| it.parse::<Json>().ok());
        let is_news = match known {
            Some(known) => self.wanted.is_null() && !self.is_at(&known),
            None => !self.is_at(&self.wanted),
        };
        if is_news && self.default.is_none() && !self.actual.is_null() {
            learnt.insert(self.path.into(), self.actual.to_string());
        }
    }

    fn put(&self, value: Json, patch: &mut Json) {
        *self
            .path
            .split('.')
            .fold(patch, |node, step| &mut node[step]) = value;
    }
}

/// What to record in the labels of a resource that has these settings.
pub(super) fn items(settings: &[Setting]) -> Vec<Item<'_>> {
    settings.iter().flat_map(Setting::items).collect()
}

/// The PATCH of the name, the labels and the settings, if any differs. `others` are recorded too.
///
/// With nothing left to patch, it stalls if a removed field has no default to go back to.
pub(super) fn update<L: InCloud>(
    subject: &Subject<L>,
    cloud: &L::Cloud,
    new_name: Option<String>,
    settings: &[Setting],
    others: &[Item],
    record: &mut Record,
) -> Step<Option<Change>> {
    let (mut patch, mut stuck) = (json!({}), None);
    let mut items = items(settings);
    items.extend(others.iter().copied());
    for setting in settings {
        let was_set = subject.is_managed(cloud, Item::Field(setting.path));
        if !was_set {
            setting.learn_default(&mut record.defaults);
        }
        let learnt = || record.defaults.get(setting.path)?.parse().ok();
        let value = match (&setting.wanted, was_set) {
            (Json::Null, false) => continue,
            (Json::Null, true) => setting.default.clone().or_else(learnt),
            (wanted, _) => Some(wanted.clone()),
        };
        let is_new = |order| was_set && !subject.is_managed(cloud, Item::Order(order));
        match value {
            Some(value)
                if setting.is_at(&value) && !setting.order.as_deref().is_some_and(is_new) => {}
            Some(value) => {
                // The record of a removed field stays until STACKIT shows the default.
                items.extend(
                    setting
                        .wanted
                        .is_null()
                        .then_some(Item::Field(setting.path)),
                );
                setting.put(value, &mut patch);
            }
            None => {
                items.push(Item::Field(setting.path));
                stuck = Some(setting);
            }
        }
    }
    for setting in settings.iter().filter(|it| it.goes_with_siblings) {
        let parent = setting.path.split_once('.').map(|(parent, _)| parent);
        if parent.is_some_and(|it| patch.get(it).is_some()) && !setting.wanted.is_null() {
            setting.put(setting.wanted.clone(), &mut patch);
        }
    }
    let labels = subject.label_patch(cloud, &items, record);
    if !labels.is_empty() {
        patch["labels"] = json!(labels);
    }
    if let Some(name) = new_name {
        patch["name"] = name.into();
    }
    match (Change::patch(cloud, &patch), stuck) {
        (None, Some(Setting { path, .. })) => Err(Blocked::stalled(
            Reason::UpdateFailed,
            format!(
                "spec.{path} was removed, but STACKIT can't be asked for its default again: set it \
                 to the value that you want"
            ),
        )),
        (change, _) => Ok(change),
    }
}
