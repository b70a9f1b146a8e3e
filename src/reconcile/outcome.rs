//! The results that a reconciler can return.

use std::time::Duration;

use crate::api::Reason;

/// The result of a step: it got through, or it says what is in the way.
pub type Step<T = ()> = Result<T, Blocked>;

/// The object is as its spec asks.
#[derive(Clone, Debug, PartialEq)]
pub struct Ready {
    pub reason: Reason,
    pub message: String,
}

impl Ready {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { reason, message }
    }
}

/// Why a step can go no further for now.
///
/// The message lands in a condition. It must hold no secret, and must not change while the cause
/// doesn't, since every change is a write.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocked {
    pub blockage: Blockage,
    pub awaited: Option<Awaited>,
    /// It may end by itself, but if it lasts, it takes a person. The loop then stalls the object.
    pub doubtful: bool,
    /// Only for showing. Code decides on `blockage` and `awaited`.
    pub reason: Reason,
    pub message: String,
    /// When to look again if nothing wakes the object. After a failure, the least backoff.
    pub recheck: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blockage {
    /// Work is under way, or something may still arrive.
    Waiting,
    /// A person must act.
    Stalled,
    /// A person must act, and nothing tells when they have, so it is tried again after a backoff.
    Refused,
    /// Work that is needed failed, and may succeed after a backoff.
    Failed,
    /// A read failed. Like `Failed`, but an object that was Ready for this spec stays so.
    Inconclusive,
    /// The pass worked from an old copy. Nothing is reported, and it runs again.
    Outdated,
}

/// What must happen before a step can go on, where its callers need to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// The cloud finishes making a resource.
    Creation,
    /// The cloud finishes changing one.
    Transition,
    /// The cloud finishes deleting one.
    Deletion,
    /// Something else stops using one.
    Release,
    /// Something that the object needs appears, or is mended.
    Dependency,
    /// The same, but all else is in effect, and the resource is safe to use without it.
    Peer,
}

impl Blocked {
    fn new(blockage: Blockage, reason: Reason, message: impl Into<String>) -> Self {
        Self {
            blockage,
            awaited: None,
            doubtful: false,
            reason,
            message: message.into(),
            recheck: None,
        }
    }

    pub fn waiting(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Blockage::Waiting, reason, message)
    }

    pub fn stalled(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Blockage::Stalled, reason, message)
    }

    pub fn refused(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Blockage::Refused, reason, message)
    }

    /// Every failure is doubtful but an outage, which no edit would mend.
    pub fn failed(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Blockage::Failed, reason, message).doubtful_if(reason != Reason::CloudUnavailable)
    }

    pub fn inconclusive(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Blockage::Inconclusive, reason, message)
    }

    pub fn outdated() -> Self {
        Self::new(Blockage::Outdated, Reason::Error, "the object has changed")
    }

    pub fn awaiting(mut self, awaited: Awaited) -> Self {
        self.awaited = Some(awaited);
        self
    }

    pub fn doubtful(self) -> Self {
        self.doubtful_if(true)
    }

    pub fn doubtful_if(mut self, doubtful: bool) -> Self {
        self.doubtful = doubtful;
        self
    }

    pub fn awaits(&self, awaited: Awaited) -> bool {
        self.awaited == Some(awaited)
    }

    pub fn recheck_after(mut self, delay: Duration) -> Self {
        self.recheck = Some(delay);
        self
    }

    /// Turns `Inconclusive` into `Failed`, for an object that is known not to be ready.
    pub fn conclusive(mut self) -> Self {
        if self.blockage == Blockage::Inconclusive {
            self.blockage = Blockage::Failed;
        }
        self
    }

    pub fn needs_person(&self) -> bool {
        matches!(self.blockage, Blockage::Stalled | Blockage::Refused)
    }

    pub fn backs_off(&self) -> bool {
        !matches!(self.blockage, Blockage::Waiting | Blockage::Stalled)
    }
}

impl From<kube::Error> for Blocked {
    fn from(error: kube::Error) -> Self {
        let (cause, is_refusal) = match error {
            kube::Error::Api(status) if status.is_conflict() => return Self::outdated(),
            kube::Error::Api(status) => (status.message, matches!(status.code, 400 | 403 | 422)),
            other => (other.to_string(), false),
        };
        Self::inconclusive(Reason::Error, format!("Kubernetes: {cause}")).doubtful_if(is_refusal)
    }
}

impl From<serde_json::Error> for Blocked {
    fn from(error: serde_json::Error) -> Self {
        Self::stalled(Reason::MalformedResource, error.to_string())
    }
}
