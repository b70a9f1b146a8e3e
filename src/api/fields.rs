//! The fields that a cloud resource can't change, in one table per kind.
//!
//! Admission rules, the record of what was built, and every comparison with it come from these.

use serde_json::Value as Json;

use super::digest;

/// A create-only field of a spec.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Dotted, below `spec`.
    pub path: &'static str,
    pub form: Form,
    /// What an unset field means, in normal form.
    pub default: &'static str,
    pub unset: Unset,
    /// The field means nothing while this other one is set.
    pub ignored_with: Option<&'static str>,
    /// `updatePolicy: Replace` can change it, by making the resource anew.
    pub replaceable: bool,
}

/// How a value is brought into its normal form, in which two spellings of it are equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Text or a number, as written.
    Scalar,
    Flag,
    /// Hex digits, in either case.
    Hex,
    /// An OpenSSH key, without its comment and white space.
    PublicKey,
    /// Text that may be secret. Only its digest is recorded, and its length for admission.
    Secret,
    /// A `userDataFrom`.
    KeyRef,
    /// A ref to an object of this kind. It is the same as the ID that it leads to, which is
    /// recorded under the path `id`.
    Ref {
        kind: &'static str,
        id: &'static str,
    },
}

/// What it says to leave a field out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unset {
    /// It asks for the default.
    Default,
    /// It asks for nothing: STACKIT chooses, or the value mattered only at the start.
    Open,
    /// It asks for nothing if this other way to say the same is used, and else for the default.
    OpenWith(&'static str),
}

pub const fn field(path: &'static str) -> Field {
    Field {
        path,
        form: Form::Scalar,
        default: "",
        unset: Unset::Default,
        ignored_with: None,
        replaceable: false,
    }
}

impl Field {
    pub const fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub const fn refers(self, kind: &'static str, id: &'static str) -> Self {
        self.form(Form::Ref { kind, id })
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    pub const fn flag(self, default: bool) -> Self {
        self.form(Form::Flag)
            .or(if default { "true" } else { "false" })
    }

    pub const fn open(self) -> Self {
        let unset = Unset::Open;
        Self { unset, ..self }
    }

    pub const fn open_with(self, other: &'static str) -> Self {
        let unset = Unset::OpenWith(other);
        Self { unset, ..self }
    }

    pub const fn ignored_with(self, other: &'static str) -> Self {
        let ignored_with = Some(other);
        Self {
            ignored_with,
            ..self
        }
    }

    pub const fn replaceable(self) -> Self {
        let replaceable = true;
        Self {
            replaceable,
            ..self
        }
    }

    /// The value as it is written, unless it is unset or ignored.
    pub fn written(self, spec: &Json) -> Option<&Json> {
        let is_ignored = self.ignored_with.is_some_and(|it| at(spec, it).is_some());
        at(spec, self.path).filter(|_| !is_ignored)
    }

    /// The value in normal form, unless it is unset or ignored.
    pub fn value(self, spec: &Json) -> Option<String> {
        let written = self.written(spec)?;
        let text = |value: &Json| value.as_str().map_or(value.to_string(), String::from);
        Some(match self.form {
            Form::Ref { .. } => text(&written["name"]),
            Form::KeyRef => {
                let (source, key) = written.as_object()?.iter().next()?;
                format!("{source}/{}/{}", text(&key["name"]), text(&key["key"]))
            }
            _ => self.normalise(&text(written)),
        })
    }

    pub fn normalise(self, text: &str) -> String {
        match self.form {
            Form::Hex => text.to_ascii_lowercase(),
            Form::PublicKey => text.split_whitespace().nth(1).unwrap_or(text).into(),
            Form::Secret => digest(&text),
            _ => text.into(),
        }
    }

    /// What the spec asks for, in normal form. `None` if any value will do.
    pub fn wanted(self, spec: &Json) -> Option<String> {
        let is_set = |path| at(spec, path).is_some();
        let is_open = match self.unset {
            Unset::Default => false,
            Unset::Open => true,
            Unset::OpenWith(other) => is_set(other),
        };
        let is_open = is_open || self.ignored_with.is_some_and(is_set);
        let default = || (!is_open).then(|| self.default.into());
        self.value(spec).or_else(default)
    }
}

/// An empty text counts as unset, as it does for stackit-compute-operator.
fn at<'a>(spec: &'a Json, path: &str) -> Option<&'a Json> {
    let value = path.split('.').try_fold(spec, |node, step| node.get(step));
    value.filter(|value| !value.is_null() && *value != "")
}

/// Of every kind that lives in a project.
pub const PLACE: &[Field] = &[field("projectId"), field("region")];

pub const NETWORK: &[Field] = &[
    field("routed").flag(true),
    field("vpcId"),
    field("ipv4.prefix").open(),
    field("ipv4.prefixLength").open(),
    field("ipv4.vpcNetworkRangeId"),
    field("ipv6.prefix").open_with("ipv6.prefixLength"),
    field("ipv6.prefixLength").open_with("ipv6.prefix"),
    field("ipv6.vpcNetworkRangeId"),
];

