//! Quotas. Usage is counted per project and region; a limit holds for each of them.

use serde_json::{Map, Value, json};

use super::{
    Cloud, Collection, Outcome, Refusal, Reply, Request, Scope, catalogue::MachineType, items,
    number, request::require, text,
};

/// Until a limit is set, there is room for anything.
const UNLIMITED: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quota {
    Vcpu,
    /// In MiB.
    Ram,
    Volumes,
    Gigabytes,
    Networks,
    Nics,
    PublicIps,
    SecurityGroups,
    SecurityGroupRules,
}

/// Each quota's name, and the status of its refusals. The real statuses are unknown, so these
/// cover all four that a client must expect, each where the operation declares it.
const QUOTAS: [(Quota, &str, u16); 9] = [
    (Quota::Vcpu, "vcpu", 403),
    (Quota::Ram, "ram", 403),
    (Quota::Volumes, "volumes", 413),
    (Quota::Gigabytes, "gigabytes", 403),
    (Quota::Networks, "networks", 409),
    (Quota::Nics, "nics", 403),
    (Quota::PublicIps, "publicIps", 429),
    (Quota::SecurityGroups, "securityGroups", 403),
    (Quota::SecurityGroupRules, "securityGroupRules", 409),
];

/// What a resource counts against.
pub(super) fn demands(collection: Collection, document: &Value) -> Vec<(Quota, i64)> {
    match collection {
        Collection::Network => vec![(Quota::Networks, 1)],
        Collection::Snapshot => vec![(Quota::Gigabytes, number(&document["size"]))],
        Collection::Volume => vec![
            (Quota::Volumes, 1),
            (Quota::Gigabytes, number(&document["size"])),
        ],
        Collection::Server => {
            let size = MachineType::named(text(&document["machineType"])).unwrap_or_default();
            vec![(Quota::Vcpu, size.vcpus), (Quota::Ram, size.ram)]
        }
        Collection::Nic => vec![(Quota::Nics, 1)],
        Collection::SecurityGroup => vec![
            (Quota::SecurityGroups, 1),
            (
                Quota::SecurityGroupRules,
                items(&document["rules"]).len() as i64,
            ),
        ],
        Collection::PublicIp => vec![(Quota::PublicIps, 1)],
        Collection::Image | Collection::KeyPair | Collection::Backup => Vec::new(),
    }
}

impl Cloud {
    fn limit(&self, quota: Quota) -> i64 {
        self.limits.get(&quota).copied().unwrap_or(UNLIMITED)
    }

    pub(super) fn check_quotas(
        &self,
        scope: &Scope,
        demands: impl IntoIterator<Item = (Quota, i64)>,
    ) -> Result<(), Refusal> {
        for (quota, more) in demands {
            let (used, limit) = (self.store.usage(scope, quota), self.limit(quota));
            for (_, name, status) in QUOTAS.iter().filter(|row| row.0 == quota) {
                require!(
                    more <= 0 || used + more <= limit,
                    *status,
                    "Quota exceeded for {name}: requested {more}, but already used {used} of {limit}"
                );
            }
        }
        Ok(())
    }
}

pub fn get(cloud: &mut Cloud, request: &Request) -> Outcome {
    let mut quotas = Map::new();
    for name in ["snapshots", "backups", "backupGigabytes"] {
        quotas.insert(name.into(), json!({"limit": UNLIMITED, "usage": 0}));
    }
    for (quota, name, _) in QUOTAS {
        let (limit, usage) = (cloud.limit(quota), cloud.store.usage(&request.scope, quota));
        quotas.insert(name.into(), json!({"limit": limit, "usage": usage}));
    }
    Ok(Reply::json(200, &json!({"quotas": quotas})))
}
