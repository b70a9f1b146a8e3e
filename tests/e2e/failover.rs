//! Two replicas and one Lease.

use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use stackit_machine::api::keys::CREATE_ATTEMPT;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::process::Signal;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::process::{metric, until_probe_is};

const LEASE: &str = "stackit-machine";
const DURATION: Duration = Duration::from_secs(9);

/// The world's operator leads, with the Network `first` Ready.
struct Pair {
    world: World,
    standby: Arc<Operator>,
    /// The standby has an account of its own, so the cloud can tell who called.
    standby_account: String,
    /// Makes everything between the leader and the API server vanish without a trace.
    cut_off: CancellationToken,
}

impl Pair {
    async fn start(duration: Duration) -> Self {
        let world = World::setup().without_operator().start().await;
        let seconds = format!("{}s", duration.as_secs());
        let direct = world.operator.launch().env["KUBECONFIG"].clone();
        let (relay, cut_off) = relay(world.cluster.url().replace("https://", "")).await;
        world.operator.configure(|it| {
            // So slow that creates queue up.
            it.flag("--cloud-qps", 4)
                .arg("--leader-elect")
                .flag("--leader-elect-duration", seconds);
            it.env("KUBECONFIG", world.kubeconfig_via(&relay))
        });
        world.start_operator().await;
        world.apply(object("Network", "first", json!({}))).await;
        world.ready("Network", "first").await;

        let account = world.sim.new_account();
        let key = world.dir.write("standby.json", &account.key_json).unwrap();
        let standby = world.add_operator(|it| {
            it.env("KUBECONFIG", direct)
                .flag("--cloud-qps", 1000)
                .env("STACKIT_SERVICE_ACCOUNT_KEY_PATH", key)
        });
        let standby = standby.await;
        until_probe_is(&world, &standby, "/readyz", 200).await;
        Self {
            world,
            standby,
            standby_account: account.email,
            cut_off,
        }
    }

    async fn holder(&self) -> Value {
        self.world.get("Lease", LEASE).await["spec"]["holderIdentity"].take()
    }

    /// Shows that the standby does the work now, and that the two never called the cloud in turns.
    async fn finish_with_the_standby_leading(self) {
        let world = self.world;
        world.apply(object("Network", "last", json!({}))).await;
        world.ready("Network", "last").await;
        assert_eq!(metric(&self.standby, "leader").await, Some(1.0));

        let mut callers: Vec<_> = world
            .sim
            .requests()
            .into_iter()
            .map(|c| c.account)
            .collect();
        callers.retain(|account| !account.is_empty());
        callers.dedup();
        assert_eq!(callers, [world.sim.account().email, self.standby_account]);
        let networks = world.list("Network").await.len();
        assert_eq!(world.sim.list(Collection::Network).len(), networks);
        world.finish().await;
    }
}

/// Passes connections on to `target`. Once cancelled, it keeps them open and passes nothing.
async fn relay(target: String) -> (String, CancellationToken) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let cut_off = CancellationToken::new();
    let cut = cut_off.clone();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (cut, mut far) = (cut.clone(), TcpStream::connect(&target).await.unwrap());
            tokio::spawn(async move {
                let copy = tokio::io::copy_bidirectional(&mut near, &mut far);
                if cut.run_until_cancelled(copy).await.is_none() {
                    std::future::pending::<()>().await;
                }
            });
        }
    });
    (address, cut_off)
}

#[tokio::test]
async fn a_standby_waits_out_a_killed_leader_and_finds_what_it_was_creating() {
    let pair = Pair::start(DURATION).await;
    let world = &pair.world;
    assert_eq!(metric(&world.operator, "leader").await, Some(1.0));
    assert_eq!(metric(&pair.standby, "leader").await, Some(0.0));
    let create = world
        .sim
        .inject(Fault::on("create_network", Effect::ParkAfter));
    world.apply(object("Network", "second", json!({}))).await;
    create.reached().await;

    world.operator.kill();
    let renewed = time(&world.get("Lease", LEASE).await, "renewTime");
    world.ready("Network", "second").await;
    let acquired = time(&world.get("Lease", LEASE).await, "acquireTime");
    assert!(acquired >= renewed + DURATION);
    pair.finish_with_the_standby_leading().await;
}

