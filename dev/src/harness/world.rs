//! Setting a world up.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Output;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::monitor::Monitor;
use super::objects::must;
use super::{Launch, Operator, PATIENCE, operator_binary};
use crate::cluster::{self, Cluster, Objects};
use crate::process::Scratch;
use crate::sim::{self, Sim};

/// The operator's `--drift-interval`, unless a test sets another.
pub const DRIFT_INTERVAL: Duration = Duration::from_millis(400);
/// The operator's `--create-grace`. A test that makes lists lag must keep the lag below it.
pub const CREATE_GRACE: Duration = Duration::from_secs(3);

type Change = Box<dyn FnOnce(&mut Launch) + Send>;

/// How a world differs from the usual one.
pub struct Setup {
    private_cluster: Option<cluster::Options>,
    given_cluster: Option<Arc<Cluster>>,
    namespace: String,
    sim: sim::Options,
    program: Option<PathBuf>,
    changes: Vec<Change>,
    starts_operator: bool,
    monitored: bool,
    patience: Duration,
}

impl Setup {
    /// A control plane of its own, for a test that disturbs it or changes what all tests share.
    pub fn private_cluster(self) -> Self {
        self.cluster(cluster::Options::default())
    }

    /// A control plane of its own, with these options.
    pub fn cluster(mut self, options: cluster::Options) -> Self {
        self.private_cluster = Some(options);
        self
    }

    /// A control plane that the caller has started, with the CRDs.
    pub fn on(mut self, cluster: Arc<Cluster>) -> Self {
        self.given_cluster = Some(cluster);
        self
    }

    /// A fixed name for the namespace, which is safe only on a private cluster.
    pub fn namespace(mut self, name: &str) -> Self {
        self.namespace = name.into();
        self
    }

    pub fn sim(mut self, options: sim::Options) -> Self {
        self.sim = options;
        self
    }

    /// Another build of the operator.
    pub fn program(mut self, path: PathBuf) -> Self {
        self.program = Some(path);
        self
    }

    /// Changes the operator's flags and environment.
    pub fn launch(
        mut self,
        change: impl FnOnce(&mut Launch) -> &mut Launch + Send + 'static,
    ) -> Self {
        self.changes.push(Box::new(|launch| {
            change(launch);
        }));
        self
    }

    /// Leaves it to the test to call [`World::start_operator`].
    pub fn without_operator(mut self) -> Self {
        self.starts_operator = false;
        self
    }

    /// Watches no object, so there is no history and no check of the status rules.
    pub fn unmonitored(mut self) -> Self {
        self.monitored = false;
        self
    }

    /// How long each wait may take.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// Starts a world for a test, which must end with [`World::finish`].
    pub async fn start(self) -> World {
        let mut world = must(self.try_start().await);
        world.must_finish = true;
        world
    }

    /// Starts a world that may simply be dropped.
    pub async fn try_start(self) -> Result<World> {
        let is_this_version = self.program.is_none();
        let program = match self.program {
            Some(program) => program,
            None => operator_binary().await?,
        };
        let cluster = match (self.given_cluster, self.private_cluster) {
            (Some(cluster), _) => cluster,
            (None, Some(options)) => Arc::new(Cluster::start(options).await?),
            (None, None) => Cluster::shared().await?,
        };
        let (namespace, dir) = (self.namespace, Scratch::new()?);
        let objects = cluster.objects(&namespace).await?;
        objects.apply(super::namespace(&namespace)).await?;

        let sim = Sim::start(self.sim).await?;
        let kubeconfig = |name, token| dir.write(name, cluster.kubeconfig_text(token, &namespace));
        kubeconfig("user.kubeconfig", cluster.admin_token())?;
        let mut launch = cloud_launch(program, &sim, &dir)?;
        launch
            .env(
                "KUBECONFIG",
                kubeconfig("operator.kubeconfig", cluster.operator_token())?,
            )
            .env("RUST_LOG", "debug")
            .arg("run")
            .flag("--namespace", &namespace)
            .flag("--listen", "127.0.0.1:0")
            .flag("--drift-interval", millis(DRIFT_INTERVAL))
            .flag("--create-grace", millis(CREATE_GRACE))
            .flag("--cloud-qps", 1000);
        if is_this_version {
            // On a busy machine, the API server can fall silent for longer than the default.
            launch.flag("--leader-elect-duration", "2m");
        }
        for change in self.changes {
            change(&mut launch);
        }

        let world = World {
            operator: Arc::new(Operator::new(launch, dir.join("operator.log"), &objects)),
            replicas: Mutex::default(),
            monitor: match self.monitored {
                true => Monitor::start(&objects),
                false => Monitor::default(),
            },
            secrets: Mutex::default(),
            patience: self.patience,
            must_finish: false,
            sim,
            objects,
            namespace,
            cluster,
            dir,
        };
        if self.monitored && self.private_cluster.is_none_or(|options| options.crds) {
            let is_watching = || world.monitor.is_watching();
            world.until("all kinds are watched", is_watching).await;
        }
        if self.starts_operator {
            world.operator.start().await?;
        }
        Ok(world)
    }
}

