//! StackitMachine: a server with everything that it needs.

use std::collections::BTreeMap;

use super::limits::{MAX_OVERRIDES, MAX_RULES, MAX_SECURITY_GROUPS, MAX_VOLUMES};
use super::{
    DeletionPolicy, EgressRule, FirewallRule, Kind, MachineBootVolume, MachineImage,
    MachineInterface, MachineNetwork, MachineSsh, MachineVolume, ObjectRef, Override, PowerState,
    Redacted, Reference, StackitMachineStatus, TemplateRef, UpdatePolicy, UserDataSource,
    common::non_blank, kind::status_accessors, machine_interfaces::MAX_FURTHER, schema::is,
};
use crate::json::{apply, custom_resource};

/// Size in GB of a boot disk that names none.
pub const DEFAULT_BOOT_VOLUME_GB: i64 = 32;

/// A virtual machine on STACKIT, with its network, disks, address, firewall and key.
// No field has a schema default, which would hide the value in a template's `defaults`.
#[apply(custom_resource!)]
#[kube(kind = "StackitMachine", namespaced)]
#[kube(status = "StackitMachineStatus", shortname = "svm")]
pub struct StackitMachineSpec {
    /// UUID of the STACKIT project. Cannot be changed.
    #[schemars(transform = is::uuid)]
    pub project_id: String,
    /// STACKIT region. Default: `eu01`. Cannot be changed.
    #[schemars(transform = is::region)]
    pub region: Option<String>,
    /// Zone of the server and its disks. Default: `<region>-1`. Fixed once a disk exists.
    #[schemars(transform = is::zone)]
    pub availability_zone: Option<String>,
    /// Machine type, such as `g2i.2`. Required without `template`. A change resizes the server.
    #[schemars(transform = is::cloud_name)]
    pub machine_type: Option<String>,
    /// UUID of a running server to take over, with its boot disk. It keeps its network unless
    /// `network` is set, and with `publicIp` its address.
    #[schemars(transform = is::uuid)]
    pub import_id: Option<String>,
    /// What the boot disk is made from. Required without `template`, unless that disk is imported.
    /// Another image needs a new server and a new boot disk.
    pub image: Option<MachineImage>,
    /// The boot disk.
    pub boot_volume: Option<MachineBootVolume>,
    /// The first interface, and its network: the machine's own, or another to join.
    pub network: Option<MachineNetwork>,
    /// Further interfaces, in the order that a new server's guest sees. They are attached and
    /// detached while the server runs.
    #[schemars(length(max = MAX_FURTHER))]
    pub interfaces: Option<Vec<MachineInterface>>,
    /// Data disks. They are attached, grown and detached while the server runs.
    #[schemars(length(max = MAX_VOLUMES))]
    pub volumes: Vec<MachineVolume>,
    /// Gives the machine a public IPv4 address. Default: false.
    pub public_ip: Option<bool>,
    /// Incoming traffic to allow, in the machine's own security group. An empty list allows none.
    /// Without this, `egress` and `securityGroupRefs`, the machine has the project's default group.
    #[schemars(length(max = MAX_RULES))]
    pub firewall: Option<Vec<FirewallRule>>,
    /// The only outgoing traffic that the machine's own security group allows, so list DNS and the
    /// metadata service if the guest needs them. An empty list allows none. Default: all.
    #[schemars(length(max = MAX_RULES))]
    pub egress: Option<Vec<EgressRule>>,
    /// SecurityGroup objects to join, beside the machine's own. What any of them allows is allowed.
    #[schemars(length(max = MAX_SECURITY_GROUPS - 1))]
    pub security_group_refs: Option<Vec<ObjectRef>>,
    /// The key to log in with. A change needs a new server.
    pub ssh: Option<MachineSsh>,
    /// User data for cloud-init, as plain text. Excludes `userDataFrom`. A change needs a new
    /// server.
    #[serde(default, deserialize_with = "non_blank")]
    pub user_data: Option<Redacted>,
    /// Where to read the user data when the server is made. Another source needs a new server; new
    /// content in the same source changes nothing.
    pub user_data_from: Option<UserDataSource>,
    /// Offers the user data on a drive as well, which some images need. Default: true where there
    /// is user data. A change needs a new server.
    pub config_drive: Option<bool>,
    /// Whether STACKIT installs its server agent. Default: as the image says. A change needs a new
    /// server.
    pub agent: Option<bool>,
    /// The service account to attach. Unset leaves the server's alone; an empty list removes it.
    #[schemars(transform = is::service_accounts)]
    pub service_account_mails: Option<Vec<String>>,
    /// UUID of the server's affinity group. A change needs a new server.
    #[schemars(transform = is::uuid)]
    pub affinity_group_id: Option<String>,
    /// Entries for the server's metadata service.
    #[schemars(transform = is::metadata)]
    pub metadata: BTreeMap<String, String>,
    /// Whether the server runs, is stopped (and still billed), or is deallocated. Default:
    /// `Active`.
    pub power_state: Option<PowerState>,
    /// STACKIT labels for everything that the machine owns. Keys cannot start with `stackit-` or
    /// `sostackit.dev.`.
    #[schemars(transform = is::labels)]
    pub labels: BTreeMap<String, String>,
    /// Secret in this namespace that holds a service account key. Default: the operator's own key.
    pub credentials_ref: Option<ObjectRef>,
    /// `Retain` leaves everything in the cloud when the machine is deleted, and any disk or address
    /// that an edit drops. Default: `Delete`.
    pub deletion_policy: Option<DeletionPolicy>,
    /// `Replace` allows edits that need a new server. Default: `InPlace`.
    pub update_policy: Option<UpdatePolicy>,
    /// Refuses deletion of the machine until this is switched off, and keeps any disk or address
    /// that an edit drops. Default: false.
    pub deletion_protection: Option<bool>,
    /// Stops all changes to the machine's children and to the cloud, deletion included.
    pub paused: Option<bool>,
    /// A MachineTemplate that gives defaults and further children.
    pub template: Option<TemplateRef>,
    /// Patches for rendered children, applied in order.
    #[schemars(length(max = MAX_OVERRIDES))]
    pub overrides: Vec<Override>,
}

impl Kind for StackitMachine {
    status_accessors!(StackitMachineStatus);

    fn paused(&self) -> bool {
        self.spec.paused == Some(true)
    }

    fn references(&self) -> Vec<Reference> {
        self.spec.references().collect()
    }
}

impl StackitMachineSpec {
    pub fn references(&self) -> impl Iterator<Item = Reference> {
        let image = self.image.iter().flat_map(|image| &image.r#ref);
        let network = self.network.iter().flat_map(|network| &network.r#ref);
        let entries = || self.interfaces.iter().flatten();
        let networks = entries()
            .flat_map(|it| &it.network)
            .flat_map(|it| &it.r#ref);
        let interfaces = entries().flat_map(|it| &it.r#ref);
        let volumes = self.volumes.iter().flat_map(|volume| &volume.r#ref);
        let groups = self.security_group_refs.iter().flatten();
        let template = self.template.iter().map(|template| Reference {
            kind: "MachineTemplate",
            name: template.name.clone(),
        });
        Reference::each("Secret", &self.credentials_ref)
            .chain(Reference::each("Image", image))
            .chain(Reference::each("Network", network.chain(networks)))
            .chain(Reference::each("NetworkInterface", interfaces))
            .chain(Reference::each("Volume", volumes))
            .chain(Reference::each("SecurityGroup", groups))
            .chain(
                self.user_data_from
                    .iter()
                    .flat_map(UserDataSource::references),
            )
            .chain(template)
    }
}
