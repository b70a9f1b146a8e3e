//! What the wishes mean for one resource: whether it may be destroyed, and whether it may stay.

use std::ops::Range;
use std::time::Instant;

use super::{Kind, Life, Model, NO_SUCH_TYPE, Removal, Thing, Wish, imported_server};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    /// It is a part of the machine.
    Use,
    Keep,
    Destroy,
    /// A template that doesn't render has the word, so it can't be destroyed.
    Unknown,
    /// It may be destroyed or kept.
    Either,
}

/// Whether a resource that no machine uses may be in the cloud.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stay {
    Yes,
    /// The operator had cause for doubt, and must have said `Retained`.
    IfAnnounced,
    No,
}

impl Model {
    /// Whether a wish that was the latest at some moment of `time` asked to destroy it.
    pub fn may_destroy(&self, thing: &Thing, time: Range<Instant>) -> bool {
        let wishes = self.of(thing.machine());
        let is_given_up = self.removals.iter().any(|it| {
            let is_this = it.kind == "Server" && it.name == thing.name;
            let lasts = it.at <= time.end && it.settled.is_none_or(|end| time.start <= end);
            let was_there = it.gone.is_none_or(|gone| thing.born <= gone);
            is_this && lasts && was_there && matches!(thing.kind, Kind::Server(_))
        });
        wishes.iter().enumerate().any(|(index, wish)| {
            let next = wishes.get(index + 1);
            let is_in_force =
                wish.made.start <= time.end && next.is_none_or(|it| time.start <= it.made.end);
            let asks = matches!(fate(wishes, index, thing), Fate::Destroy | Fate::Either);
            is_in_force && (asks || is_given_up && !wish.keeps_everything() && can_order(wish))
        })
    }

    /// Goes by the wishes since the resource was last in use.
    pub fn may_stay(&self, thing: &Thing) -> Stay {
        let all = self.of(thing.machine());
        let used = all.iter().rposition(|it| it.in_use.contains_key(&thing.id));
        if thing.by_hand && used.is_none() {
            // Deleting an unfinished take-over deletes nothing.
            return Stay::Yes;
        }
        let was_ready_before = |it: &Wish| it.ready.is_some_and(|at| at < thing.born);
        let start = used.or(all.iter().rposition(was_ready_before)).unwrap_or(0);
        let has_place = |&at: &usize| match fate(all, at, thing) {
            Fate::Either => !all[at].is_going() && thing.is_part_of(&all[at].spec),
            fate => fate == Fate::Use,
        };
        let Some(start) = (start..all.len()).find(has_place) else {
            // A server that found no host fits no spec, and a policy keeps it all the same.
            let is_server = matches!(thing.kind, Kind::Server(_));
            let is_kept = all
                .last()
                .is_some_and(|it| it.is_going() && it.keeps_everything());
            return if is_server && is_kept {
                Stay::Yes
            } else {
                Stay::No
            };
        };
        let met = |wanted| (start..all.len()).any(|at| fate(all, at, thing) == wanted);
        if met(Fate::Keep) {
            Stay::Yes
        } else if met(Fate::Unknown) || met(Fate::Either) || self.is_in_doubt(&all[start..], thing)
        {
            Stay::IfAnnounced
        } else {
            Stay::No
        }
    }

    /// Whether every wish since it was last in use has had a place for it.
    pub fn has_kept(&self, thing: &Thing) -> bool {
        let mut wishes = since_use(self.of(thing.machine()), thing);
        wishes.all(|it| !it.is_going() && thing.is_part_of(&it.spec))
    }

