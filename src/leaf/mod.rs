//! The kinds that each stand for one cloud resource.
//!
//! All of them run one [`lifecycle`]. A kind only says how its resource is made, read and changed,
//! by implementing [`kind::Leaf`]: it observes through a [`reader`], and then plans without any
//! I/O.

mod blocked;
pub mod catalogue;
mod change;
pub mod credentials;
mod groups;
pub mod identity;
mod image;
mod key_pair;
mod kind;
mod lifecycle;
mod managed;
mod network;
mod network_interface;
mod observer;
mod owner;
mod public_ip;
mod reader;
mod retained_nics;
mod security_group;
mod server;
mod settings;
mod subject;
#[cfg(test)]
mod testing;
mod transfer;
mod volume;

use std::{marker::PhantomData, sync::Arc, time::Duration};

pub use self::{blocked::mismatch, server::take_over};
use self::{
    catalogue::{Catalogues, Claims},
    credentials::Credentials,
    identity::Cluster,
    lifecycle::Lifecycle,
    observer::Observers,
    transfer::Transfers,
};
use crate::{
    api,
    reconcile::{self, Context},
};

pub struct Settings {
    pub cluster: Cluster,
    /// How often everything is listed while nothing is in flight.
    pub drift_interval: Duration,
    /// How long a list may take to show a new resource.
    pub create_grace: Duration,
    /// Hosts that images may come from although they are private or plain http.
    pub allowed_image_hosts: Vec<String>,
}

impl Settings {
    /// The wait before trying again what will probably fail again, such as a create over quota.
    fn slow_retry(&self) -> Duration {
        let longest = Duration::from_secs(300);
        self.drift_interval.saturating_mul(4).min(longest)
    }
}

/// What the leaves of all kinds share.
struct Shared {
    settings: Settings,
    credentials: Arc<Credentials>,
    observers: Observers,
    catalogues: Catalogues,
    claims: Claims,
    transfers: Transfers,
    /// Locked during an import, so that two objects can't both take over one resource.
    importing: tokio::sync::Mutex<()>,
}

/// Reconciles every leaf kind until `context.shutdown`.
pub async fn run(context: Arc<Context>, credentials: Arc<Credentials>, settings: Settings) {
    let shared = Arc::new(Shared {
        observers: Observers::new(settings.drift_interval),
        transfers: Transfers::new(settings.allowed_image_hosts.clone()),
        catalogues: Catalogues::default(),
        claims: Claims::default(),
        importing: Default::default(),
        credentials: credentials.clone(),
        settings,
    });
    macro_rules! run_all {
        ($($kind:ident),*) => {
            tokio::join!($(run_kind::<api::$kind>(&context, &shared),)* credentials.run())
        };
    }
    api::with_leaf_kinds!(run_all);
}

async fn run_kind<L: kind::Leaf>(context: &Arc<Context>, shared: &Arc<Shared>) {
    let lifecycle = Arc::new(Lifecycle::<L>(shared.clone(), PhantomData));
    reconcile::run(context.clone(), lifecycle).await;
}
