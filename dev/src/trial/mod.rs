//! What the sweep and chaos share: a world under watch, and the checks that must always hold.
//!
//! A [`Trial`] is a [`World`] whose operator reaches the API server through a [`Proxy`]. Users act
//! through it, so that its `model` knows what they asked for. The `invariants` are judged from that
//! model and the simulator's journal, never from what the operator says about itself.

mod estate;
mod invariants;
mod ledger;
mod model;
mod proxy;
mod readiness;
mod requests;
mod sightings;
mod stage;
mod surroundings;
mod timeline;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use self::estate::{Estate, NAME_LABEL, Resource};
pub use self::invariants::{Invariant, Violation};
use self::ledger::Ledger;
pub use self::model::{NO_SUCH_TYPE, Revision, entry_of, imported_server, named_group};
pub use self::proxy::{ApiWrite, Fate, Proxy, Upset};
pub use self::sightings::IMAGES;
pub use self::stage::{Options, Stage, TEMPLATE};
pub use self::surroundings::{
    LAN, LAN_ID, SHARED_GROUP, SHARED_GROUP_ID, STRANGERS_PREFIX, in_lan,
};
use crate::harness::{Json, World};

/// Longer than a restart takes, so that a lookup alone can't prevent a duplicate.
const LIST_LAG: Duration = Duration::from_secs(1);
const FOR_GOOD: Duration = Duration::from_secs(86_400);
const POLL: Duration = Duration::from_millis(500);

const CLUSTER_ID: &str = "trial";
/// A Secret in every trial's namespace, for `credentialsRef`.
pub const CREDENTIALS: &str = "stackit";

pub struct Trial {
    pub world: Arc<World>,
    pub proxy: Proxy,
    ledger: Arc<Mutex<Ledger>>,
    patience: Duration,
}

impl Trial {
    pub async fn start(stage: &Stage) -> Result<Self> {
        let setup = World::setup().on(stage.cluster.clone());
        let setup = setup
            .program(stage.program.clone())
            .patience(stage.patience);
        let world = Arc::new(setup.without_operator().try_start().await?);
        let lag = if stage.blind { FOR_GOOD } else { LIST_LAG };
        world.sim.set_list_lag(lag);
        surroundings::plant(&world.sim);
        let key = json!({"serviceaccount.json": world.sim.key_json()});
        let secret = json!({"apiVersion": "v1", "kind": "Secret",
            "metadata": {"name": CREDENTIALS}, "stringData": key});
        world.objects.apply(secret).await?;

        let (cluster, ledger) = (&stage.cluster, Arc::new(Mutex::new(Ledger::new())));
        let upstream = cluster.client(cluster.operator_token()).await?;
        let witness = readiness::witness(world.clone(), ledger.clone());
        let proxy = Proxy::start(upstream, witness).await?;
        let direct = cluster.kubeconfig_text(cluster.operator_token(), &world.namespace);
        let proxied = direct.replace(&cluster.url(), &proxy.url);
        let kubeconfig = world.dir.write("proxied.kubeconfig", proxied)?;
        world.operator.configure(|launch| {
            launch
                .env("KUBECONFIG", kubeconfig)
                .flag("--cluster-id", CLUSTER_ID)
                .flag("--drift-interval", "1s")
                .flag("--create-grace", "1500ms")
                .flag("--allow-image-host", stage.image_host)
        });
        world.operator.start().await?;
        Ok(Self {
            world,
            proxy,
            ledger,
            patience: stage.patience,
        })
    }

    /// Adds a line to the timeline.
    pub fn note(&self, text: impl Into<String>) {
        self.ledger.lock().notes.push((Instant::now(), text.into()));
    }

    /// Records a violation, and lets the trial go on to find others.
    pub fn report(&self, violation: Violation) {
        self.ledger.lock().violations.push(violation);
    }

    /// Says that a machine's resources are changed behind the operator's back, which a status
    /// can't know at once.
    pub fn expect_tampering(&self, machine: &str) {
        self.ledger.lock().tampered.insert(machine.into());
    }

    /// Whether the operator deleted a machine's connection Secret while one of its disks remained.
    pub fn has_dropped_secret(&self, machine: &str) -> bool {
        self.ledger.lock().secret_dropped.contains(machine)
    }