    /// A resource that an edit dropped can be in doubt, and so can one that an orphaning found
    /// between two objects. Any other goes with its machine.
    fn is_in_doubt(&self, wishes: &[Wish], thing: &Thing) -> bool {
        let [first, later @ ..] = wishes else {
            return false;
        };
        let was_dropped = later.iter().any(|wish| match thing.kind {
            Kind::Other => !wish.is_going(),
            _ => !thing.is_part_of(&wish.spec),
        });
        let missed_an_edit = wishes.iter().rev().skip(1).any(|wish| !wish.was_seen);
        let mut removals = self.removals.iter();
        let is_its_kind = |it: &Removal| match thing.kind {
            Kind::Server(_) => it.kind == "Server",
            Kind::BootDisk(_) | Kind::DataDisk => it.kind == "Volume",
            Kind::Address => it.kind == "PublicIp",
            Kind::Interface(_) => it.kind == "NetworkInterface",
            Kind::Other => {
                !["Server", "Volume", "PublicIp", "NetworkInterface"].contains(&it.kind.as_str())
            }
        };
        let lost_its_object = removals
            .any(|it| it.name == thing.name && is_its_kind(it) && first.made.start <= it.at);
        let has_cause = match thing.kind {
            Kind::BootDisk(_) if wishes.iter().any(retains_boot_disk) => true,
            Kind::DataDisk | Kind::BootDisk(_) | Kind::Address | Kind::Interface(_) => {
                missed_an_edit
            }
            Kind::Server(_) | Kind::Other => false,
        };
        let was_orphaned = later.iter().any(|it| it.life == Life::Orphaned);
        was_dropped && (has_cause || was_deleted_while_adopting(wishes))
            || lost_its_object && (was_dropped || was_orphaned)
    }
}

/// What the wish at `index` asks for.
fn fate(all: &[Wish], index: usize, thing: &Thing) -> Fate {
    let wish = &all[index];
    let start = all[..=index].iter().rposition(|it| it.starts_afresh);
    let wishes = &all[start.unwrap_or(0)..=index];
    let is_used = !wish.is_going() && thing.is_part_of(&wish.spec);
    let fate = match &thing.kind {
        Kind::Server(build) if is_used => {
            // The way back from a server that never ran is open under any policy.
            let has_run = all.iter().any(|it| it.in_use.contains_key(&thing.id));
            let may_replace = wish.own["updatePolicy"] == "Replace" || !has_run;
            let fits = build.as_ref().is_some_and(|build| build.fits(&wish.spec));
            let is_in_question =
                was_assumed(wishes, thing) || !has_run && had_fixed_address(wishes);
            return match may_replace && (!fits || is_in_question) && can_order(wish) {
                true => Fate::Destroy,
                false => Fate::Use,
            };
        }
        Kind::BootDisk(_) if is_used && was_superseded_import(wishes, thing) => Fate::Either,
        Kind::Interface(_) if is_used && has_rival(wishes, thing) => Fate::Either,
        // The imported server's own interface fits too, and comes first.
        Kind::Interface(Some(place))
            if is_used && wish.spec["importId"].is_string() && place.network.is_default =>
        {
            Fate::Either
        }
        _ if is_used => return Fate::Use,
        Kind::Server(_) | Kind::Other => Fate::Destroy,
        Kind::BootDisk(_) if wish.leaves_open("/bootVolume/deletionPolicy") => Fate::Unknown,
        Kind::BootDisk(_) if retains_boot_disk(wish) => Fate::Keep,
        Kind::BootDisk(_) => Fate::Destroy,
        Kind::DataDisk if wish.leaves_open("/volumes") => Fate::Unknown,
        Kind::DataDisk => data_disk(wishes, thing),
        Kind::Address if wish.leaves_open("/publicIp") && wish.is_going() => Fate::Either,
        Kind::Address if wish.leaves_open("/publicIp") => Fate::Unknown,
        Kind::Address if wishes.iter().any(|it| thing.is_part_of(&it.spec)) => Fate::Destroy,
        Kind::Address => Fate::Keep,
        // An address means nothing without its network, which no policy keeps from an edit.
        Kind::Interface(_) if !wish.is_going() && loses_own_network(wish, thing) => {
            return match wish.keeps_everything() {
                true => Fate::Either,
                false => Fate::Destroy,
            };
        }
        Kind::Interface(_) if wish.is_broken && !thing.is_part_of(&wish.spec) => Fate::Either,
        Kind::Interface(_) => Fate::Destroy,
    };
    match wish.keeps_everything() {
        true => Fate::Keep,
        false => fate,
    }
}

/// Such a machine leaves all that it was to adopt, although some of the objects go with it.
fn was_deleted_while_adopting(wishes: &[Wish]) -> bool {
    // Once a later wish was Ready without the resource, there was no object left to adopt.
    let later = wishes.iter().skip(1).take_while(|it| it.ready.is_none());
    let wishes = &wishes[..wishes.len().min(1 + later.count())];
    let machines = wishes.chunk_by(|one, next| one.version.0 == next.version.0);
    machines.skip(1).any(|of_one| {
        let mut alive = of_one.iter().filter(|it| it.life == Life::Alive);
        !alive.any(|it| it.was_seen || it.starts_afresh)
            && of_one.iter().any(|it| it.life == Life::Deleted)
    })
}