/// A namespace, a simulated cloud and an operator between them.
pub struct World {
    // The operators come first, so that they end before what they use.
    pub operator: Arc<Operator>,
    replicas: Mutex<Vec<Arc<Operator>>>,
    pub(super) monitor: Monitor,
    pub(super) secrets: Mutex<Vec<String>>,
    pub(super) patience: Duration,
    pub(super) must_finish: bool,
    pub sim: Sim,
    /// The administrator's view of the namespace.
    pub objects: Objects,
    pub namespace: String,
    pub cluster: Arc<Cluster>,
    /// A place for the test's own files.
    pub dir: Scratch,
}

impl World {
    /// The usual world: on the shared control plane, with the operator running.
    pub async fn start() -> Self {
        Self::setup().start().await
    }

    pub fn setup() -> Setup {
        Setup {
            private_cluster: None,
            given_cluster: None,
            namespace: format!("test-{:012x}", rand::random::<u64>() >> 16),
            sim: sim::Options::default(),
            program: None,
            changes: Vec::new(),
            starts_operator: true,
            monitored: true,
            patience: PATIENCE,
        }
    }

    /// Starts the operator, killing it first if it runs.
    pub async fn start_operator(&self) {
        must(self.operator.start().await);
    }

    /// Starts a further operator like the first, but for `change`. Its log is checked too.
    pub async fn add_operator(
        &self,
        change: impl FnOnce(&mut Launch) -> &mut Launch,
    ) -> Arc<Operator> {
        let operator = {
            let mut replicas = self.replicas.lock();
            let log = self.dir.join(&format!("replica-{}.log", replicas.len()));
            let operator = Arc::new(Operator::new(self.operator.launch(), log, &self.objects));
            replicas.push(operator.clone());
            operator
        };
        operator.configure(change);
        must(operator.start().await);
        operator
    }

    pub(super) fn operators(&self) -> Vec<Arc<Operator>> {
        [vec![self.operator.clone()], self.replicas.lock().clone()].concat()
    }

    /// The administrator's kubeconfig file, with this namespace as its default.
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("user.kubeconfig")
    }

    /// `stackit-machine ARGS...` as a user runs it, in this namespace and against this cloud.
    pub fn cli_launch(&self, args: &[&str]) -> Launch {
        let mut launch = self.operator.launch();
        launch.args = args.iter().map(|&arg| arg.into()).collect();
        launch.env("KUBECONFIG", self.kubeconfig());
        launch.without("RUST_LOG");
        launch
    }

    /// Runs [`cli_launch`](Self::cli_launch) to its end.
    pub async fn cli(&self, args: &[&str]) -> Output {
        must(self.cli_launch(args).output().await)
    }
}

/// Both endpoints are always set, since each defaults to the real cloud.
fn cloud_launch(program: PathBuf, sim: &Sim, dir: &Scratch) -> Result<Launch> {
    let mut launch = Launch {
        program,
        args: Vec::new(),
        env: BTreeMap::new(),
    };
    let key = dir.write("service-account-key.json", sim.key_json())?;
    launch
        .env("HOME", dir.path())
        .env("STACKIT_IAAS_ENDPOINT", sim.url())
        .env("STACKIT_TOKEN_BASEURL", sim.token_url())
        .env("STACKIT_SERVICE_ACCOUNT_KEY_PATH", key);
    Ok(launch)
}

fn millis(duration: Duration) -> String {
    format!("{}ms", duration.as_millis())
}
