//! The operator, as a process of its own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::PathBuf;
use std::process::{ExitStatus, Output};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::Value;

use super::PATIENCE;
use super::host::Host;
use crate::bench::usage::Usage;
use crate::cluster::Objects;
use crate::process::{Process, Scratch, Signal, read_log, tail};

/// How the operator is started. It inherits no environment, so it can't find a real account.
#[derive(Clone, Debug)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, OsString>,
}

impl Launch {
    /// Sets a flag such as `--namespace`, in place of any earlier value.
    pub fn flag(&mut self, flag: &str, value: impl std::fmt::Display) -> &mut Self {
        self.without(flag).arg(format!("{flag}={value}"))
    }

    pub fn arg(&mut self, arg: impl Into<String>) -> &mut Self {
        self.args.push(arg.into());
        self
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Removes a flag or a variable.
    pub fn without(&mut self, name: &str) -> &mut Self {
        self.args.retain(|arg| arg.split('=').next() != Some(name));
        self.env.remove(name);
        self
    }

    /// Removes the settings that make tests quick and verbose.
    pub fn with_defaults(&mut self) -> &mut Self {
        self.without("--drift-interval").without("--create-grace");
        self.without("--leader-elect-duration");
        self.without("--cloud-qps").without("RUST_LOG")
    }

    /// A command for [`Process::spawn`].
    pub fn command(&self) -> std::process::Command {
        let mut command = Process::command(&self.program);
        command.args(&self.args).env_clear().envs(&self.env);
        command
    }

    /// Runs it to its end.
    pub async fn output(&self) -> Result<Output> {
        let scratch = Scratch::new()?;
        let (stdout, stderr) = (scratch.join("stdout"), scratch.join("stderr"));
        let mut command = self.command();
        command
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?);
        let mut process = Process::spawn(&mut command)?;
        let status = tokio::time::timeout(PATIENCE, process.wait()).await;
        Ok(Output {
            status: status.with_context(|| format!("{:?} doesn't end", self.args))??,
            stdout: std::fs::read(stdout)?,
            stderr: std::fs::read(stderr)?,
        })
    }
}

/// One operator, through all its restarts.
pub struct Operator {
    launch: Mutex<Launch>,
    running: Mutex<Option<Running>>,
    log: PathBuf,
    host: Host,
}

struct Running {
    process: Process,
    /// Where this run begins in the log.
    log_offset: usize,
}

impl Operator {
    pub(super) fn new(launch: Launch, log: PathBuf, objects: &Objects) -> Self {
        Self {
            launch: Mutex::new(launch),
            running: Mutex::default(),
            log,
            host: Host::new(objects),
        }
    }

    /// Changes how it is started from now on.
    pub fn configure(&self, change: impl FnOnce(&mut Launch) -> &mut Launch) {
        change(&mut self.launch.lock());
    }

    pub fn launch(&self) -> Launch {
        self.launch.lock().clone()
    }

