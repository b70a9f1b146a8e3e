//! The process: check the surroundings, wait for the Lease, run the controllers, stop cleanly.

pub mod cluster;
mod controllers;
mod election;
mod logging;
mod object_metrics;
mod server;
mod settings;

use anyhow::{Context, Result};
use prometheus_client::metrics::{gauge::Gauge, info::Info};
use prometheus_client::registry::Registry;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::info;

use controllers::Controllers;
use election::Elector;
pub use logging::{LogFormat, start_logging};
pub use settings::{Settings, cluster_id, dns_label};

use crate::term::Term;

/// Runs the operator until SIGTERM or SIGINT.
///
/// After an error, passes may still be running, so the process must end at once.
pub async fn run(settings: Settings) -> Result<()> {
    let stop = stop_on_signal()?;
    let version = env!("CARGO_PKG_VERSION");
    info!(version, "starting");

    let mut registry = Registry::with_prefix("stackit_machine");
    let leader = Gauge::<i64>::default();
    registry.register("build", "The version", Info::new([("version", version)]));
    registry.register("leader", "Whether this replica acts", leader.clone());
    let server = server::start(settings.listen, registry).await?;

    let config = kube::Config::infer().await;
    let config = config.context("no cluster to serve; set KUBECONFIG, or run in a pod")?;
    let (election, term) = (settings.election(), Term::default());
    let prepared = Controllers::prepare(settings, config.clone(), server.clone(), &term);
    let Some(controllers) = stop.run_until_cancelled(prepared).await.transpose()? else {
        return Ok(());
    };
    let lead = async {
        leader.set(1);
        controllers.run(&stop).await
    };

    // With connections of its own, a renewal never queues behind a pass.
    let elector = Elector::new(cluster::connect(config)?, election, term);
    let elected = elector.acquire(|| server.set_ready(true));
    if stop.run_until_cancelled(elected).await.is_some() {
        tokio::select! {
            biased;
            lost = elector.hold() => return Err(lost.into()),
            finished = lead => finished?,
        }
    }
    elector.release().await;
    Ok(())
}

fn stop_on_signal() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            info!("stopping");
            stop.cancel();
        });
    }
    Ok(stop)
}
