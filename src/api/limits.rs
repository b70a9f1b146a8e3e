//! What one object may hold. Admission refuses anything larger.

/// Bytes of user data: the most whose base64 form fits in 65,535 bytes.
pub const MAX_USER_DATA_BYTES: usize = 65_535 / 4 * 3;
/// Data volumes of one server. The largest machine types attach 159 disks.
pub const MAX_VOLUMES: usize = 160;
/// Size of one volume in GB, as STACKIT allows.
pub const MAX_VOLUME_GB: i64 = 16_000;
/// Rules of one security group or firewall.
pub const MAX_RULES: usize = 500;
/// Security groups of one server or interface, by ID and again by reference.
pub const MAX_SECURITY_GROUPS: usize = 64;
/// Network interfaces of one server.
pub const MAX_INTERFACES: usize = 16;
/// Allowed addresses of one network interface.
pub const MAX_ALLOWED_ADDRESSES: usize = 64;
/// Cloud labels that a user sets on one object.
pub const MAX_LABELS: usize = 64;
/// Metadata entries of one server.
pub const MAX_METADATA: usize = 128;
/// Overrides of one machine, and operations of one override.
pub const MAX_OVERRIDES: usize = 100;
/// Values that one template generates.
pub const MAX_GENERATED: usize = 64;
/// Characters of a template's `defaults`, and of its `resources`.
pub const MAX_TEMPLATE_LENGTH: usize = 512 * 1024;
/// Characters of an image's URL.
pub const MAX_URL_LENGTH: usize = 8192;
