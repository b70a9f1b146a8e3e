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
    /// The UIDs of objects that need the Secret and are about to get their own finalizer. Locked
    /// while the Secret's finalizer is added or removed, so that neither acts on a stale set.
    pub new_users: Mutex<HashSet<String>>,
    /// Queues a check of whether the Secret is still needed.
    pub requeue: Waker,
}

#[derive(Default)]
pub(super) struct Login {
    /// The Secret's resource version when it was last read.
    pub version: Option<String>,
    /// Kept while the Secret is invalid, so that the client is reused once it is fixed.
    account: Option<Account>,
    problem: Option<String>,
}

impl Login {
    pub fn load(&mut self, version: &str, key: &ObjectKey, secret: &Secret, connector: &Connector) {
        self.version = Some(version.into());
        self.problem = None;
        match secret::credential(secret, connector.endpoints()) {
            Ok(credential) => {
                let (previous, source) = (self.account.as_ref(), key.to_string());
                self.account = Some(Account::renewed(previous, &source, credential, connector));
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
