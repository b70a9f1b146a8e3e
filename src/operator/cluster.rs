//! Reaching the cluster, and checking that it has our CRDs.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::Request;
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::client::{Body, ClientBuilder};
use kube::{Api, Client, Config, ResourceExt};
use tower::filter::FilterLayer;
use tower::timeout::TimeoutLayer;

use crate::api;
use crate::term::{Lapsed, Term};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Until a reply begins. A watch's reply begins at once.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// For a body that stops halfway. It must outlast a quiet watch, which runs for 290 s.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(310);

/// A client that gives up on a silent server, and leaves retrying to its caller.
///
/// kube's own retries go on for minutes, unseen, and would send a write long after the decision.
pub fn connect(config: Config) -> kube::Result<Client> {
    build(config, || Ok(()))
}

/// The same, but it sends a write only during `term`.
pub(super) fn connect_within(config: Config, term: Term) -> kube::Result<Client> {
    build(config, move || term.check())
}

fn build(
    mut config: Config,
    may_write: impl Fn() -> Result<(), Lapsed> + Clone + Send + 'static,
) -> kube::Result<Client> {
    let check = move |request: Request<Body>| match request.method().is_safe() {
        true => Ok(request),
        false => may_write().map(|()| request),
    };
    config.default_retry = false;
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    config.read_timeout = Some(SILENCE_TIMEOUT);
    config.reset_reader_on_write = true;
    let builder = ClientBuilder::try_from(config)?;
    Ok(builder
        .with_layer(&TimeoutLayer::new(REPLY_TIMEOUT))
        .with_layer(&FilterLayer::new(check))
        .build())
}

/// The UID of `kube-system`, which no two clusters share, not even one restored from the other.
pub async fn identity(client: &Client) -> Result<String> {
    let namespaces = Api::<Namespace>::all(client.clone());
    let namespace = namespaces.get_metadata("kube-system").await;
    let uid = namespace.map_err(plain).map(|namespace| namespace.uid());
    uid.context("cannot read the namespace kube-system")?
        .context("the namespace kube-system has no UID")
}

pub(super) async fn require_crds(client: &Client) -> Result<()> {
    let installed = Api::<CustomResourceDefinition>::all(client.clone());
    let names: Vec<_> = api::crds().iter().map(ResourceExt::name_any).collect();
    let found = try_join_all(names.iter().map(|name| installed.get_metadata_opt(name))).await;
    let found = found.map_err(plain).context("cannot read the CRDs")?;
    let missing = names.iter().zip(found).filter(|(_, crd)| crd.is_none());
    let missing: Vec<_> = missing.map(|(name, _)| name.as_str()).collect();
    ensure!(
        missing.is_empty(),
        "the cluster lacks the CRDs {}; install the chart, or run \
         `stackit-machine crds | kubectl apply --server-side -f -`",
        missing.join(", ")
    );
    Ok(())
}

/// kube prints an API error three times over, once as a Rust struct.
pub(super) fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow::Error::msg(status.message),
        other => other.into(),
    }
}
