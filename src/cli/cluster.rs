//! The cluster, as the person at the keyboard reaches it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use kube::api::{ApiResource, GroupVersionKind, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};

use crate::compose::Live;
use crate::reconcile::Stored;
use crate::{api::keys, operator};

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Access {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, then the pod's account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

pub struct Cluster {
    pub client: Client,
    url: String,
}

impl Access {
    pub async fn connect(self) -> Result<Cluster> {
        let config = self.config().await.map_err(|error| {
            // kube repeats each cause in the message of the error around it.
            anyhow!("no cluster to talk to; check KUBECONFIG, --kubeconfig and --context: {error}")
        })?;
        Ok(Cluster {
            url: config.cluster_url.to_string(),
            client: operator::cluster::connect(config).context("cannot set up the connection")?,
        })
    }

    async fn config(self) -> Result<Config> {
        let kubeconfig = match (self.kubeconfig, &self.context) {
            (None, None) => return Ok(Config::infer().await?),
            (None, Some(_)) => Kubeconfig::read()?,
            (Some(path), _) => Kubeconfig::read_from(path)?,
        };
        let options = KubeConfigOptions {
            context: self.context,
            ..Default::default()
        };
        Ok(Config::from_custom_kubeconfig(kubeconfig, &options).await?)
    }
}

impl Cluster {
    /// Without a namespace, it spans them all.
    pub fn api(&self, resource: &ApiResource, namespace: Option<&str>) -> Api<Stored> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    pub async fn get(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Live>> {
        let found = self.api(resource, namespace).get_opt(name).await;
        let found = found.map_err(|error| self.explain(error))?;
        Ok(found.map(|stored| Live::new(stored.into())))
    }

    /// Takes one request, however many objects there are.
    pub async fn list(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        params: &ListParams,
    ) -> Result<Vec<Live>> {
        let list = self.api(resource, namespace).list(params).await;
        let items = list.map_err(|error| self.explain(error))?.into_iter();
        Ok(items.map(|stored| Live::new(stored.into())).collect())
    }

    pub fn explain(&self, error: kube::Error) -> anyhow::Error {
        let url = &self.url;
        match error {
            // A missing object or namespace is named in the details. A missing kind is not.
            kube::Error::Api(status)
                if status.code == 404 && status.details.iter().all(|it| it.name.is_empty()) =>
            {
                anyhow!(
                    "the cluster at {url} lacks the CRDs of {}; install the chart, or check --context",
                    keys::GROUP
                )
            }
            kube::Error::Api(status) if status.code == 401 => {
                anyhow!(
                    "the cluster at {url} refuses your credentials; log in again, or check --context"
                )
            }
            kube::Error::Api(status) => anyhow!(status.message),
            other => {
                let error = anyhow::Error::from(other);
                anyhow!("cannot reach the cluster at {url}: {}", error.root_cause())
            }
        }
    }
}

/// The place of one of our own kinds in the API.
pub fn own_resource(kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(keys::GROUP, keys::VERSION, kind))
}
