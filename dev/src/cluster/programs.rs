//! The command lines of the control plane's three programs.

use std::process::Command;

use anyhow::Result;

use super::Cluster;
use crate::process::Process;
use crate::tools::{Tool, go_arch};

impl Cluster {
    pub(super) async fn etcd_command(&self) -> Result<Command> {
        let client = format!("http://{}", self.etcd_port.address());
        let peer = format!("http://{}", self.etcd_peer_port.address());
        let mut command = self.command(Tool::Etcd).await?;
        command.env("ETCD_UNSUPPORTED_ARCH", go_arch()).args([
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            "--quota-backend-bytes=4000000000",
            &format!("--listen-client-urls={client}"),
            &format!("--advertise-client-urls={client}"),
            &format!("--listen-peer-urls={peer}"),
            &format!("--initial-advertise-peer-urls={peer}"),
            &format!("--initial-cluster=default={peer}"),
        ]);
        Ok(command)
    }

    pub(super) async fn api_server_command(&self) -> Result<Command> {
        let tool = match self.options.oldest {
            true => Tool::OldestKubeApiserver,
            false => Tool::KubeApiserver,
        };
        let mut command = self.command(tool).await?;
        command.args([
            &format!("--etcd-servers=http://{}", self.etcd_port.address()),
            &format!("--secure-port={}", self.api_port.number()),
            &format!("--service-account-issuer={}", self.url()),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=.",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-key-file=signing.pem",
            "--service-account-signing-key-file=signing.pem",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
        ]);
        if self.options.audit {
            command.args([
                "--audit-policy-file=audit.yaml",
                "--audit-log-path=audit.log",
                // In megabytes: never rotate, since the log is read by offset.
                "--audit-log-maxsize=1000000",
            ]);
        }
        Ok(command)
    }

    pub(super) async fn controller_manager_command(&self) -> Result<Command> {
        let tool = match self.options.oldest {
            true => Tool::OldestKubeControllerManager,
            false => Tool::KubeControllerManager,
        };
        let mut command = self.command(tool).await?;
        command.args([
            "--kubeconfig=admin.kubeconfig",
            "--controllers=garbagecollector,namespace,clusterrole-aggregation",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=1000",
            "--kube-api-burst=2000",
        ]);
        Ok(command)
    }

    async fn command(&self, tool: Tool) -> Result<Command> {
        let mut command = Process::command(tool.path().await?);
        command.env_clear().current_dir(self.dir.path());
        Ok(command)
    }
}
