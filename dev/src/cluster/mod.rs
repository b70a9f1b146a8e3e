//! A real Kubernetes control plane on loopback: etcd, the API server and the garbage collector.

mod access;
mod audit;
mod objects;
mod port;
mod programs;
mod snapshot;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use kube::config::Kubeconfig;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::OnceCell;

use crate::process::{Process, Scratch, read_log, tail};
use crate::tools::Tool;
pub use access::OPERATOR_USER;
pub use audit::ApiRequest;
pub use objects::{API_VERSION, Cascade, Manifest, Objects};
pub use port::Port;

const START_TIMEOUT: Duration = Duration::from_secs(180);
const ETCD: &str = "etcd";
const API_SERVER: &str = "kube-apiserver";
const CONTROLLER_MANAGER: &str = "kube-controller-manager";

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Install the files of `crds/`.
    pub crds: bool,
    /// Record requests for [`Cluster::requests`].
    pub audit: bool,
    /// Run the oldest Kubernetes that the chart admits.
    pub oldest: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            crds: true,
            audit: true,
            oldest: false,
        }
    }
}

/// It holds nothing that belongs to an async runtime, so tests with a runtime each can share it.
pub struct Cluster {
    // First, so that the programs are gone before their folder and ports are.
    processes: Mutex<BTreeMap<&'static str, Process>>,
    options: Options,
    tokens: access::Tokens,
    audit: Mutex<audit::AuditLog>,
    etcd_port: Port,
    etcd_peer_port: Port,
    api_port: Port,
    dir: Scratch,
}

impl Cluster {
    /// The control plane that all tests of this process share. It ends with the process.
    pub async fn shared() -> Result<Arc<Self>> {
        static SHARED: OnceCell<Arc<Cluster>> = OnceCell::const_new();
        let start = async || Self::start(Options::default()).await.map(Arc::new);
        SHARED.get_or_try_init(start).await.cloned()
    }