pub const VOLUME: &[Field] = &[
    field("availabilityZone").open(),
    field("performanceClass").open(),
    field("source.id").open(),
    field("source.type").open(),
    field("imageRef").refers("Image", "source.id").open(),
];

pub const IMAGE: &[Field] = &[
    field("lookup.name"),
    field("lookup.distro"),
    field("lookup.version"),
    field("lookup.architecture").or("x86"),
    field("diskFormat").open(),
    // A signed URL expires, while the digest says that the file is the same.
    (field("source.url").form(Form::Secret).open()).ignored_with("source.sha256"),
    field("source.sha256").form(Form::Hex).open(),
    field("checksum.digest").open(),
];

#[rustfmt::skip]
pub const SERVER: &[Field] = &[
    field("availabilityZone").open(),
    field("networkId").open().replaceable(),
    field("networkRef").refers("Network", "networkId").open().replaceable(),
    field("bootVolumeRef").refers("Volume", "bootVolumeId").replaceable(),
    field("keypairName").open_with("keypairRef").replaceable(),
    field("keypairRef").refers("KeyPair", "keypairName").open_with("keypairName").replaceable(),
    field("userData").form(Form::Secret).replaceable(),
    field("userDataFrom").form(Form::KeyRef).replaceable(),
    field("configDrive").flag(false).replaceable(),
    field("affinityGroupId").replaceable(),
    field("imageId").open().ignored_with("bootVolumeRef").replaceable(),
    field("imageRef").refers("Image", "imageId").open().ignored_with("bootVolumeRef").replaceable(),
    field("bootVolume.size").open().ignored_with("bootVolumeRef").replaceable(),
    field("bootVolume.performanceClass").open().ignored_with("bootVolumeRef").replaceable(),
];

pub const SECURITY_GROUP: &[Field] = &[field("stateful").flag(true)];

pub const KEY_PAIR: &[Field] = &[
    field("name").open(),
    field("publicKey").form(Form::PublicKey).open(),
];

/// The create-only fields of a leaf kind, beside [`PLACE`].
pub fn of(kind: &str) -> &'static [Field] {
    match kind {
        "Network" => NETWORK,
        "Volume" => VOLUME,
        "Image" => IMAGE,
        "Server" => SERVER,
        "SecurityGroup" => SECURITY_GROUP,
        "KeyPair" => KEY_PAIR,
        _ => &[],
    }
}

/// The fields of a machine that only a new server can change, each with the kind of child that
/// it becomes and its path there.
#[rustfmt::skip]
pub const MACHINE: &[(Field, &str, &str)] = &[
    (field("image.name").open(), "Image", "lookup.name"),
    (field("image.id").open(), "Volume", "source.id"),
    (field("image.ref").refers("Image", "image.id").open(), "Volume", "imageRef"),
    (field("image.url").form(Form::Secret).open().ignored_with("image.sha256"), "Image", "source.url"),
    (field("image.sha256").form(Form::Hex).open(), "Image", "source.sha256"),
    (field("image.diskFormat").open(), "Image", "diskFormat"),
    (field("userData").form(Form::Secret), "Server", "userData"),
    (field("userDataFrom").form(Form::KeyRef), "Server", "userDataFrom"),
    (field("configDrive").flag(false), "Server", "configDrive"),
    (field("affinityGroupId"), "Server", "affinityGroupId"),
    (field("ssh.publicKey").form(Form::PublicKey).open_with("ssh.generate"), "KeyPair", "publicKey"),
    (field("ssh.generate").flag(false).open_with("ssh.publicKey"), "KeyPair", "generate"),
    (field("ssh.keypairName"), "Server", "keypairName"),
    (field("network.id").open_with("network.ref"), "Server", "networkId"),
    (field("network.ref").refers("Network", "network.id").open_with("network.id"), "Server", "networkRef"),
    (field("network.routed").flag(true), "Network", "routed"),
    (field("network.vpcId"), "Network", "vpcId"),
    (field("network.ipv4.prefix").open(), "Network", "ipv4.prefix"),
    (field("network.ipv4.prefixLength").open(), "Network", "ipv4.prefixLength"),
    (field("network.ipv4.vpcNetworkRangeId"), "Network", "ipv4.vpcNetworkRangeId"),
    (field("network.ipv6.prefix").open_with("network.ipv6.prefixLength"), "Network", "ipv6.prefix"),
    (field("network.ipv6.prefixLength").open_with("network.ipv6.prefix"), "Network", "ipv6.prefixLength"),
    (field("network.ipv6.vpcNetworkRangeId"), "Network", "ipv6.vpcNetworkRangeId"),
];

/// The fields of a machine's disk, which have the same paths in its Volume.
pub const MACHINE_DISK: &[Field] = &[
    field("performanceClass").open(),
    field("source.id").open(),
    field("source.type").open(),
];
