//! Taking the control plane back in time.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Cluster, ETCD};
use crate::process::{Process, Signal};

impl Cluster {
    /// Copies etcd's files, for [`Cluster::restore`].
    pub async fn snapshot(&self) -> Result<()> {
        self.signal_etcd(Signal::STOP)?;
        let copied = copy(&self.dir.join("etcd"), &self.dir.join("snapshot")).await;
        self.signal_etcd(Signal::CONT)?;
        copied
    }

    /// Stops the control plane, and starts it from the snapshot. Resource versions go back too.
    pub async fn restore(&self) -> Result<()> {
        self.processes.lock().clear();
        std::fs::remove_dir_all(self.dir.join("etcd"))?;
        std::fs::rename(self.dir.join("snapshot"), self.dir.join("etcd"))?;
        self.run(ETCD, self.etcd_command().await?)?;
        self.start_api_server().await?;
        self.restart_controller_manager().await
    }

    fn signal_etcd(&self, signal: Signal) -> Result<()> {
        let mut processes = self.processes.lock();
        let etcd = processes.get_mut(ETCD).context("etcd isn't running")?;
        etcd.signal(signal)
    }
}

async fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut cp = Process::spawn(Process::command("cp").arg("-a").args([from, to]))?;
    ensure!(cp.wait().await?.success(), "cannot copy {}", from.display());
    Ok(())
}
