//! A project's machine types, zones and quotas, checked before a running server is put at risk.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::Value as Json;
use tokio::{sync::OnceCell, time::Instant};

use super::credentials::Account;
use crate::{
    api::Reason,
    reconcile::Blocked,
    stackit::{self, Client, Scope, wire},
};

const SUGGESTIONS: usize = 5;

/// Why a create or a resize would fail, or might.
#[derive(Clone, Debug, PartialEq)]
pub enum Unfit {
    Name(String),
    Quota(String),
    Unreadable(String),
    /// It fits, unless the servers that are being replaced need the room.
    Claimed,
}

impl Unfit {
    /// Nothing watches the catalogue, so this requeues after `slowly`. Claims end much sooner.
    pub fn blocked(self, slowly: Duration) -> Blocked {
        let speedup = if self == Self::Claimed { 16 } else { 1 };
        Blocked::from(self).recheck_after(slowly / speedup)
    }
}

impl From<&stackit::Error> for Unfit {
    fn from(error: &stackit::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<Unfit> for Blocked {
    fn from(unfit: Unfit) -> Self {
        match unfit {
            Unfit::Name(message) => Self::stalled(Reason::UpdateFailed, message),
            Unfit::Quota(message) => Self::stalled(Reason::QuotaExceeded, message),
            Unfit::Claimed => Self::waiting(
                Reason::QuotaExceeded,
                "the quota is tight, so this waits for other servers that are being replaced",
            ),
            Unfit::Unreadable(cause) => Self::failed(
                Reason::CloudUnavailable,
                format!("the server stays until STACKIT's catalogue can be read: {cause}"),
            ),
        }
    }
}

/// One catalogue for each account and project.
#[derive(Default)]
pub(super) struct Catalogues(Mutex<HashMap<Key, Arc<Catalogue>>>);

type Key = (Arc<str>, Scope);

impl Catalogues {
    /// Everything in it was read less than `max_age` ago.
    pub fn of(&self, account: &Account, scope: &Scope, max_age: Duration) -> Arc<Catalogue> {
        let mut all = self.0.lock();
        all.retain(|_, catalogue| catalogue.opened.elapsed() < max_age);
        let open = || Catalogue::new(account.client.clone(), scope.clone()).into();
        let entry = all.entry((account.key.clone(), scope.clone()));
        entry.or_insert_with(open).clone()
    }
}

/// The quota that a replacement will need for its new server. It is held from the check until the
/// create, during which the old server's share looks free.
pub type Claim = Arc<wire::MachineType>;

#[derive(Default)]
pub struct Claims(Mutex<Vec<(Scope, Weak<wire::MachineType>)>>);

impl Claims {
    fn all(&self, scope: &Scope) -> Vec<Claim> {
        held(&self.0.lock(), scope)
    }

    /// Adds a claim, and returns those that were there before.
    fn add(&self, scope: &Scope, claim: &Claim) -> Vec<Claim> {
        let mut all = self.0.lock();
        all.retain(|(_, claim)| claim.strong_count() > 0);
        let others = held(&all, scope);
        all.push((scope.clone(), Arc::downgrade(claim)));
        others
    }
}

fn held(claims: &[(Scope, Weak<wire::MachineType>)], scope: &Scope) -> Vec<Claim> {
    let here = claims.iter().filter(|(other, _)| other == scope);
    here.filter_map(|(_, claim)| claim.upgrade()).collect()
}

/// Each part is read once, when it is first needed.
pub struct Catalogue {
    client: Client,
    scope: Scope,
    opened: Instant,
    types: Part<Vec<wire::MachineType>>,
    zones: Part<Vec<String>>,
    classes: Part<Vec<wire::PerformanceClass>>,
    quotas: Part<wire::Quotas>,
}

#[derive(Default)]
struct Part<T>(OnceCell<stackit::Result<T>>);

impl<T> Part<T> {
    async fn get(&self, read: impl Future<Output = stackit::Result<T>>) -> Result<&T, Unfit> {
        Ok(self.0.get_or_init(|| read).await.as_ref()?)
    }
}

impl Catalogue {
    pub fn new(client: Client, scope: Scope) -> Self {
        Self {
            client,
            scope,
            opened: Instant::now(),
            types: Part::default(),
            zones: Part::default(),
            classes: Part::default(),
            quotas: Part::default(),
        }
    }

    /// Checks the machine type, zone and performance class that a leaf's spec names.
    pub async fn check_names(&self, spec: &Json) -> Result<(), Unfit> {
        let (client, scope) = (&self.client, &self.scope);
        if let Some(name) = spec["machineType"].as_str() {
            self.machine_type(name).await?;
        }
        if let Some(name) = spec["availabilityZone"].as_str() {
            let zones = self.zones.get(client.zones(scope)).await?;
            find("availabilityZone", name, zones, |zone| zone)?;
        }
        let disk = spec.get("bootVolume").unwrap_or(spec);
        if let Some(name) = disk["performanceClass"].as_str() {
            let classes = self.classes.get(client.performance_classes(scope)).await?;
            find("performanceClass", name, classes, |class| &class.name)?;
        }
        Ok(())
    }

    /// Checks that a server of the type `new` fits where one of the type `old`, if any, is now.
    /// One that takes more than the old one frees must leave room for the `claims` of others.
    pub async fn check_server(
        &self,
        new: &str,
        old: Option<&str>,
        claims: &Claims,
    ) -> Result<Claim, Unfit> {
        let new = self.machine_type(new).await?;
        // The size of a retired type is unknown, so its share doesn't count as free.
        let old = match old {
            Some(old) => self.machine_type(old).await.ok(),
            None => None,
        };
        let (claim, read) = (Claim::new(new.clone()), self.client.quotas(&self.scope));
        if old.is_some_and(|old| new.vcpus <= old.vcpus && new.ram <= old.ram) {
            check_quotas(self.quotas.get(read).await?, new, old, &[])?;
            claims.add(&self.scope, &claim);
            return Ok(claim);
        }
        // Keeps these claims alive: a server that is created during the read may be missing from
        // it.
        let _earlier = claims.all(&self.scope);
        let quotas = read.await.map_err(|error| Unfit::from(&error))?;
        check_quotas(&quotas, new, old, &[])?;
        let others = claims.add(&self.scope, &claim);
        check_quotas(&quotas, new, old, &others).map_err(|_| Unfit::Claimed)?;
        Ok(claim)
    }

    async fn machine_type(&self, name: &str) -> Result<&wire::MachineType, Unfit> {
        let read = self.client.machine_types(&self.scope);
        let types = self.types.get(read).await?;
        find("machineType", name, types, |it| &it.name)
    }
}

fn find<'a, T>(
    field: &str,
    name: &str,
    offers: &'a [T],
    name_of: fn(&T) -> &String,
) -> Result<&'a T, Unfit> {
    if offers.is_empty() {
        return Err(Unfit::Unreadable(format!("it lists no {field}")));
    }
    let found = offers.iter().find(|offer| name_of(offer) == name);
    found.ok_or_else(|| {
        let near = nearest(name, offers.iter().map(|offer| name_of(offer).as_str()));
        let near = near.join(", ");
        Unfit::Name(format!(
            "spec.{field}: STACKIT doesn't offer {name} here; the nearest that it does are {near}"
        ))
    })
}

