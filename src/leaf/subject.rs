//! Names, labels and checks that follow from an object and its resource alone, without any I/O.

use kube::ResourceExt;

use super::{
    change::{add_sorted, additions, map_patch},
    identity::{self, ALIAS, BUILD, Cluster, IMPORTED, Identity, NAMESPACE, PROJECT},
    managed::{self, Item},
};
use crate::{
    api::{self, Built, CreateAttempt, LeafKind, Reason, Record, fields, keys},
    reconcile::{Blocked, Step},
    stackit::{LabelPatch, Labels, Resource, Scope, wire},
};

/// The key in `status.built` of the build labels that the recorded server has had.
pub const BUILD_KEY: &str = "build";

/// Pairs a kind with the wire type of the same name.
pub trait InCloud: LeafKind {
    type Cloud: Resource + Default;
}

macro_rules! in_cloud {
    ($($kind:ident),*) => { $(impl InCloud for api::$kind { type Cloud = wire::$kind; })* };
}
api::with_leaf_kinds!(in_cloud);

/// The object being reconciled, with its cluster, project and region.
pub struct Subject<'a, L> {
    pub object: &'a L,
    pub cluster: &'a Cluster,
    pub scope: &'a Scope,
    pub identity: &'a Identity,
}

impl<'a, L: InCloud> Subject<'a, L> {
    pub fn attempt(&self) -> Option<CreateAttempt> {
        CreateAttempt::of(self.object.meta())
    }

    /// Whether the resource, or the one that it replaced, was made elsewhere.
    pub fn is_import(&self) -> bool {
        self.attempt().is_some_and(|it| it.imported.is_some())
    }

    /// The name in STACKIT: the one in the spec, or the object's, cut to what STACKIT allows.
    pub fn cloud_name(&self, chosen: &Option<String>, longest: usize) -> String {
        let default = || identity::shorten(&self.object.name_any(), longest);
        chosen.clone().unwrap_or_else(default)
    }

    /// The name to change to, if any. An imported resource keeps its own unless the spec sets one.
    pub fn new_name(&self, chosen: &Option<String>, longest: usize, now: &str) -> Option<String> {
        let keeps = chosen.is_none() && self.is_import();
        Some(self.cloud_name(chosen, longest)).filter(|name| name != now && !keeps)
    }

    pub fn built(&self) -> Option<&'a Built> {
        self.object.record()?.built.as_ref()
    }

    /// The `status.built` of a resource that matches the current spec.
    pub fn built_from_spec(&self) -> Built {
        let fields = [L::INFO.fields.create_only, fields::PLACE].concat();
        Built::from_spec(&fields, &self.object.spec_json())
    }

    /// The digest of what a server was made from. Most of that can't be read back.
    pub fn build_label<'c>(&self, cloud: &'c L::Cloud) -> Option<&'c String> {
        let label = cloud.labels().get(BUILD);
        label.filter(|_| self.is_labelled(cloud))
    }

    /// Whether `status.built` describes this resource. While a server is being replaced, it still
    /// describes the old one.
    pub fn is_recorded(&self, cloud: &L::Cloud) -> bool {
        let label = self.build_label(cloud);
        let describes = |built: &Built| label.is_none_or(|label| built.has(BUILD_KEY, label));
        self.built().is_some_and(describes)
    }

    pub fn is_from_this_cluster(&self, cloud: &impl Resource) -> bool {
        self.cluster.recognises(cloud.labels())
    }

    /// Namespaces may share an account, and must not reach each other's resources through it.
    pub fn check_namespace<R: Resource>(&self, cloud: &R) -> Step {
        match cloud.labels().get(NAMESPACE) {
            Some(other) if *other != self.identity.namespace => Err(Blocked::conflict(format!(
                "{} {} belongs to namespace {other}: use one of this namespace's, or hand it \
                     over by removing its {NAMESPACE} label in STACKIT",
                R::NOUN,
                cloud.id(),
            ))),
            _ => Ok(()),
        }
    }

    pub fn not_found(&self, field: &str, id: &str) -> Blocked {
        let (noun, Scope { project, region }) = (L::Cloud::NOUN, &self.scope);
        let message = format!(
            "spec.{field}: there is no {noun} {id} in project {project}, region {region}; \
             check all three"
        );
        Blocked::stalled(Reason::NotFound, message)
    }

    /// The labels for a new resource. `items` are what the spec puts on it beside labels.
    pub fn new_labels(&self, items: &[Item]) -> Labels {
        let mut labels = self.object.common().labels.clone();
        labels.extend(self.own_labels(items));
        labels
    }

    /// The patch that brings a resource's labels up to date. Other people's are left alone.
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
        let project = (!L::Cloud::REGIONAL).then(|| self.scope.project.clone());
        let alias = self.object.annotations().get(keys::ALIAS);
        let alias = alias.map(|alias| identity::label_value(alias));
        let imported = self.attempt().and_then(|it| it.imported);
        for (key, value) in [(PROJECT, project), (ALIAS, alias), (IMPORTED, imported)] {
            labels.extend(value.map(|value| (key.into(), value)));
        }
        let keys = self.object.common().labels.keys();
        let set = keys.map(|key| Item::Label(key));
        labels.extend(managed::labels(set.chain(items.iter().copied())));
        labels
    }
}