    /// Starts it, killing it first if it runs, and waits until it listens.
    pub async fn start(&self) -> Result<()> {
        self.kill();
        let log_offset = self.log().len();
        self.host.free_dead_claims().await?;
        let mut command = self.launch().command();
        command.env("HOSTNAME", self.host.name());
        let process = Process::spawn_logged(&mut command, &self.log)?;
        *self.running.lock() = Some(Running {
            process,
            log_offset,
        });
        let deadline = Instant::now() + PATIENCE;
        while self.address().is_none() {
            self.ensure_alive()?;
            ensure!(Instant::now() < deadline, "the operator doesn't listen");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// SIGKILL.
    pub fn kill(&self) {
        *self.running.lock() = None;
    }

    /// Sends SIGTERM, and waits for the end.
    pub async fn terminate(&self) -> Result<ExitStatus> {
        self.signal(Signal::TERM)?;
        self.exit().await
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        let mut running = self.running.lock();
        let running = running.as_mut().context("the operator isn't running")?;
        running.process.signal(signal)
    }

    /// Waits for an end that is expected. Any other end fails the test.
    pub async fn exit(&self) -> Result<ExitStatus> {
        let running = self.running.lock().take();
        let mut running = running.context("the operator isn't running")?;
        let exit = tokio::time::timeout(PATIENCE, running.process.wait()).await;
        exit.context("the operator doesn't end")?
    }

    pub fn pid(&self) -> Option<u32> {
        Some(self.running.lock().as_ref()?.process.id())
    }

    /// Has the kernel refuse this run more private memory than that, which aborts it. Unlike a
    /// cgroup this takes no privilege, but it counts what is mapped and never touched, too.
    pub fn cap_memory(&self, mebibytes: u64) -> Result<()> {
        let pid = self
            .pid()
            .and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
        let pid = pid.context("the operator isn't running")?;
        let (current, maximum) = (Some(mebibytes << 20), Some(mebibytes << 20));
        prlimit(Some(pid), Resource::Data, Rlimit { current, maximum })?;
        Ok(())
    }

    /// The most that this run ever had resident.
    pub fn peak_mebibytes(&self) -> Result<f64> {
        Ok(Usage::of(self.pid())?.peak_mebibytes)
    }

    /// Everything that it has logged, in all runs.
    pub fn log(&self) -> String {
        read_log(&self.log)
    }

    /// Where this run serves its probes and metrics.
    pub fn address(&self) -> Option<String> {
        let offset = self.running.lock().as_ref()?.log_offset;
        let log = self.log();
        let line = log
            .get(offset..)?
            .lines()
            .find(|line| line.contains("listening"))?;
        let (_, rest) = line.split_once("127.0.0.1:")?;
        let port = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(format!("127.0.0.1:{port}"))
    }

    /// The status and body of a path such as `/metrics`.
    pub async fn get(&self, path: &str) -> Result<(u16, String)> {
        let address = self.address().context("the operator isn't listening")?;
        // Reading the system's certificates would cost more than the request.
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        let client = client.build()?;
        let request = client.get(format!("http://{address}{path}"));
        let response = request.timeout(PATIENCE).send().await?;
        Ok((response.status().as_u16(), response.text().await?))
    }

    /// Fails if it has ended by itself.
    pub fn ensure_alive(&self) -> Result<()> {
        let mut running = self.running.lock();
        let status = running.as_mut().map(|run| run.process.exit_status());
        match status.transpose()?.flatten() {
            None => Ok(()),
            Some(status) => {
                anyhow::bail!(
                    "the operator ended with {status}:\n{}",
                    tail(&self.log(), 10)
                )
            }
        }
    }
}

/// The operator's binary: the one that Cargo built for this test, or else a debug build.
pub async fn operator_binary() -> Result<PathBuf> {
    static BUILT: tokio::sync::OnceCell<PathBuf> = tokio::sync::OnceCell::const_new();
    match std::env::var_os("CARGO_BIN_EXE_stackit-machine") {
        Some(path) => Ok(path.into()),
        None => BUILT
            .get_or_try_init(|| build("stackit-machine", "dev"))
            .await
            .cloned(),
    }
}

/// Builds one of the workspace's binaries with a Cargo profile, and returns its path.
pub async fn build(binary: &str, profile: &str) -> Result<PathBuf> {
    let cargo = std::env::var_os("CARGO").context("run this through cargo")?;
    let scratch = Scratch::new()?;
    let messages = scratch.join("messages.json");
    let mut command = Process::command(cargo);
    command
        .current_dir(crate::repository())
        .args(["build", "--bin", binary, "--profile", profile])
        .arg("--message-format=json-render-diagnostics")
        .stdout(File::create(&messages)?);
    // Cargo set these for us. Build scripts watch them, and would run again on every switch.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    let status = Process::spawn(&mut command)?.wait().await?;
    ensure!(status.success(), "{binary} doesn't build");
    let executable = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    let path = read_log(&messages).lines().find_map(executable);
    path.context("cargo named no executable")
}