/// The few of `names` that `wanted` is most likely a typo of, the nearest first.
pub(super) fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let (wanted, mut names) = (wanted.to_lowercase(), Vec::from_iter(names));
    names.sort_by_cached_key(|name| (strsim::levenshtein(&name.to_lowercase(), &wanted), *name));
    names.dedup();
    names.truncate(SUGGESTIONS);
    names
}

fn check_quotas(
    quotas: &wire::Quotas,
    new: &wire::MachineType,
    old: Option<&wire::MachineType>,
    others: &[Claim],
) -> Result<(), Unfit> {
    let size = |it: &wire::MachineType| [it.vcpus, it.ram];
    for (index, name) in ["vcpu", "ram"].into_iter().enumerate() {
        let (needed, freed) = (size(new)[index], old.map_or(0, |old| size(old)[index]));
        let claims = others.iter().map(|it| size(it)[index]);
        let claimed = claims.fold(0, i64::saturating_add);
        let quota = quotas.quotas.get(name);
        let Some((limit, usage)) = quota.and_then(|quota| quota.limit.zip(quota.usage)) else {
            return Err(Unfit::Unreadable(format!("it has no quota {name}")));
        };
        let usage_after = usage.saturating_sub(freed).saturating_add(needed);
        // OpenStack writes "unlimited" as -1.
        if limit >= 0 && usage_after.saturating_add(claimed) > limit {
            return Err(Unfit::Quota(format!(
                "spec.machineType: {} needs {needed} of the quota {name}, which is {limit} and \
                 too far used up; free some of the quota or have it raised",
                new.name
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_old_servers_share_of_a_quota_counts_as_free() {
        let size = |vcpus| wire::MachineType {
            vcpus,
            ..Default::default()
        };
        let fits = |limit: i64, new, old: Option<i64>| {
            let quotas = json!({"quotas": {
                "vcpu": {"limit": limit, "usage": 6}, "ram": {"limit": -1, "usage": 9},
            }});
            let quotas = serde_json::from_value(quotas).unwrap();
            check_quotas(&quotas, &size(new), old.map(size).as_ref(), &[]).is_ok()
        };
        assert!(fits(6, 2, Some(2)) && fits(8, 4, Some(2)) && fits(8, 2, None));
        assert!(!fits(7, 4, Some(2)) && !fits(7, 2, None) && !fits(5, 2, Some(2)));
    }

    #[test]
    fn what_is_missing_from_a_reply_is_not_taken_for_an_answer() {
        let unreadable = |outcome| matches!(outcome, Err(Unfit::Unreadable(_)));
        assert!(unreadable(find("zone", "a", &[], |it| it).map(drop)));
        let (quotas, size) = Default::default();
        assert!(unreadable(check_quotas(&quotas, &size, None, &[])));
    }
}
