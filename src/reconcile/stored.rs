//! An object of any kind, as the caches hold it.

use std::{borrow::Cow, collections::BTreeMap, fmt, sync::Arc};

use kube::{
    Resource,
    api::{ApiResource, DynamicObject, ObjectMeta},
    core::DynamicResourceScope,
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, value::MapDeserializer},
};
use serde_json::{Value, value::RawValue};

use crate::api::{Progress, Size};

/// A copy of the whole manifest, which for a Secret includes its content.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The most that is decoded whole. Kubernetes stores objects whose tree would take 200 MiB.
const MAX_NODES: usize = 100_000;

/// Names an object within its kind. The namespace is empty for a cluster-scoped one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl ObjectKey {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn of(metadata: &ObjectMeta) -> Self {
        Self::new(
            metadata.namespace.as_deref().unwrap_or_default(),
            metadata.name.as_deref().unwrap_or_default(),
        )
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.namespace {
            "" => f.write_str(&self.name),
            namespace => write!(f, "{namespace}/{}", self.name),
        }
    }
}

/// Metadata, and the rest as JSON text.
///
/// Text takes a fraction of the memory of a tree, and each reader decodes the type that it needs,
/// so a malformed object fails only its own readers.
#[derive(Clone, Deserialize)]
#[serde(try_from = "RawFields")]
pub struct Stored {
    pub metadata: ObjectMeta,
    body: Box<str>,
    size: Size,
}

type RawFields = BTreeMap<String, Box<RawValue>>;

impl Stored {
    fn new(mut metadata: ObjectMeta, body: &str) -> Self {
        metadata.managed_fields = None;
        if let Some(annotations) = &mut metadata.annotations {
            annotations.remove(LAST_APPLIED);
        }
        metadata.annotations.take_if(|all| all.is_empty());
        Self {
            metadata,
            body: body.into(),
            size: Size::of_text(body),
        }
    }

    /// That of the fields beside `metadata`.
    pub fn size(&self) -> Size {
        self.size
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::of(&self.metadata)
    }

    /// The whole object as `K`, which may be [`DynamicObject`].
    pub fn decode<K: Resource + DeserializeOwned>(&self) -> serde_json::Result<K> {
        let nodes = self.size.nodes;
        if nodes > MAX_NODES {
            return Err(serde::de::Error::custom(format!(
                "a long list or mapping brings it to {nodes} nodes, and the limit is {MAX_NODES}"
            )));
        }
        let mut object: K = self.decode_body()?;
        object.meta_mut().clone_from(&self.metadata);
        Ok(object)
    }

    /// Any view of the fields beside `metadata`, however large the rest is.
    pub fn decode_body<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.body)
    }

    /// The conditions and observed generation, whatever the rest looks like.
    pub fn progress(&self) -> Progress {
        #[derive(Deserialize)]
        struct View {
            status: Progress,
        }
        self.decode_body::<View>()
            .map(|view| view.status)
            .unwrap_or_default()
    }

    /// The UID of the controlling owner.
    pub fn controller_uid(&self) -> Option<&str> {
        let mut owners = self.metadata.owner_references.iter().flatten();
        let controller = owners.find(|owner| owner.controller == Some(true))?;
        Some(&controller.uid)
    }

    /// Resource versions of one kind are integers that only grow.
    pub(super) fn version(&self) -> u128 {
        let version = self.metadata.resource_version.as_deref();
        version.and_then(|v| v.parse().ok()).unwrap_or_default()
    }
}

/// Builds no tree of the body or of `managedFields`. Users can nest either deeper than a parser
/// goes, and one such object would fail the whole list.
impl TryFrom<RawFields> for Stored {
    type Error = serde_json::Error;

    fn try_from(mut fields: RawFields) -> serde_json::Result<Self> {
        let metadata = fields.insert("metadata".into(), RawValue::from_string("{}".into())?);
        let metadata = metadata.as_deref().map_or("{}", RawValue::get);
        let mut metadata: BTreeMap<&str, &RawValue> = serde_json::from_str(metadata)?;
        metadata.remove("managedFields");
        let metadata = ObjectMeta::deserialize(MapDeserializer::new(metadata.into_iter()))?;
        Ok(Self::new(metadata, &serde_json::to_string(&fields)?))
    }
}

impl From<DynamicObject> for Stored {
    fn from(object: DynamicObject) -> Self {
        let DynamicObject {
            metadata,
            mut data,
            types,
        } = object;
        if let Some(fields) = data.as_object_mut() {
            fields.insert("metadata".into(), Value::Object(Default::default()));
            if let Some(types) = types {
                fields.insert("apiVersion".into(), types.api_version.into());
                fields.insert("kind".into(), types.kind.into());
            }
        }
        Self::new(metadata, &data.to_string())
    }
}

/// The body may hold user data or a Secret's content.
impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stored({})", self.key())
    }
}

impl Resource for Stored {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