#[tokio::test]
async fn a_leader_that_is_cut_off_from_the_api_server_exits_before_its_lease_ends() {
    let pair = Pair::start(DURATION).await;
    let world = &pair.world;
    let (leader, cut_at) = (pair.holder().await, Instant::now());
    pair.cut_off.cancel();

    assert!(!world.operator.exit().await.unwrap().success());
    assert!(cut_at.elapsed() < DURATION);
    assert_eq!(pair.holder().await, leader);
    assert!(
        world
            .operator
            .log()
            .contains("could not be renewed in time")
    );
    pair.finish_with_the_standby_leading().await;
}

#[tokio::test]
async fn a_leader_that_wakes_after_the_take_over_sends_none_of_the_creates_that_it_had_queued() {
    let pair = Pair::start(DURATION).await;
    let world = &pair.world;
    let names = Vec::from_iter((0..16).map(|index| format!("queued-{index}")));
    for name in &names {
        world.apply(object("Network", name, json!({}))).await;
    }
    let are_queued = || {
        let live = world.live().into_iter();
        let attempts = live.filter(|it| it["metadata"]["annotations"][CREATE_ATTEMPT].is_string());
        attempts.count() >= 8
    };
    world.until("creates are queued", are_queued).await;
    world.operator.signal(Signal::STOP).unwrap();
    for name in &names {
        world.ready("Network", name).await;
    }

    let writes = world.cloud_writes();
    world.operator.signal(Signal::CONT).unwrap();
    assert!(!world.operator.exit().await.unwrap().success());
    assert_eq!(world.cloud_writes(), writes);
    pair.finish_with_the_standby_leading().await;
}

#[tokio::test]
async fn sigterm_finishes_the_create_in_flight_and_hands_over_within_two_seconds() {
    // So long that only a release can explain a hand-over.
    let pair = Pair::start(10 * PATIENCE).await;
    let world = &pair.world;
    let leader = pair.holder().await;
    let create = world
        .sim
        .inject(Fault::on("create_network", Effect::ParkBefore));
    world.apply(object("Network", "second", json!({}))).await;
    create.reached().await;

    world.operator.signal(Signal::TERM).unwrap();
    let is_stopping = || world.operator.log().contains("stopping");
    world.until("it is stopping", is_stopping).await;
    assert_eq!(pair.holder().await, leader);
    let answered = Timestamp::now();
    create.release();

    assert!(world.operator.exit().await.unwrap().success());
    world.ready("Network", "second").await;
    let mut versions = world.history().into_iter().map(|seen| seen.object);
    let recorded = versions.find(|it| it.name() == "second" && !it.cloud_id().is_empty());
    let account = &recorded.unwrap()["status"]["account"];
    assert_eq!(
        *account,
        world.sim.account().email,
        "the old leader recorded it"
    );
    let lease = world.get("Lease", LEASE).await;
    assert_ne!(lease["spec"]["holderIdentity"], leader);
    let took = time(&lease, "acquireTime").duration_since(answered);
    assert!(took < SignedDuration::from_secs(2), "it took {took:#}");
    pair.finish_with_the_standby_leading().await;
}

#[tokio::test]
async fn a_standby_that_stops_leaves_the_lease_alone_and_a_replaced_leader_exits() {
    let pair = Pair::start(DURATION).await;
    let leader = pair.holder().await;
    assert!(pair.standby.terminate().await.unwrap().success());
    assert_eq!(pair.holder().await, leader);

    let world = pair.world;
    let taken = json!({"holderIdentity": "another"});
    world.edit("Lease", LEASE, taken).await;
    assert!(!world.operator.exit().await.unwrap().success());
    assert!(world.operator.log().contains("now belongs to another"));
    world.finish().await;
}

fn time(lease: &Value, field: &str) -> Timestamp {
    lease["spec"][field].as_str().unwrap().parse().unwrap()
}
