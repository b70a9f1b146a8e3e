//! User data, read afresh for each new server and kept nowhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::{
    NamespaceResourceScope,
    api::core::v1::{ConfigMap, Secret},
};
use kube::{Api, Resource, api::ApiResource};
use serde::de::DeserializeOwned;

use crate::{
    api::{KeyRef, Server, limits::MAX_USER_DATA_BYTES},
    leaf::reader::Reader,
    reconcile::{Blocked, Selection, Step, Topic},
};

/// In base64, as STACKIT takes it.
pub(super) async fn encoded(reader: &Reader<'_, Server>) -> Step<Option<String>> {
    let spec = &reader.object.spec;
    let from = spec.user_data_from.as_ref();
    let bytes = if let Some(key) = from.and_then(|from| from.secret_key_ref.as_ref()) {
        let value = |secret: Secret| Some(secret.data?.remove(&key.key)?.0);
        read(reader, key, value).await?
    } else if let Some(key) = from.and_then(|from| from.config_map_key_ref.as_ref()) {
        read(reader, key, |map: ConfigMap| {
            let text = map.data.and_then(|mut data| data.remove(&key.key));
            let binary = || Some(map.binary_data?.remove(&key.key)?.0);
            text.map(String::into_bytes).or_else(binary)
        })
        .await?
    } else {
        spec.user_data.as_deref().unwrap_or_default().into()
    };

    if bytes.len() > MAX_USER_DATA_BYTES {
        let message = format!(
            "the user data has {} bytes, and the limit is {MAX_USER_DATA_BYTES}: gzip it, or have \
             it fetch the rest",
            bytes.len()
        );
        return Err(Blocked::invalid_reference(message));
    }
    Ok((!bytes.is_empty()).then(|| BASE64_STANDARD.encode(bytes)))
}

async fn read<K>(
    reader: &Reader<'_, Server>,
    key: &KeyRef,
    value: impl FnOnce(K) -> Option<Vec<u8>>,
) -> Step<Vec<u8>>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    K: Clone + DeserializeOwned + std::fmt::Debug,
{
    let (pass, resource) = (&reader.pass, ApiResource::erase::<K>(&()));
    let context = &pass.context;
    let metadata = context.cache_of(&resource, Selection::Metadata).await?;
    metadata.subscribe(Topic::Named(pass.neighbour(&key.name)), &pass.waker);

    let api = Api::<K>::namespaced(context.client.clone(), pass.namespace());
    let object = context.read_whole(api.get_opt(&key.name)).await?;
    object.and_then(value).ok_or_else(|| {
        let (kind, KeyRef { name, key }) = (&resource.kind, key);
        let message = format!("spec.userDataFrom: waiting for key {key} in {kind} {name}; create it, or correct the name");
        Blocked::waiting_for_reference(message).doubtful()
    })
}
