//! A simulator of STACKIT's IaaS API and token endpoint. It shares no code with the client.
//!
//! [`Sim`] is the handle that tests hold. This file starts it and reads its journal; `backstage`
//! looks into the cloud and changes it behind the client's back; `accounts` deals with logins.
//! A request passes `http` (faults), `exchange` (admission) and `routes` on its way to `cloud`.

mod accounts;
mod auth;
mod backstage;
mod cloud;
pub mod command;
mod control;
mod exchange;
mod fault;
mod http;
mod iam;
mod journal;
mod openapi;
mod options;
mod routes;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, net::Ipv4Addr, sync::Arc, time::Duration};

use anyhow::Context;
use axum::serve::ListenerExt;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::net::TcpSocket;
use tokio_util::sync::CancellationToken;

pub use self::{
    auth::{Account, Rights},
    cloud::{Collection, quota::Quota},
    fault::{Effect, Fault, Injected},
    iam::documented_operations,
    journal::{Call, Change, Event, Labels},
    options::{Options, Quirk, Timings},
    routes::operations,
};

/// The project of the examples. Any other UUID is a project too.
pub const PROJECT: &str = "5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a";
pub const REGION: &str = "eu01";

/// A running simulator on a loopback port. It stops when dropped.
pub struct Sim {
    url: String,
    account: Account,
    shared: Arc<Shared>,
}

struct Shared {
    world: Mutex<World>,
    validator: Option<openapi::Validator>,
    stopped: CancellationToken,
}

struct World {
    cloud: cloud::Cloud,
    auth: auth::Auth,
    faults: fault::Faults,
    calls: Vec<Call>,
    latency: Duration,
}

impl Sim {
    pub async fn start(options: Options) -> anyhow::Result<Self> {
        let validator = options.openapi.as_deref().map(openapi::Validator::start);
        let validator = validator.transpose()?;
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(options.port != 0)?;
        let bound = socket.bind((Ipv4Addr::LOCALHOST, options.port).into());
        bound.with_context(|| format!("cannot listen on port {}", options.port))?;
        // A fleet connects all at once, and a full backlog would cost it whole seconds.
        let listener = socket.listen(4096)?;
        let url = format!("http://{}", listener.local_addr()?);

        let mut auth = auth::Auth::new(auth::RsaPair::shared().await?, format!("{url}/token"));
        let account = auth.new_account();
        let world = World {
            cloud: cloud::Cloud::new(url.clone(), options.timings),
            auth,
            faults: fault::Faults::default(),
            calls: Vec::new(),
            latency: options.latency,
        };
        let shared = Arc::new(Shared {
            world: Mutex::new(world),
            validator,
            stopped: CancellationToken::new(),
        });
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let server = axum::serve(listener, http::router(shared.clone()));
        let server = server.with_graceful_shutdown(shared.stopped.clone().cancelled_owned());
        tokio::spawn(server.into_future());
        Ok(Self {
            url,
            account,
            shared,
        })
    }

    /// The value for `STACKIT_IAAS_ENDPOINT`.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// The value for `STACKIT_TOKEN_BASEURL` and `STACKIT_IDP_TOKEN_ENDPOINT`.
    pub fn token_url(&self) -> String {
        format!("{}/token", self.url)
    }

    /// Every call so far, in the order of arrival.
    pub fn requests(&self) -> Vec<Call> {
        self.requests_since(0)
    }

    pub fn request_count(&self) -> usize {
        self.world().calls.len()
    }

    /// The calls that arrived after [`request_count`](Self::request_count) gave `count`.
    pub fn requests_since(&self, count: usize) -> Vec<Call> {
        self.world().calls.get(count..).unwrap_or_default().to_vec()
    }

    /// The calls that asked for a change, whether or not they got it.
    pub fn writes(&self) -> Vec<Call> {
        let world = self.world();
        world
            .calls
            .iter()
            .filter(|call| call.is_write())
            .cloned()
            .collect()
    }

    /// The calls of one operation. Panics if there is no such operation.
    pub fn calls(&self, operation: &str) -> Vec<Call> {
        assert!(
            operations().any(|it| it == operation),
            "no operation {operation:?}"
        );
        let world = self.world();
        let calls = world
            .calls
            .iter()
            .filter(|call| call.operation == operation);
        calls.cloned().collect()
    }

    /// The number of calls, by operation.
    pub fn counts(&self) -> BTreeMap<&'static str, usize> {
        self.world().counts()
    }

    /// Every creation, change of labels and deletion so far, in order.
    pub fn history(&self) -> Vec<Event> {
        self.world().cloud.store.history.clone()
    }

    /// Where traffic so far broke the OpenAPI file. Empty if none was given.
    pub fn violations(&self) -> Vec<String> {
        self.shared.violations()
    }

    /// Puts a fault in force. Panics if it names no operation.
    pub fn inject(&self, fault: Fault) -> Injected {
        let added = self.world().faults.add(fault);
        added.unwrap_or_else(|message| panic!("{message}"))
    }

    /// Lets `choose` pick each call's fault, in place of any earlier one. It runs under the
    /// simulator's lock, so it must not call the simulator.
    pub fn intercept(
        &self,
        choose: impl FnMut(&Call) -> Option<Effect> + Send + 'static,
    ) -> Injected {
        self.world().faults.intercept(Box::new(choose))
    }

    /// Ends every fault. Calls that are parked or hanging lose their connection.
    pub fn clear_faults(&self) {
        self.world().faults.clear();
    }

    /// Keeps what a call creates out of lists for this long. A read by ID finds it at once.
    pub fn set_list_lag(&self, lag: Duration) {
        self.world().cloud.list_lag = lag;
    }

    /// Applies to transitions that begin from now on.
    pub fn set_timings(&self, timings: Timings) {
        self.world().cloud.timings = timings;
    }

    /// Takes transitions and list lag off the wall clock: from now on, each call lasts `tick`.
    pub fn tick_with_calls(&self, tick: Duration) {
        self.world().cloud.tick_with_calls(tick);
    }

    pub fn set_latency(&self, latency: Duration) {
        self.world().latency = latency;
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.shared.world()
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        self.shared.stopped.cancel();
    }
}

impl Shared {
    /// The world as it is now, with every transition that is due.
    fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock();
        world.cloud.catch_up();
        world
    }

    fn violations(&self) -> Vec<String> {
        let validator = self.validator.as_ref();
        validator
            .map(openapi::Validator::violations)
            .unwrap_or_default()
    }
}

impl World {
    fn amend(&mut self, index: usize, amend: impl FnOnce(&mut Call)) {
        if let Some(call) = self.calls.get_mut(index) {
            amend(call);
        }
    }

    fn counts(&self) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        for call in &self.calls {
            *counts.entry(call.operation).or_default() += 1;
        }
        counts
    }

    fn list(&self, collection: Collection) -> Vec<Value> {
        let all = self.cloud.store.all();
        let mut own: Vec<_> = all
            .filter(|it| it.collection == collection && !it.builtin)
            .collect();
        own.sort_by_key(|entry| entry.order);
        own.into_iter()
            .map(|entry| self.cloud.show(entry))
            .collect()
    }
}
