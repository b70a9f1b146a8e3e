//! The layout of a credentials Secret, and the calls to Kubernetes that concern one.

use k8s_openapi::api::core::v1::Secret;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::api::keys::{CREDENTIALS_FINALIZER, FIELD_MANAGER};
use crate::reconcile::{Cache, Context, ObjectKey, Stored};
use crate::stackit::{Credential, Endpoints};

const KEY: &str = "serviceaccount.json";
const KEY_ALIAS: &str = "service-account-key.json";
const PRIVATE_KEY: &str = "private-key.pem";

pub(super) fn credential(secret: &Secret, endpoints: &Endpoints) -> Result<Credential, String> {
    let entry = |name| Some(secret.data.as_ref()?.get(name)?.0.as_slice());
    let key = entry(KEY).or_else(|| entry(KEY_ALIAS));
    let key = key.ok_or_else(|| {
        format!("it has no entry {KEY} or {KEY_ALIAS}; put the service account key there")
    })?;
    Credential::from_tenant_key(key, entry(PRIVATE_KEY), endpoints)
        .map_err(|error| error.to_string())
}

pub(super) async fn read(context: &Context, key: &ObjectKey) -> kube::Result<Option<Secret>> {
    let secrets = api(context, key);
    context.read_whole(secrets.get_opt(&key.name)).await
}

pub(super) fn is_protected(secret: &Stored) -> bool {
    let mut finalizers = secret.finalizers().iter();
    finalizers.any(|name| name == CREDENTIALS_FINALIZER)
}

/// Adds or removes our finalizer. The write fails unless `secret` is the latest version.
pub(super) async fn set_protected(
    context: &Context,
    secrets: &Cache,
    secret: &Stored,
    protected: bool,
) -> kube::Result<()> {
    let mut finalizers = secret.finalizers().to_vec();
    finalizers.retain(|name| name != CREDENTIALS_FINALIZER);
    finalizers.extend(protected.then(|| CREDENTIALS_FINALIZER.into()));
    let patch = Patch::Merge(json!({"metadata": {
        "resourceVersion": secret.metadata.resource_version,
        "finalizers": finalizers,
    }}));
    let params = PatchParams {
        field_manager: Some(FIELD_MANAGER.into()),
        ..PatchParams::default()
    };
    let key = secret.key();
    let patched = api(context, &key).patch(&key.name, &params, &patch).await?;
    let without_data = DynamicObject {
        types: None,
        metadata: patched.metadata,
        data: json!({}),
    };
    secrets.written(without_data.into());
    Ok(())
}

fn api(context: &Context, key: &ObjectKey) -> Api<Secret> {
    Api::namespaced(context.client.clone(), &key.namespace)
}
