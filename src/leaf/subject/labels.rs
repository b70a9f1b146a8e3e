//! The labels that a resource should have: the spec's, and our records.

use kube::ResourceExt;

use super::{InCloud, Subject};
use crate::{
    api::{Record, keys},
    leaf::{
        change::{add_sorted, additions, map_patch},
        identity::{self, ALIAS, IMPORTED, Identity, PROJECT},
        managed::{self, Item},
    },
    stackit::{LabelPatch, Labels, Resource},
};

impl<L: InCloud> Subject<'_, L> {
    /// For a new resource, of which `items` are made from the spec.
    pub fn new_labels(&self, items: &[Item]) -> Labels {
        let mut labels = self.object.common().labels.clone();
        labels.extend(self.own_labels(items));
        labels
    }

    /// What makes an existing resource's labels right. Other people's are left alone.
    pub fn label_patch(&self, cloud: &L::Cloud, items: &[Item], record: &mut Record) -> LabelPatch {
        let actual = cloud.labels();
        self.recall_labels(cloud, record);
        let wanted = &self.object.common().labels;
        let mut patch = map_patch(wanted, actual, &mut record.managed_labels);

        let own = self.own_labels(items);
        let may_go = |key: &&String| {
            key.starts_with(managed::PREFIX) || [ALIAS, IMPORTED].contains(&key.as_str())
        };
        let outdated = actual.keys().filter(may_go);
        let outdated = outdated.filter(|key| !own.contains_key(*key));
        patch.extend(outdated.map(|key| (key.clone(), None)));
        patch.extend(additions(&own, actual));
        patch
    }

    /// Adds to the status the labels that the resource itself says we set.
    pub fn recall_labels(&self, cloud: &L::Cloud, record: &mut Record) {
        let keys = cloud.labels().keys();
        let ours = keys.filter(|key| self.is_managed(cloud, Item::Label(key)));
        add_sorted(&mut record.managed_labels, ours);
    }

    /// Whether the resource records that we put the item there, for an object of this name.
    pub fn is_managed(&self, cloud: &L::Cloud, item: Item) -> bool {
        item.is_in(cloud.labels()) && self.is_labelled(cloud)
    }

    /// Whether the resource bears this object's name, as opposed to none or a former owner's.
    pub fn is_labelled(&self, cloud: &L::Cloud) -> bool {
        Identity::all_of(cloud.labels()).any(|identity| identity == *self.identity)
    }

    fn own_labels(&self, items: &[Item]) -> Labels {
        let mut labels = self.identity.labels(L::INFO.kind, self.cluster);
        let alias = self.object.annotations().get(keys::ALIAS);
        let optional = [
            (
                PROJECT,
                (!L::Cloud::REGIONAL).then(|| self.scope.project.clone()),
            ),
            (ALIAS, alias.map(|alias| identity::label_value(alias))),
            (IMPORTED, self.attempt().and_then(|it| it.imported)),
        ];
        labels.extend(
            optional
                .into_iter()
                .filter_map(|(key, value)| Some((key.into(), value?))),
        );
        let keys = self.object.common().labels.keys();
        let set = keys.map(|key| Item::Label(key));
        labels.extend(managed::labels(set.chain(items.iter().copied())));
        labels
    }
}
