//! The work of the replica that leads.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::info;

use super::object_metrics::ObjectCollector;
use super::server::ServerState;
use super::{Settings, cluster};
use crate::leaf::{self, credentials::Credentials, identity::Cluster};
use crate::machine;
use crate::reconcile::Context;
use crate::stackit::{self, Connector, Credential, Endpoints};
use crate::term::Term;

/// Within the 30 s that a pod gets by default.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);
const SYNC_INTERVAL: Duration = Duration::from_millis(100);

pub struct Controllers {
    settings: Settings,
    client: kube::Client,
    connector: Connector,
    server: Arc<ServerState>,
    /// The UID of `kube-system`.
    cluster_uid: String,
}

impl Controllers {
    /// Checks all that can be checked without acting. A standby runs this too, so a rolling
    /// upgrade with a mistake in it halts while the old leader still works.
    pub async fn prepare(
        settings: Settings,
        config: kube::Config,
        server: Arc<ServerState>,
        term: &Term,
    ) -> Result<Self> {
        let endpoints = Endpoints::from_env()?;
        Credential::from_env(&endpoints)?;
        let metrics = stackit::Metrics::register(&mut server.registry.write());
        let connector =
            Connector::new(endpoints, settings.cloud_qps, metrics)?.within(term.clone());

        let client = cluster::connect_within(config, term.clone())?;
        let cluster_uid = cluster::identity(&client).await?;
        cluster::require_crds(&client).await?;
        Ok(Self {
            settings,
            client,
            connector,
            server,
            cluster_uid,
        })
    }

    /// Works until `stop`, then finishes the writes that are in flight.
    pub async fn run(self, stop: &CancellationToken) -> Result<()> {
        let (namespaces, concurrency) = (self.settings.watched(), self.settings.concurrency);
        let (client, stall_after) = (self.client.clone(), self.settings.stall_after);
        let context = Context::start(client, namespaces, concurrency.get(), stall_after);
        context.metrics.register(&mut self.server.registry.write());
        if stop
            .run_until_cancelled(self.sync(&context))
            .await
            .is_none()
        {
            return Ok(());
        }
        let overdue = async {
            stop.cancelled().await;
            context.shutdown.cancel();
            sleep(DRAIN_TIMEOUT).await;
        };
        tokio::select! {
            finished = self.reconcile(&context) => finished,
            () = overdue => bail!("gave up waiting for the calls in flight"),
        }
    }

    async fn sync(&self, context: &Arc<Context>) {
        // The watches log why they fail, and go on trying.
        while context.synced().await.is_err() {
            self.server.set_ready(false);
            sleep(SYNC_INTERVAL).await;
        }
        let collector = Box::new(ObjectCollector(context.clone()));
        self.server.registry.write().register_collector(collector);
    }

    async fn reconcile(&self, context: &Arc<Context>) -> Result<()> {
        let settings = &self.settings;
        let (connector, key_namespaces) = (self.connector.clone(), settings.key_namespaces.clone());
        let credentials = Arc::new(Credentials::new(
            context.clone(),
            connector,
            key_namespaces,
        )?);
        let cluster = Cluster::new(settings.cluster_id.clone(), self.cluster_uid.clone());
        info!(cluster_id = cluster.id, "running");
        self.server.set_ready(true);

        let allowed_kinds = settings.allowed_kinds.clone();
        let machines = machine::run(context.clone(), allowed_kinds);

        let leaves = leaf::Settings {
            cluster,
            drift_interval: settings.drift_interval,
            create_grace: settings.create_grace,
            allowed_image_hosts: settings.allowed_image_hosts.clone(),
        };
        tokio::join!(leaf::run(context.clone(), credentials, leaves), machines);
        Ok(())
    }
}
