use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Labels, Resource, accessors};
use crate::json::{apply, request_body};
use crate::stackit::decode;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityGroup {
    pub id: String,
    pub name: String,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub description: Option<String>,
    pub stateful: Option<bool>,
    #[serde(deserialize_with = "each_rule")]
    pub rules: Vec<Rule>,
}

impl Resource for SecurityGroup {
    const NOUN: &str = "security group";
    const COLLECTION: &str = "security-groups";

    accessors!(id: id);
}

/// A rule of an odd shape keeps only its ID, so it has no direction, and hides no other rule.
fn each_rule<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Rule>, D::Error> {
    let read = |rule: Value| {
        let id = rule["id"].as_str().unwrap_or_default().into();
        decode::strict(rule).unwrap_or(Rule {
            id,
            ..Rule::default()
        })
    };
    let rules = Vec::<Option<Value>>::deserialize(list)?;
    Ok(rules.into_iter().flatten().map(read).collect())
}

/// A rule as STACKIT normalises it: a full port range and ICMP type 0, code 0 are absent, and the
/// host bits of `ip_range` are masked.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    pub id: String,
    pub direction: String,
    pub ethertype: Option<String>,
    pub protocol: Option<Protocol>,
    pub port_range: Option<PortRange>,
    pub icmp_parameters: Option<IcmpParameters>,
    pub ip_range: Option<String>,
    pub remote_security_group_id: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Protocol {
    pub name: Option<String>,
    pub number: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PortRange {
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IcmpParameters {
    #[serde(rename = "type")]
    pub kind: i64,
    pub code: i64,
}

#[apply(request_body!)]
pub struct NewSecurityGroup {
    pub name: String,
    pub labels: Labels,
    pub description: Option<String>,
    pub stateful: Option<bool>,
}

#[apply(request_body!)]
pub struct NewRule {
    /// `ingress` or `egress`.
    pub direction: String,
    /// `IPv4`, the default, or `IPv6`.
    pub ethertype: Option<String>,
    /// Absent matches every protocol.
    pub protocol: Option<NewProtocol>,
    pub port_range: Option<PortRange>,
    pub icmp_parameters: Option<IcmpParameters>,
    pub ip_range: Option<String>,
    pub remote_security_group_id: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum NewProtocol {
    Name(String),
    Number(i64),
}
