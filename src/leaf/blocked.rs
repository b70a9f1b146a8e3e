//! The ways in which any leaf can be blocked. Each pairs a reason with what is awaited.

use std::time::Duration;

use super::subject::InCloud;
use crate::{
    api::{Difference, Reason, keys},
    reconcile::{Awaited, Blocked, Step},
    stackit::{self, ErrorKind, Resource},
};

impl Blocked {
    pub(super) fn creating(message: impl Into<String>) -> Self {
        Self::waiting(Reason::Creating, message).awaiting(Awaited::Creation)
    }

    pub(super) fn transitioning(message: impl Into<String>) -> Self {
        Self::waiting(Reason::Transitioning, message).awaiting(Awaited::Transition)
    }

    pub(super) fn deleting(message: impl Into<String>) -> Self {
        Self::waiting(Reason::Deleting, message).awaiting(Awaited::Deletion)
    }

    pub(super) fn in_use(message: impl Into<String>) -> Self {
        Self::waiting(Reason::InUse, message).awaiting(Awaited::Release)
    }

    pub(super) fn waiting_for_reference(message: impl Into<String>) -> Self {
        Self::waiting(Reason::WaitingForReference, message).awaiting(Awaited::Dependency)
    }

    pub(super) fn invalid_reference(message: impl Into<String>) -> Self {
        Self::stalled(Reason::InvalidReference, message).awaiting(Awaited::Dependency)
    }

    pub(super) fn conflict(message: impl Into<String>) -> Self {
        Self::stalled(Reason::Conflict, message)
    }

    pub(super) fn with_remedy(mut self, remedy: &str) -> Self {
        self.message = format!("{}; {remedy}", self.message);
        self
    }

    pub(super) fn left_for_repair(self, id: &str) -> Self {
        self.with_remedy(&format!("repair or delete {id} in STACKIT"))
    }
}

/// Such as `server is ACTIVE`.
pub(super) fn describe<R: Resource>(cloud: &R) -> String {
    format!("{} is {}", R::NOUN, cloud.state().unwrap_or("available"))
}

/// For a state that will pass by itself. Unknown states count as such.
pub(super) fn in_transition<R: Resource>(cloud: &R) -> Blocked {
    match cloud.state() {
        Some("CREATING" | "DOWNLOADING") => Blocked::creating(describe(cloud)),
        _ => Blocked::transitioning(describe(cloud)),
    }
}

/// For a state that only a person can get the resource out of.
pub(super) fn in_error<R: Resource>(cloud: &R) -> Blocked {
    Blocked::stalled(Reason::Error, describe(cloud)).left_for_repair(cloud.id())
}

/// What a person does to give up on the resource of this ID.
pub(super) fn how_to_give_up<L: InCloud>(id: &str) -> String {
    format!("annotate the {} with {}={id}", L::kind(&()), keys::GIVE_UP)
}

/// Stalls if the resource of this ID has any differences from the spec.
pub(super) fn check_no_differences<R: Resource>(id: &str, differences: &[Difference]) -> Step {
    match differences {
        [] => Ok(()),
        _ => Err(differs(R::NOUN, id, differences)),
    }
}

pub fn mismatch<R: Resource>(cloud: &R, differences: &[Difference]) -> Blocked {
    differs(R::NOUN, cloud.id(), differences)
}

fn differs(noun: &str, id: &str, differences: &[Difference]) -> Blocked {
    let differences = Difference::list(differences);
    let message = format!(
        "{noun} {id} differs from the spec in {differences}: make the spec match it, or use \
         another name for a new {noun}"
    );
    Blocked::conflict(message)
}

pub(super) fn lost<L: InCloud>(id: Option<String>) -> Blocked {
    let (noun, kind) = (L::Cloud::NOUN, L::kind(&()));
    let which = id.unwrap_or_else(|| "that this object had before a restore or a rebuild".into());
    let message = format!(
        "{noun} {which} is gone from STACKIT, and is not replaced by an empty one: \
         delete this {kind} to ask for a new one"
    );
    Blocked::stalled(Reason::Lost, message).awaiting(Awaited::Dependency)
}

/// A read that failed. The observer goes on trying, and wakes its objects when it gets through.
impl From<stackit::Error> for Blocked {
    fn from(error: stackit::Error) -> Self {
        let look_again = Duration::from_secs(30);
        match error.kind() {
            ErrorKind::Unauthorized | ErrorKind::Forbidden => {
                let remedy = "check the key, spec.projectId and the account's role in the project";
                Self::stalled(Reason::AccessDenied, format!("{error}; {remedy}"))
                    .recheck_after(look_again)
            }
            ErrorKind::Invalid | ErrorKind::NotFound => {
                let remedy = "check spec.projectId and spec.region";
                Self::stalled(Reason::Error, format!("{error}; {remedy}")).recheck_after(look_again)
            }
            ErrorKind::Unreadable => {
                let remedy = "mend that in STACKIT, or upgrade the operator";
                Self::stalled(Reason::Error, format!("{error}; {remedy}")).recheck_after(look_again)
            }
            _ => Self::inconclusive(Reason::CloudUnavailable, error.to_string())
                .recheck_after(error.retry_after().unwrap_or_default()),
        }
    }
}
