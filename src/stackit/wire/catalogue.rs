//! What a project can order.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct MachineType {
    pub name: String,
    pub vcpus: i64,
    /// In MiB.
    pub ram: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PerformanceClass {
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Quotas {
    /// By name, such as `vcpu`.
    pub quotas: BTreeMap<String, Quota>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Quota {
    pub limit: Option<i64>,
    pub usage: Option<i64>,
}
