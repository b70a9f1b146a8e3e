//! Many machines under one operator, and what they cost.

use std::collections::{BTreeMap, HashSet};
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};

use super::figure::{Figure, Unit};
use super::usage::Usage;
use crate::cluster::{ApiRequest, OPERATOR_USER};
use crate::harness::{Json, MACHINE, Setup, World, machine};
use crate::sim::Call;

const APPLIES_AT_ONCE: usize = 32;
/// So long without a write, and the operator has finished reporting.
const SILENCE: Duration = Duration::from_secs(3);

pub struct Fleet {
    pub world: World,
}

/// What some piece of work took.
pub struct Cost {
    pub machines: usize,
    pub time: Duration,
    /// Since the operator started.
    pub peak_mebibytes: f64,
    pub cpu_seconds: f64,
    pub api_server_cpu_seconds: f64,
    pub requests: Vec<ApiRequest>,
    pub calls: Vec<Call>,
}

impl Fleet {
    /// The control plane is its own, so that its CPU time is all for this fleet. The harness
    /// watches none of the children, since serving that watch would count too.
    pub async fn start(setup: Setup) -> Result<Self> {
        let setup = setup.private_cluster().unmonitored();
        let setup = setup.launch(|launch| launch.without("--namespace"));
        let world = super::start(setup).await?;
        Ok(Self { world })
    }

    pub async fn apply(&self, manifests: &[Value]) -> Result<()> {
        let applies = manifests.iter().map(|one| self.world.objects.apply(one));
        let applied = stream::iter(applies).buffer_unordered(APPLIES_AT_ONCE);
        applied.try_for_each(async |_| Ok(())).await
    }

    /// Applies all machines at once, and waits until they are Ready.
    pub async fn create(&self, machines: &[Value]) -> Result<Cost> {
        let ready = self.until(machines.len(), Value::is_ready);
        let work = async { tokio::try_join!(self.apply(machines), ready).map(drop) };
        self.measure(machines.len(), work).await
    }

    /// The time ends with `work`. The rest goes on until the operator has fallen silent.
    pub async fn measure(
        &self,
        machines: usize,
        work: impl Future<Output = Result<()>>,
    ) -> Result<Cost> {
        let world = &self.world;
        let operator = || Usage::of(world.operator.pid());
        let api_server = || Usage::of(world.cluster.api_server_pid());
        let (requests, calls) = (self.requests()?.len(), world.sim.request_count());
        let (ours, theirs, began) = (operator()?, api_server()?, Instant::now());
        work.await?;
        let time = began.elapsed();
        self.silence().await?;
        let cost = Cost {
            machines,
            time,
            peak_mebibytes: operator()?.peak_mebibytes,
            cpu_seconds: operator()?.cpu_seconds - ours.cpu_seconds,
            api_server_cpu_seconds: api_server()?.cpu_seconds - theirs.cpu_seconds,
            requests: self.requests()?.split_off(requests),
            calls: world.sim.requests_since(calls),
        };
        eprintln!("{}", cost.breakdown());
        Ok(cost)
    }

    /// Waits until `is_so` holds for `count` machines.
    pub async fn until(&self, count: usize, is_so: impl Fn(&Value) -> bool) -> Result<()> {
        let watch = async {
            let changes = watcher(self.world.objects.api(MACHINE), Default::default());
            let mut changes = pin!(changes.default_backoff().applied_objects());
            let mut done = HashSet::new();
            while done.len() < count {
                // After an error, the watcher starts again.
                if let Ok(machine) = changes.next().await.context("the watch has ended")? {
                    let machine = json!(machine);
                    match is_so(&machine) {
                        true => done.insert(machine.name().to_owned()),
                        false => done.remove(machine.name()),
                    };
                }
            }
            Ok(())
        };
        tokio::select! {
            result = watch => result,
            () = self.world.until("the fleet is done", || false) => Ok(()),
        }
    }

    async fn silence(&self) -> Result<()> {
        let mut before = None;
        let mut is_silent = || {
            let now = Some(self.world.kubernetes_writes().len());
            std::mem::replace(&mut before, now) == now
        };
        let wait = async {
            while !is_silent() {
                tokio::time::sleep(SILENCE).await;
            }
        };
        let silent = tokio::time::timeout(100 * SILENCE, wait).await;
        silent.context("the operator never stops writing")
    }

    fn requests(&self) -> Result<Vec<ApiRequest>> {
        let cluster = &self.world.cluster;
        // The Lease is renewed by the clock, whatever the fleet does.
        cluster.requests(|request| request.user == OPERATOR_USER && request.resource != "leases")
    }
}

impl Cost {
    pub fn per_machine(&self, total: f64) -> f64 {
        total / self.machines as f64
    }

    pub fn writes(&self) -> usize {
        self.requests.iter().filter(|it| it.is_write()).count()
    }

    pub fn peak_memory(&self, work: &str) -> Figure {
        let work = format!("{work}: peak memory");
        Figure::new(work, self.peak_mebibytes, Unit::Mebibytes)
    }

    pub fn writes_per_machine(&self, work: &str) -> Figure {
        let work = format!("{work}: Kubernetes writes per machine, with events");
        Figure::new(work, self.per_machine(self.writes() as f64), Unit::Count)
    }

    pub fn calls_per_machine(&self, work: &str) -> Figure {
        let work = format!("{work}: cloud calls per machine");
        Figure::new(work, self.per_machine(self.calls.len() as f64), Unit::Count)
    }

    /// Where the requests went, for whoever wants fewer.
    fn breakdown(&self) -> String {
        let requests = self.requests.iter().map(|it| {
            let resource = format!("{}/{}", it.resource, it.subresource);
            format!("{} {} {}", it.verb, resource.trim_end_matches('/'), it.code)
        });
        let calls = self.calls.iter().map(|call| call.operation.to_owned());
        let mut counts = BTreeMap::<_, usize>::new();
        for request in requests.chain(calls) {
            *counts.entry(request).or_default() += 1;
        }
        let (ours, theirs) = (self.cpu_seconds, self.api_server_cpu_seconds);
        format!("  CPU {ours:.2} s, the API server's {theirs:.2} s, requests {counts:?}")
    }
}

/// `count` machines, each with the spec that `spec` gives for its number.
pub fn manifests(count: usize, spec: impl Fn(usize) -> Value) -> Vec<Value> {
    let one = |number| machine(&format!("machine-{number}"), spec(number));
    (0..count).map(one).collect()
}

pub fn minimal(count: usize) -> Vec<Value> {
    manifests(count, |_| json!({}))
}

/// Raises the rate limit so far that the API server sets the pace.
pub fn unthrottled(setup: Setup) -> Setup {
    setup.launch(|launch| launch.flag("--cloud-qps", 200))
}

/// When the next call of an operation arrives, counting from now. Ends once it is answered.
pub fn next_call(
    world: &World,
    operation: &str,
    id: Option<&str>,
) -> impl Future<Output = Instant> {
    let (before, mut arrival) = (world.sim.request_count(), Instant::now());
    let is_it = move |call: &Call| {
        let about = id.is_none() || call.id.as_deref() == id;
        call.operation == operation && about && call.status.is_some()
    };
    async move {
        let has_come = || {
            let call = world.sim.requests_since(before).into_iter().find(is_it);
            call.inspect(|call| arrival = call.at).is_some()
        };
        world.until(operation, has_come).await;
        arrival
    }
}
