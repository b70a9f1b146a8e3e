//! What is kept for each Secret that an object names.

use std::collections::HashSet;

use k8s_openapi::api::core::v1::Secret;
use tokio::sync::Mutex;

use super::{Account, secret};
use crate::api::Reason;
use crate::reconcile::{Blocked, ObjectKey, Step, Waker};
use crate::stackit::Connector;

pub(super) struct Tenant {
    /// Locked while the Secret is read, so that all its users share one read.
    pub login: Mutex<Login>,
    /// The UIDs of objects that hold the Secret and are about to get their own finalizer. Locked
    /// while the Secret's finalizer is added or removed, so that neither acts on a stale count.
    pub claimants: Mutex<HashSet<String>>,
    /// Asks for a review of whether the Secret is still needed.
    pub review: Waker,
}

#[derive(Default)]
pub(super) struct Login {
    /// The resource version of the Secret that the rest stems from.
    pub version: Option<String>,
    /// It outlasts a broken edit, so that the client survives until the mended one.
    account: Option<Account>,
    problem: Option<String>,
}

impl Login {
    pub fn take(
        &mut self,
        version: String,
        key: &ObjectKey,
        secret: &Secret,
        connector: &Connector,
    ) {
        self.version = Some(version);
        self.problem = None;
        match secret::credential(secret, connector.endpoints()) {
            Ok(credential) => {
                let (previous, source) = (self.account.as_ref(), key.to_string());
                self.account = Some(Account::succeeding(
                    previous, &source, credential, connector,
                ));
            }
            Err(problem) => self.problem = Some(format!("Secret {}: {problem}", key.name)),
        }
    }

    pub fn account(&self) -> Step<Account> {
        match (&self.account, &self.problem) {
            (Some(account), None) => Ok(account.clone()),
            (_, problem) => Err(Blocked::stalled(
                Reason::InvalidCredentials,
                problem.clone().unwrap_or_default(),
            )),
        }
    }
}
