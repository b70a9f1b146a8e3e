//! Names that are stored in clusters and in the cloud. Changing one strands existing objects.

/// The API group of every kind.
pub const GROUP: &str = "compute.sostackit.dev";
/// The API version of every kind.
pub const VERSION: &str = "v1alpha1";
/// The field manager of every write.
pub const FIELD_MANAGER: &str = "stackit-machine";
/// The region of an object that names none.
pub const DEFAULT_REGION: &str = "eu01";
/// Starts the cloud labels that identify a resource. Users cannot set such a label.
pub const CLOUD_LABEL_PREFIX: &str = "sostackit.dev.";

/// Annotation: a new value clears `Stalled` and any backoff.
pub const RETRY: &str = "compute.sostackit.dev/retry";
/// Annotation on a leaf: the ID of a resource to give up on. No owner passes it down.
pub const GIVE_UP: &str = "compute.sostackit.dev/give-up";
/// Annotation on a rendered child: the `Kind/name` that must be ready before it is first applied.
pub const DEPENDS_ON: &str = "compute.sostackit.dev/depends-on";
/// Annotation on a leaf, written before its create request is sent.
pub const CREATE_ATTEMPT: &str = "compute.sostackit.dev/create-attempt";
/// Label on every child: the machine's name.
pub const MACHINE: &str = "compute.sostackit.dev/machine";
/// Annotation on every child: `<machine>/<Kind>/<name>`.
pub const CHILD: &str = "compute.sostackit.dev/child";
/// Annotation on a machine's Volumes: `boot` or `volumes/<entry>`.
pub const DISK: &str = "compute.sostackit.dev/disk";
/// Annotation on a machine's lookup Image: the name of its boot Volume.
pub const PINNED_BY: &str = "compute.sostackit.dev/pinned-by";
/// Annotation on a child whose machine's spec now spells it another way: what a rebuilt cluster
/// would look for, which is its name, or for a Server the digest of its create-only fields.
pub const ALIAS: &str = "compute.sostackit.dev/alias";
/// Annotation on the leaves of a machine that takes over a server. They only compare until it goes.
pub const IMPORT_PENDING: &str = "compute.sostackit.dev/import-pending";
/// Annotation on a child: a digest of what was last applied.
pub const APPLIED: &str = "compute.sostackit.dev/applied";
/// Annotation on a leaf that a template or an override gave other credentials than its machine names.
pub const OWN_CREDENTIALS: &str = "compute.sostackit.dev/own-credentials";
/// Annotation on a leaf that is paused because its machine is.
pub const PAUSED_BY_OWNER: &str = "compute.sostackit.dev/paused-by-owner";
/// Annotation on a Server or Volume that may depend on its machine's connection Secret.
pub const USES_CONNECTION: &str = "compute.sostackit.dev/uses-connection";
/// Annotation on a connection Secret: the keys that were generated, separated by commas.
pub const GENERATED: &str = "compute.sostackit.dev/generated";
/// Annotation on a connection Secret: the children whose disks are retained, separated by commas.
pub const RETAINED: &str = "compute.sostackit.dev/retained";
/// Finalizer that holds a credentials Secret while objects use it.
pub const CREDENTIALS_FINALIZER: &str = "compute.sostackit.dev/credentials";
/// Finalizer that holds the connection Secret of a protected machine.
pub const PROTECTION_FINALIZER: &str = "compute.sostackit.dev/protection";

/// The finalizer of a kind, spelled as stackit-compute-operator spells it.
pub fn finalizer(kind: &str) -> String {
    format!("{GROUP}/{}-finalizer", kind.to_lowercase())
}
