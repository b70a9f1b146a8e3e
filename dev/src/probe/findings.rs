//! The assumptions, and the evidence for and against each.

use std::{collections::BTreeMap, fmt};

use clap::ValueEnum;

/// The rows of the table in docs/reliability.md, which says what each one claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Assumption {
    ListLag,
    CurrentLists,
    WritesShow,
    DottedLabels,
    NotFound,
    RefusalIsVoid,
    RefusalRepeats,
    ShortageWords,
    NamedRights,
    ListedTypes,
    QuotaFreed,
    BootDiskGoes,
    BootDiskStays,
    DisksAtBoot,
    AttachedGrowth,
    DeallocatedDisks,
    ReservedWrites,
    SnapshotHoldsVolume,
    SourceReadsBack,
    BootableFromImage,
    BackupOutlivesVolume,
    LaunchShows,
    FailedServer,
    BusyServer,
    DeallocatedServer,
    FirstNic,
    EarlyAddress,
    TakenAddress,
    SecuritySwitch,
    FreeNicAddress,
    ImplicitNicLabels,
    ImplicitNicGoes,
    AddressFreed,
    HotPlug,
    NicOrder,
    DeallocatedNics,
    NicStays,
    NamedGroupGoes,
    ListedRules,
    IcmpType,
    DefaultGroup,
    ImageScopes,
    ImportProgress,
    CutUpload,
    PatchClears,
    LateNameservers,
    AddressKeepsNic,
    GuestEffects,
}

impl Assumption {
    /// Why no experiment tries it, for the few that can't be provoked.
    fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::ShortageWords => Some("it takes using up a quota or a zone, and paying for that"),
            Self::FailedServer => Some("no request makes a server end in ERROR on purpose"),
            Self::BusyServer => {
                Some("only STACKIT and its other services bring these states about")
            }
            Self::NamedRights => {
                Some("it takes an account with no other rights, which the probe can't make")
            }
            Self::GuestEffects => Some("only a guest can tell, and the probe lets nobody into one"),
            _ => None,
        }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.to_possible_value().ok_or(fmt::Error)?;
        f.write_str(name.get_name())
    }
}

#[derive(Default)]
pub struct Findings {
    supporting: BTreeMap<Assumption, Vec<String>>,
    opposing: BTreeMap<Assumption, Vec<String>>,
}

impl Findings {
    /// One observation against an assumption outweighs any number for it.
    pub fn note(&mut self, assumption: Assumption, holds: bool, evidence: String) {
        let side = match holds {
            true => &mut self.supporting,
            false => &mut self.opposing,
        };
        side.entry(assumption).or_default().push(evidence);
    }

    pub fn has_contradiction(&self) -> bool {
        !self.opposing.is_empty()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for it in Assumption::value_variants() {
            let untried = it
                .obstacle()
                .unwrap_or("no experiment of this run got to it");
            let (verdict, evidence) = match (self.opposing.get(it), self.supporting.get(it)) {
                (Some(evidence), _) => ("contradicted", evidence.clone()),
                (None, Some(evidence)) => ("confirmed", evidence.clone()),
                (None, None) => ("not tried", vec![untried.to_owned()]),
            };
            writeln!(f, "{verdict}: {it}\n    {}", evidence.join("\n    "))?;
        }
        Ok(())
    }
}