    pub async fn start(options: Options) -> Result<Self> {
        let dir = Scratch::in_memory()?;
        let cluster = Self {
            processes: Mutex::default(),
            options,
            tokens: access::Tokens::generate(),
            audit: Mutex::new(audit::AuditLog::new(dir.join("audit.log"))),
            etcd_port: Port::reserve()?,
            etcd_peer_port: Port::reserve()?,
            api_port: Port::reserve()?,
            dir,
        };
        let (dir, tokens) = (&cluster.dir, &cluster.tokens);
        dir.write("tokens", tokens.file())?;
        dir.write("signing.pem", access::signing_key()?)?;
        dir.write("audit.yaml", audit::POLICY)?;
        let admin = cluster.kubeconfig_text(&tokens.admin, "default");
        dir.write("admin.kubeconfig", admin)?;

        cluster.run(ETCD, cluster.etcd_command().await?)?;
        cluster.start_api_server().await?;
        let objects = cluster.objects("default").await?;
        objects.apply(access::OPERATOR_BINDING).await?;
        if options.crds {
            cluster.install_crds(&objects).await?;
        }
        cluster.restart_controller_manager().await?;
        Ok(cluster)
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.api_port.address())
    }

    /// The administrator's kubeconfig file.
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("admin.kubeconfig")
    }

    /// A kubeconfig for any bearer token, with `namespace` as its default.
    pub fn kubeconfig_text(&self, token: &str, namespace: &str) -> String {
        let ca = self.dir.join("apiserver.crt");
        access::kubeconfig(&self.url(), &ca, token, namespace)
    }

    pub fn admin_token(&self) -> &str {
        &self.tokens.admin
    }

    /// The token of [`OPERATOR_USER`], who may do anything but is subject to flow control.
    pub fn operator_token(&self) -> &str {
        &self.tokens.operator
    }

    /// A new client for the administrator, tied to the current async runtime.
    pub async fn objects(&self, namespace: &str) -> Result<Objects> {
        let client = self.client(self.admin_token()).await?;
        Ok(Objects::new(client, namespace))
    }

    /// A new client for any bearer token, tied to the current async runtime.
    pub async fn client(&self, token: &str) -> Result<kube::Client> {
        let file = Kubeconfig::from_yaml(&self.kubeconfig_text(token, "default"))?;
        let mut config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await?;
        config.proxy_url = None;
        config.default_retry = false;
        Ok(config.try_into()?)
    }

    /// Runs kubectl as the administrator. Returns its output, or fails with its complaint.
    pub async fn kubectl(&self, args: &[&str]) -> Result<String> {
        let output = tokio::process::Command::new(Tool::Kubectl.path().await?)
            .env_clear()
            .env("KUBECONFIG", self.kubeconfig())
            .env("HOME", self.dir.path())
            .args(args)
            .kill_on_drop(true)
            .output()
            .await?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "kubectl {args:?}: {complaint}");
        Ok(String::from_utf8(output.stdout)?)
    }

    /// The requests so far that `keep` accepts. The administrator's are not recorded.
    pub fn requests(&self, keep: impl Fn(&ApiRequest) -> bool) -> Result<Vec<ApiRequest>> {
        ensure!(self.options.audit, "this cluster has no audit log");
        let mut log = self.audit.lock();
        let requests = log.requests()?.iter();
        Ok(requests.filter(|request| keep(request)).cloned().collect())
    }

    /// How many requests of each verb `user` has made.
    pub fn request_counts(&self, user: &str) -> Result<BTreeMap<String, usize>> {
        let mut counts = BTreeMap::new();
        for request in self.requests(|request| request.user == user)? {
            *counts.entry(request.verb).or_default() += 1;
        }
        Ok(counts)
    }

    /// `None` while the API server is stopped.
    pub fn api_server_pid(&self) -> Option<u32> {
        self.processes.lock().get(API_SERVER).map(Process::id)
    }

    pub fn kill_api_server(&self) {
        self.processes.lock().remove(API_SERVER);
    }

    /// Starts the API server on its old port, killing it first if it runs, and waits until it is ready.
    pub async fn start_api_server(&self) -> Result<()> {
        self.run(API_SERVER, self.api_server_command().await?)?;
        self.wait_until("the API server is ready", async || {
            let client = self.objects("default").await?.client();
            let request = axum::http::Request::get("/readyz").body(Vec::new())?;
            client.request_text(request).await?;
            Ok(())
        })
        .await
    }

    /// Call this after adding CRDs: the garbage collector looks for new kinds only every 30 s.
    pub async fn restart_controller_manager(&self) -> Result<()> {
        self.run(CONTROLLER_MANAGER, self.controller_manager_command().await?)
    }

    async fn install_crds(&self, objects: &Objects) -> Result<()> {
        let folder = crate::repository().join("crds");
        let files = std::fs::read_dir(&folder);
        for file in files.with_context(|| format!("cannot read {}", folder.display()))? {
            let path = file?.path();
            let applied = objects.apply(std::fs::read_to_string(&path)?).await;
            applied.with_context(|| format!("cannot install {}", path.display()))?;
        }
        let crds = objects.list("CustomResourceDefinition").await?;
        // Discovery is what the garbage collector reads, and it follows establishment.
        self.wait_until("the CRDs are served", async || {
            let client = objects.client();
            let served = client.list_api_group_resources(API_VERSION).await?;
            let groups = json!(client.list_api_groups_aggregated().await?).to_string();
            for crd in &crds {
                let plural = &crd["spec"]["names"]["plural"];
                let listed = served.resources.iter().any(|found| *plural == found.name);
                let aggregated = groups.contains(&plural.to_string());
                ensure!(listed && aggregated, "discovery lacks {plural}");
            }
            Ok(())
        })
        .await
    }

    fn run(&self, name: &'static str, mut command: Command) -> Result<()> {
        let mut processes = self.processes.lock();
        processes.remove(name);
        processes.insert(name, Process::spawn_logged(&mut command, &self.log(name))?);
        Ok(())
    }

    fn log(&self, name: &str) -> PathBuf {
        self.dir.join(&format!("{name}.log"))
    }

    async fn wait_until<F>(&self, goal: &str, check: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let deadline = Instant::now() + START_TIMEOUT;
        while let Err(error) = check().await {
            self.ensure_running()?;
            if Instant::now() > deadline {
                let log = tail(&read_log(&self.log(API_SERVER)), 20);
                bail!("gave up waiting until {goal}: {error:#}\n{log}");
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }

    fn ensure_running(&self) -> Result<()> {
        for (name, process) in self.processes.lock().iter_mut() {
            if let Some(status) = process.exit_status()? {
                let log = tail(&read_log(&self.log(name)), 20);
                bail!("{name} ended with {status}:\n{log}");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
