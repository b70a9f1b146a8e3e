//! What a run has made or may have made. The clean-up deletes nothing else.

use std::{
    collections::BTreeSet,
    fmt,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

/// These keys have no dots, so that they work where dots turn out to be refused.
const RUN_LABEL: &str = "machine-probe";
const PART_LABEL: &str = "machine-probe-part";

/// In the order of deletion: what is in use comes after what holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Server,
    Nic,
    PublicIp,
    Backup,
    Snapshot,
    Volume,
    Image,
    SecurityGroup,
    Network,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Server,
        Self::Nic,
        Self::PublicIp,
        Self::Backup,
        Self::Snapshot,
        Self::Volume,
        Self::Image,
        Self::SecurityGroup,
        Self::Network,
    ];

    pub fn path(self) -> &'static str {
        match self {
            Self::Server => "servers",
            Self::Nic => "nics",
            Self::PublicIp => "public-ips",
            Self::Backup => "backups",
            Self::Snapshot => "snapshots",
            Self::Volume => "volumes",
            Self::Image => "images",
            Self::SecurityGroup => "security-groups",
            Self::Network => "networks",
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub kind: Kind,
    pub id: String,
}

impl Resource {
    /// None unless `id` is a UUID: anything else could turn its path into another's.
    pub fn new(kind: Kind, id: &Value) -> Option<Self> {
        let id = id.as_str().filter(|id| uuid::Uuid::try_parse(id).is_ok())?;
        Some(Self {
            kind,
            id: id.into(),
        })
    }

    pub fn boot_disk_of(server: &Value) -> Option<Self> {
        Self::new(Kind::Volume, &server["bootVolume"]["id"])
    }

    /// A NIC is read in the project, and written in the network that its `document` names.
    pub fn path_for_writes(&self, document: &Value) -> String {
        match Self::new(Kind::Network, &document["networkId"]) {
            Some(network) => format!("{network}/{self}"),
            None => self.to_string(),
        }
    }
}

/// Its path in the project.
impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.path(), self.id)
    }
}

/// A create whose resource has not been seen yet, and may still surface.
struct Doubt {
    kind: Kind,
    /// None stands for whatever a killed run was creating.
    part: Option<String>,
    due: Instant,
}

pub struct Ledger {
    run: String,
    /// What is not known to be gone.
    pub made: BTreeSet<Resource>,
    /// The kinds that a create was sent for, refused or not.
    pub ordered: BTreeSet<Kind>,
    doubts: Vec<Doubt>,
    /// Whether a create's outcome stayed unknown to the end.
    gave_up: bool,
}

impl Ledger {
    pub fn for_new_run() -> Self {
        Self::of(hex::encode(rand::random::<[u8; 6]>()))
    }

    /// For a run of which only the labels are left.
    pub fn of_lost_run(run: &str, grace: Duration) -> Self {
        let mut ledger = Self::of(run.to_owned());
        for kind in Kind::ALL {
            ledger.expect(kind, None, grace);
        }
        ledger
    }

    fn of(run: String) -> Self {
        Self {
            run,
            made: BTreeSet::new(),
            ordered: BTreeSet::new(),
            doubts: Vec::new(),
            gave_up: false,
        }
    }

    pub fn run(&self) -> &str {
        &self.run
    }

    /// The label of everything in this run, as a selector.
    pub fn label(&self) -> String {
        format!("{RUN_LABEL}={}", self.run)
    }

    /// The labels of one resource. `part` tells it from the others of its kind.
    pub fn labels(&self, part: &str) -> Value {
        json!({RUN_LABEL: self.run, PART_LABEL: part})
    }

    /// The part that a resource plays in this run; none if it is someone else's.
    pub fn part_of<'a>(&self, document: &'a Value) -> Option<&'a str> {
        let labels = &document["labels"];
        (labels[RUN_LABEL] == self.run).then(|| labels[PART_LABEL].as_str().unwrap_or_default())
    }

    /// Notes that a resource may surface within `grace`. This comes before its create is sent.
    pub fn expect(&mut self, kind: Kind, part: Option<&str>, grace: Duration) {
        let (part, due) = (part.map(str::to_owned), Instant::now() + grace);
        self.ordered.insert(kind);
        self.doubts.push(Doubt { kind, part, due });
    }

    /// Notes that the outcome of a create is known.
    pub fn resolve(&mut self, kind: Kind, part: &str) {
        let is_it = |doubt: &Doubt| doubt.kind == kind && doubt.part.as_deref() == Some(part);
        self.doubts.retain(|doubt| !is_it(doubt));
    }

    /// Takes in what a read or a list showed, if it has this run's label.
    pub fn sight(&mut self, kind: Kind, document: &Value) {
        if let Some(part) = self.part_of(document) {
            self.resolve(kind, part);
            self.made.extend(Resource::new(kind, &document["id"]));
            // Our servers boot from images, so the boot disk is ours, though it starts unlabelled.
            self.made.extend(Resource::boot_disk_of(document));
        }
    }

    /// Stops expecting what was overdue when a list of its kind was asked for.
    pub fn expire(&mut self, kind: Kind, listed_at: Instant) {
        let is_overdue = |doubt: &mut Doubt| doubt.kind == kind && doubt.due <= listed_at;
        for doubt in self.doubts.extract_if(.., is_overdue) {
            self.gave_up |= doubt.part.is_some();
        }
    }

    pub fn is_expecting(&self, kind: Kind) -> bool {
        self.doubts.iter().any(|doubt| doubt.kind == kind)
    }

    /// Whether the clean-up has nothing more to do.
    pub fn is_empty(&self) -> bool {
        self.made.is_empty() && self.doubts.is_empty()
    }

    /// Whether, beyond that, nothing can surface later.
    pub fn is_settled(&self) -> bool {
        self.is_empty() && !self.gave_up
    }
}
