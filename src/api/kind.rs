//! What the reconcile loop and the cloud lifecycle need to know about a kind.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use serde::{Serialize, de::DeserializeOwned};

use super::fields::Fields;
use super::schema::{Column, Node};
use super::{CommonSpec, ObjectRef, Progress, Record};

/// One of our kinds.
pub trait Kind:
    kube::Resource<DynamicType = ()> + Clone + Serialize + DeserializeOwned + Send + Sync + 'static
{
    type Status: Default + Clone + PartialEq + Serialize + Send + Sync;

    fn status(&self) -> Option<&Self::Status>;
    /// The status, made empty if there is none yet.
    fn status_mut(&mut self) -> &mut Self::Status;
    fn progress(&self) -> Option<&Progress>;
    fn progress_mut(&mut self) -> &mut Progress;
    fn paused(&self) -> bool;
    /// Every object that the spec names.
    fn references(&self) -> Vec<Reference>;
    /// The ID in a leaf's status.
    fn cloud_id(&self) -> Option<&str> {
        None
    }
}

/// A kind that stands for one cloud resource.
pub trait LeafKind: Kind {
    const INFO: &'static LeafInfo;

    fn common(&self) -> &CommonSpec;
    fn spec_json(&self) -> serde_json::Value;
    fn record(&self) -> Option<&Record>;
    fn record_mut(&mut self) -> &mut Record;
    fn set_cloud_id(&mut self, id: Option<String>);
}

/// What there is to know of a leaf kind without its type.
pub struct LeafInfo {
    pub kind: &'static str,
    /// What a refusal calls its cloud resource.
    pub noun: &'static str,
    /// The field of the status that holds the cloud ID.
    pub id_field: &'static str,
    /// Whether deleting the resource loses something that making it again can't bring back.
    pub is_precious: bool,
    /// CEL: its project and region may change although it has an ID.
    pub(super) may_move: &'static str,
    pub fields: Fields,
    pub(super) columns: &'static [Column],
    /// Adds the rules that refuse a spec which can never work.
    pub(super) rules: fn(&mut Node),
    pub(super) crd: fn() -> CustomResourceDefinition,
}

/// An object that a spec names. All but a MachineTemplate are in the spec's own namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference {
    pub kind: &'static str,
    pub name: String,
}

impl Reference {
    /// A reference for each of `refs`, which is an `Option` or a list.
    pub(super) fn each<'a>(
        kind: &'static str,
        refs: impl IntoIterator<Item = &'a ObjectRef>,
    ) -> impl Iterator<Item = Self> {
        refs.into_iter().map(move |target| Self {
            kind,
            name: target.name.clone(),
        })
    }
}

/// The items of [`Kind`] that read the same for every kind.
macro_rules! status_accessors {
    ($status:ty) => {
        type Status = $status;

        fn status(&self) -> Option<&$status> {
            self.status.as_ref()
        }
        fn status_mut(&mut self) -> &mut $status {
            self.status.get_or_insert_default()
        }
        fn progress(&self) -> Option<&$crate::api::Progress> {
            Some(&self.status.as_ref()?.progress)
        }
        fn progress_mut(&mut self) -> &mut $crate::api::Progress {
            &mut self.status_mut().progress
        }
    };
}

/// Implements [`Kind`] and [`LeafKind`] beside a constant `INFO`, given the status field
/// that holds the cloud ID and a function that lists the references other than `credentialsRef`.
macro_rules! leaf_kind {
    ($kind:ty, $status:ty, $id:ident $(, $references:path)?) => {
        impl $crate::api::Kind for $kind {
            $crate::api::kind::status_accessors!($status);

            fn paused(&self) -> bool {
                self.spec.common.paused
            }
            fn references(&self) -> Vec<$crate::api::Reference> {
                $crate::api::Reference::each("Secret", &self.spec.common.credentials_ref)
                    $(.chain($references(&self.spec)))?
                    .collect()
            }
            fn cloud_id(&self) -> Option<&str> {
                self.status.as_ref()?.$id.as_deref()
            }
        }

        impl $crate::api::LeafKind for $kind {
            const INFO: &'static $crate::api::LeafInfo = &INFO;

            fn common(&self) -> &$crate::api::CommonSpec {
                &self.spec.common
            }
            fn spec_json(&self) -> serde_json::Value {
                serde_json::json!(self.spec)
            }
            fn record(&self) -> Option<&$crate::api::Record> {
                Some(&self.status.as_ref()?.record)
            }
            fn record_mut(&mut self) -> &mut $crate::api::Record {
                &mut self.status.get_or_insert_default().record
            }
            fn set_cloud_id(&mut self, id: Option<String>) {
                self.status.get_or_insert_default().$id = id;
            }
        }
    };
}

pub(super) use {leaf_kind, status_accessors};
