//! The reasons that conditions and events give.

use std::fmt;

macro_rules! reasons {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Why an object is in its state. Scripts match on these names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Reason {
            $($(#[$doc])* $name,)*
        }

        impl Reason {
            /// The name as it appears in a condition.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }
        }

        impl std::str::FromStr for Reason {
            type Err = ();

            fn from_str(name: &str) -> Result<Self, ()> {
                match name {
                    $(stringify!($name) => Ok(Self::$name),)*
                    _ => Err(()),
                }
            }
        }
    };
}

reasons! {
    /// The server is running.
    Active,
    /// The server is stopped, as asked.
    Inactive,
    /// The server is deallocated, as asked.
    Deallocated,
    /// The resource is ready for use.
    Available,
    /// The volume is attached to a server.
    Attached,
    /// The address points at its server.
    Associated,
    /// The network is ready.
    Created,
    /// The network is ready after a change.
    Updated,
    /// The cloud is making the resource.
    Creating,
    /// The cloud is changing the resource.
    Transitioning,
    /// The resource or the machine's children are being deleted.
    Deleting,
    /// `spec.paused` is set.
    Paused,
    /// A referenced object is missing or not ready.
    WaitingForReference,
    /// Nothing is taken over or made until the whole of an imported machine matches.
    WaitingForImport,
    /// A reference can never work.
    InvalidReference,
    /// The cloud refused the create.
    CreateFailed,
    /// The cloud refused the delete.
    DeleteFailed,
    /// The image is registered and has no data yet.
    AwaitingUpload,
    /// An image is being copied from its URL.
    Uploading,
    /// The cloud has deactivated the image.
    Deactivated,
    /// The cloud has no such resource.
    NotFound,
    /// The cloud reports the resource as failed.
    Error,
    /// The volume has vanished, and an empty one will not take its place.
    Lost,
    /// Something else still uses the resource.
    InUse,
    /// The project's quota is used up.
    QuotaExceeded,
    /// The resource or object belongs to someone else.
    Conflict,
    /// An edit needs a new server, which `updatePolicy` does not allow.
    ReplacementRequired,
    /// A machine's children are rendered.
    Rendered,
    /// A machine's children could not be rendered.
    RenderFailed,
    /// A MachineTemplate does not compile.
    InvalidTemplate,
    /// A machine's values do not fit its template's parameters.
    InvalidValues,
    /// An override matches nothing, fails, or changes what it may not.
    InvalidOverride,
    /// A child is applied.
    Applied,
    /// Kubernetes refused a child.
    ApplyFailed,
    /// A child waits for status or for generated values.
    Deferred,
    /// A child is no longer rendered, and stays until what replaces it is ready.
    Superseded,
    /// A child of another kind is not ready, for a reason of its own.
    ChildNotReady,
    /// Generated values that a server or a disk may depend on are gone.
    SecretMissing,
    /// `spec.deletionProtection` holds the deletion.
    DeletionProtected,
    /// A machine waits for its turn to follow its template's edit.
    WaitingForRollout,
    /// Some of a template's machines have not followed its last edit yet.
    RollingOut,
    /// A machine failed while it followed its template's edit, so no other starts.
    RolloutHalted,
    /// The object does not decode.
    MalformedResource,
    /// STACKIT refused a change to an existing resource.
    UpdateFailed,
    /// STACKIT has no host for this machine type in this zone.
    NoCapacity,
    /// STACKIT refused the login, or the account lacks a right.
    AccessDenied,
    /// The object has no service account key that it may use, or the key is malformed.
    InvalidCredentials,
    /// STACKIT could not be reached, or asked us to slow down.
    CloudUnavailable,
    /// Somebody put the server into rescue mode or paused it.
    Suspended,
    /// An image could not be copied from its URL, or has the wrong digest.
    ImportFailed,
    /// The Secret with the credentials was deleted while in use.
    CredentialsDeleted,
    /// A second cloud resource bears this object's labels.
    Duplicate,
    /// A group that the machine joins lets everything out, in spite of its `egress`.
    EgressOpen,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
