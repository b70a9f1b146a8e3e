//! How slow and how odd the simulated cloud is.

use std::{path::PathBuf, time::Duration};

/// What a simulator starts with.
#[derive(Clone, Debug)]
pub struct Options {
    pub timings: Timings,
    /// The round trip of every call.
    pub latency: Duration,
    /// The loopback port; 0 picks a free one.
    pub port: u16,
    /// The OpenAPI file that traffic is validated against. Defaults to `$STACKIT_OPENAPI`.
    pub openapi: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timings: Timings::quick(),
            latency: Duration::ZERO,
            port: 0,
            openapi: std::env::var_os("STACKIT_OPENAPI").map(PathBuf::from),
        }
    }
}

/// How long each transition takes. Security groups, public IPs and key pairs have none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timings {
    /// Creating or updating a network.
    pub network: Duration,
    /// Creating or growing a volume.
    pub volume: Duration,
    /// Importing an image, once it is uploaded.
    pub image: Duration,
    /// Creating or resizing a server.
    pub server: Duration,
    /// Starting, stopping, deallocating or rebooting a server.
    pub power: Duration,
    /// Attaching or detaching a volume or a NIC.
    pub attach: Duration,
    /// Deleting a network, volume, image or server.
    pub delete: Duration,
}

impl Timings {
    /// For tests: long enough for a client to see each state, and no longer.
    pub fn quick() -> Self {
        let ms = Duration::from_millis;
        Self {
            network: ms(100),
            volume: ms(150),
            image: ms(150),
            server: ms(200),
            power: ms(100),
            attach: ms(100),
            delete: ms(100),
        }
    }

    /// For the demo and the benchmark: a minimal machine takes the cloud 10 s.
    pub fn realistic() -> Self {
        let secs = Duration::from_secs;
        Self {
            network: secs(2),
            volume: secs(4),
            image: secs(4),
            server: secs(6),
            power: secs(3),
            attach: secs(2),
            delete: secs(2),
        }
    }

    /// Every timing multiplied by `factor`. With 0, the next call sees each transition done.
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            network: self.network.mul_f64(factor),
            volume: self.volume.mul_f64(factor),
            image: self.image.mul_f64(factor),
            server: self.server.mul_f64(factor),
            power: self.power.mul_f64(factor),
            attach: self.attach.mul_f64(factor),
            delete: self.delete.mul_f64(factor),
        }
    }
}

impl Default for Timings {
    fn default() -> Self {
        Self::quick()
    }
}

/// Something that STACKIT does now and then, or may do. All are off at first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quirk {
    /// A new server is accepted, then ends in ERROR for lack of capacity.
    NoValidHost,
    /// A new server is accepted, then ends in ERROR because it can't be joined to its network.
    PortFails,
    /// A new volume ends in ERROR.
    VolumeFails,
    /// The KMS refuses every key, so a new encrypted volume ends in ERROR_KMS-ENCRYPTION-PARAMS.
    KeyUnusable,
    /// A resize runs its course and leaves the machine type as it was.
    ResizeFailsSilently,
    /// A stopped server is still stopped after a resize, instead of running.
    ResizeKeepsStopped,
    /// Servers read back without `keypairName`.
    MissingKeypairName,
    /// A deallocated server reads back without its NICs.
    DeallocatedHidesNics,
    /// An uploaded image ends in ERROR.
    ImportFails,
    /// An image's checksum describes converted data, not what was uploaded.
    ConvertedChecksum,

    // Each of the rest breaks something that the operator assumes, for the probe to find.
    /// A volume's labels take no dots.
    NoDotsInVolumeLabels,
    /// The list of volumes shows each as it was when it was made.
    StaleVolumeLists,
    /// A new volume's performance class is ignored, however wrong.
    AnyPerformanceClass,
    /// Volumes read back without `source`.
    MissingVolumeSource,
    /// Volumes read back as not bootable.
    NeverBootable,
    /// Deleting a volume deletes its backups.
    BackupGoesWithVolume,
    /// A new server's `deleteOnTermination` is ignored.
    BootDiskAlwaysStays,
    /// A new server is ACTIVE before its data disks are attached.
    DisksAttachLate,
    /// A deallocated server's volumes still read ATTACHED, with its ID.
    DeallocatedKeepsDisks,
    /// A deallocated server reads back without its metadata.
    DeallocatedHidesMetadata,
    /// A deallocated server reads back without `launchedAt`.
    DeallocatedHidesLaunch,
    /// A server lists its NICs from the newest to the oldest.
    NewestNicFirst,
    /// A NIC that came with a server outlives it.
    ImplicitNicStays,
    /// A NIC that a server's create named goes with that server.
    GivenNicGoes,
    /// The NICs of a deallocated server don't name it.
    DeallocatedHidesDevice,
    /// The catalogue lacks `c1.1`, which can still be ordered.
    UnlistedMachineType,
    /// The list of security groups has no rules.
    ListsOmitRules,
    /// A new security group may be named `default`.
    SecondDefaultGroup,
    /// A public IP's patch without `networkInterface` takes it off its NIC.
    PatchDetachesAddress,
    /// An upload that is cut short is imported as it is.
    ImportsCutUploads,
}