/// An import takes the spec's key and user data on trust, so dropping them later is a change.
fn was_assumed(wishes: &[Wish], thing: &Thing) -> bool {
    let guest = |wish: &Wish| (wish.spec["ssh"].is_null(), wish.spec["userData"].clone());
    let imports = |wish: &&Wish| imported_server(&wish.spec) == Some(&thing.id);
    let mut importing = wishes.iter().filter(imports);
    importing.any(|wish| Some(guest(wish)) != wishes.last().map(guest))
}

/// The last entry that listed the disk has the word.
fn data_disk(wishes: &[Wish], thing: &Thing) -> Fate {
    let Some(last) = wishes.iter().rposition(|it| thing.is_part_of(&it.spec)) else {
        return Fate::Keep;
    };
    // An entry stays with the disk that it imported, also once its `importId` is removed.
    let listed = wishes[..=last].iter().rev();
    let mut listed = listed.take_while(|it| thing.namesake(&it.spec).is_some());
    let is_for_another = listed.any(|wish| {
        let was_there = wish.ready.is_some_and(|ready| thing.born < ready);
        let is_another = |id: &str| was_there && id != thing.id && wish.in_use.contains_key(id);
        let entry = thing.namesake(&wish.spec);
        entry.is_some_and(|entry| entry["importId"].as_str().is_some_and(is_another))
    });
    match thing.entry(&wishes[last].spec) {
        Some(entry) if entry["deletionPolicy"] == "Delete" && !is_for_another => Fate::Destroy,
        _ => Fate::Keep,
    }
}

/// Going back to its image may mean a new disk, unless the spec names this one.
fn was_superseded_import(wishes: &[Wish], thing: &Thing) -> bool {
    let is_named = |wish: &Wish| wish.spec["bootVolume"]["importId"] == thing.id;
    thing.by_hand
        && !wishes.last().is_some_and(is_named)
        && since_use(wishes, thing).any(|it| !thing.is_part_of(&it.spec))
}

/// Any address fits a spec that names none. So after an edit that asked for another interface, and
/// was taken back, either of the two may be the machine's.
fn has_rival(wishes: &[Wish], thing: &Thing) -> bool {
    let is_fixed = |it: &Wish| {
        thing
            .settings(&it.spec)
            .is_some_and(|it| it["ipv4Address"].is_string())
    };
    // Wishes from before there was such an interface have no say.
    let first = wishes
        .iter()
        .position(|it| thing.settings(&it.spec).is_some());
    let mut since = since_use(&wishes[first.unwrap_or(0)..], thing);
    !wishes.last().is_some_and(is_fixed)
        && since.any(|it| is_fixed(it) || !thing.is_part_of(&it.spec))
}

/// Whether a server may have been made for an address that was asked for since the last Ready.
fn had_fixed_address(wishes: &[Wish]) -> bool {
    let mut recent = wishes.iter().rev().take_while(|it| it.ready.is_none());
    let is_fixed = |it: &Wish| it.spec["network"]["ipv4Address"].is_string();
    !wishes.last().is_some_and(is_fixed) && recent.any(is_fixed)
}

fn loses_own_network(wish: &Wish, thing: &Thing) -> bool {
    let Kind::Interface(Some(place)) = &thing.kind else {
        return false;
    };
    !place.network.by_hand && !place.network.fits(&wish.spec)
}

/// The wishes after the last on which it was part of a Ready machine, from the latest back.
fn since_use<'a>(wishes: &'a [Wish], thing: &'a Thing) -> impl Iterator<Item = &'a Wish> {
    let wishes = wishes.iter().rev();
    wishes.take_while(|it| !it.in_use.contains_key(&thing.id))
}

fn retains_boot_disk(wish: &Wish) -> bool {
    wish.spec["bootVolume"]["deletionPolicy"] == "Retain"
}

fn can_order(wish: &Wish) -> bool {
    wish.spec["machineType"] != NO_SUCH_TYPE
}
