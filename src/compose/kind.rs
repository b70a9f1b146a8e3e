//! The kinds that children may have.

use std::{fmt, str::FromStr};

use crate::api::{LEAVES, LeafInfo, fields::Field, keys};

/// The other kinds that need no `--allow-kind`, as group, kind and plural. All are `v1`.
pub const STANDARD_KINDS: [(&str, &str, &str); 4] = [
    ("", "ConfigMap", "configmaps"),
    ("", "Secret", "secrets"),
    ("", "Service", "services"),
    ("discovery.k8s.io", "EndpointSlice", "endpointslices"),
];

/// Written `Kind.group/version`, or `Kind` alone for the core group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChildKind {
    pub kind: String,
    pub group: String,
    pub version: String,
}

impl ChildKind {
    pub fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            kind: kind.into(),
            group: group.into(),
            version: version.into(),
        }
    }

    pub fn leaf(kind: &str) -> Self {
        Self {
            kind: kind.into(),
            group: keys::GROUP.into(),
            version: keys::VERSION.into(),
        }
    }

    pub fn info(&self) -> Option<&'static LeafInfo> {
        LeafInfo::of(&self.kind)
            .filter(|_| self.group == keys::GROUP && self.version == keys::VERSION)
    }

    pub fn is_leaf(&self) -> bool {
        self.info().is_some()
    }

    /// Whether it is a server, a disk or an address, whose loss a new one doesn't make good.
    pub fn is_precious(&self) -> bool {
        self.info().is_some_and(|info| info.is_precious)
    }

    pub fn create_only(&self) -> &'static [Field] {
        self.info().map_or(&[], |info| info.fields.create_only)
    }

    /// Whether this is the leaf kind of that name.
    pub fn is(&self, leaf: &str) -> bool {
        self.group == keys::GROUP && self.kind == leaf
    }

    /// Sorts kinds so that those that others wait for come first.
    pub fn rank(&self) -> usize {
        let position = LEAVES.iter().position(|leaf| self.is(leaf.kind));
        position.unwrap_or(usize::MAX)
    }

    pub fn is_same_but_for_version(&self, other: &Self) -> bool {
        self.kind == other.kind && self.group == other.group
    }

    pub fn is_secret(&self) -> bool {
        self.group.is_empty() && self.kind == "Secret"
    }

    /// The plural, for one of [`STANDARD_KINDS`].
    pub fn standard_plural(&self) -> Option<&'static str> {
        let mut standard = STANDARD_KINDS.into_iter().filter(|_| self.version == "v1");
        let found = standard.find(|(group, kind, _)| self.group == *group && self.kind == *kind);
        found.map(|(_, _, plural)| plural)
    }

    /// Why a child can't be of this kind, if it can't. `extra` are the kinds of `--allow-kind`.
    pub fn refusal(&self, extra: &[Self]) -> Option<String> {
        if self.is_leaf() || self.standard_plural().is_some() {
            None
        } else if self.group == keys::GROUP {
            Some(format!("a child can never be a {self}"))
        } else {
            let remedy = format!("run the operator with --allow-kind {self}");
            (!extra.contains(self)).then(|| format!("this kind is not allowed; {remedy}"))
        }
    }
}

impl fmt::Display for ChildKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.group.as_str(), self.version.as_str()) {
            ("", "v1") => f.write_str(&self.kind),
            (group, version) => write!(f, "{}.{group}/{version}", self.kind),
        }
    }
}

impl FromStr for ChildKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, api_version) = text.split_once('.').unwrap_or((text, "/v1"));
        let parsed = Self::new(api_version, kind);
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
        let well_formed = api_version.contains('/')
            && kind.starts_with(|c: char| c.is_ascii_uppercase())
            && is_word(kind)
            && is_word(&parsed.version);
        well_formed.then_some(parsed).ok_or_else(|| {
            format!(
                "{text:?} is no kind: write it as Deployment.apps/v1, or as Pod for the core group"
            )
        })
    }
}