    /// Whether a security group of this name exists, or a machine's latest spec asks for it.
    pub fn wants_group(&self, name: &str) -> bool {
        name == SHARED_GROUP || self.ledger.lock().model.wants_group(name)
    }

    /// The objects of ours in the namespace, as last seen.
    pub fn objects(&self) -> Vec<Arc<Value>> {
        let mut objects = self.world.live();
        objects.retain(|object| object.kind() != "MachineTemplate");
        objects
    }

    pub async fn restart_operator(&self) -> Result<()> {
        self.note("the operator is killed");
        self.world.operator.start().await?;
        self.ledger.lock().restarts.push(Instant::now());
        Ok(())
    }

    /// Waits until the operator has filled its caches. Before that, it may end on any fault.
    pub async fn until_operator_is_ready(&self) -> Result<()> {
        self.wait(async || match self.world.operator.get("/readyz").await? {
            (200, _) => Ok(Vec::new()),
            (_, why) => Ok(vec![format!("the operator isn't ready: {why}")]),
        })
        .await
    }

    /// Waits until `look` finds nothing amiss. Any violation ends the wait.
    pub async fn settle(&self, mut look: impl AsyncFnMut() -> Result<Vec<String>>) -> Result<()> {
        self.wait(async || {
            self.check()?;
            look().await
        })
        .await
    }

    /// Like `settle`, but violations are left for the end, so that one doesn't hide another.
    pub async fn wait(&self, mut look: impl AsyncFnMut() -> Result<Vec<String>>) -> Result<()> {
        let deadline = Instant::now() + self.patience;
        loop {
            self.world.operator.ensure_alive()?;
            let amiss = look().await?;
            if amiss.is_empty() {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(Invariant::Convergence.broken(amiss.join("\n  ")).into());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// What is not as the machines that exist ask, and what is left of those that don't.
    pub fn discrepancies(&self, machines: &[Value]) -> Vec<String> {
        invariants::discrepancies(&self.world, &mut self.ledger.lock(), machines)
    }

    /// The last checks, which take too long to run all the time.
    pub async fn conclude(&self) -> Result<()> {
        self.keep_generated_secret().await?;
        invariants::check_at_the_end(&self.world).await?;
        self.check()
    }

    /// Runs a part of the trial. A failure, be it a panic of the harness, gets the timeline.
    pub async fn attempt<T>(&self, part: impl Future<Output = Result<T>>) -> Result<T, Failure> {
        let outcome = AssertUnwindSafe(part).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("the harness panicked; see above")));
        outcome.map_err(|error| {
            let timeline = timeline::of(&self.world, &self.ledger.lock());
            let first = error.downcast_ref::<Violation>().map(|it| it.invariant);
            let mut others = invariants::check(&self.world, &mut self.ledger.lock());
            others.retain(|other| Some(other.invariant) != first);
            let others: String = others.iter().map(|it| format!("and {it}\n")).collect();
            let story = format!("{others}---- timeline\n{timeline}{}", self.world.report());
            Failure { error, story }
        })
    }

    fn check(&self) -> Result<()> {
        let violations = invariants::check(&self.world, &mut self.ledger.lock());
        let first = violations.into_iter().next();
        first.map_or(Ok(()), |violation| Err(violation.into()))
    }

    /// Tells the harness of the generated passwords, before a deletion takes them away.
    async fn keep_generated_secret(&self) -> Result<()> {
        for secret in self.world.objects.list("Secret").await? {
            if let Some(password) = secret["data"]["password"].as_str() {
                self.world.keep_secret(decoded(password));
            }
        }
        Ok(())
    }
}

impl Drop for Trial {
    /// The proxy holds the world for as long as the operator holds a connection.
    fn drop(&mut self) {
        self.world.operator.kill();
    }
}

/// A trial that went wrong.
#[derive(Debug)]
pub struct Failure {
    pub error: anyhow::Error,
    /// Any further violations, the timeline, and how things stood at the end.
    pub story: String,
}

impl Failure {
    pub fn invariant(&self) -> Option<Invariant> {
        Some(self.error.downcast_ref::<Violation>()?.invariant)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let story = String::new();
        Self { error, story }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#}\n{}", self.error, self.story)
    }
}

/// The text in a Secret's value or a server's user data.
pub fn decoded(base64: &str) -> String {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(base64).unwrap_or_default()).into_owned()
}
