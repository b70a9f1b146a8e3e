//! SecurityGroup: a set of firewall rules.

use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Fields, field};
use super::schema::{Column, Node, is, valid};
use super::{CommonSpec, LeafInfo, ObjectRef, Progress, Record, Reference};
use super::{kind::leaf_kind, limits::MAX_RULES};
use crate::json::{api_struct, apply, custom_resource};

/// A security group on STACKIT.
#[apply(custom_resource!)]
#[kube(kind = "SecurityGroup", namespaced, status = "SecurityGroupStatus")]
pub struct SecurityGroupSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Name in STACKIT. Default: the object's name.
    #[schemars(transform = is::cloud_name)]
    pub name: Option<String>,
    /// Description in STACKIT.
    #[schemars(transform = is::description)]
    pub description: Option<String>,
    /// Whether replies to allowed traffic are allowed too. STACKIT's default is true. Create-only.
    pub stateful: Option<bool>,
    /// The traffic to allow. Removing a rule closes its ports.
    #[schemars(length(max = MAX_RULES))]
    pub rules: Vec<SecurityGroupRule>,
    /// Lets nothing out even if there is no `Egress` rule. Default: without such a rule, all
    /// outgoing traffic is allowed.
    pub restrict_egress: Option<bool>,
}

/// Traffic to allow. Needs exactly one of `cidr`, `groupRef` and `remoteSecurityGroupId`.
#[apply(api_struct!)]
pub struct SecurityGroupRule {
    /// Whether the rule is for incoming or outgoing traffic.
    #[serde(default)]
    pub direction: Direction,
    #[serde(flatten)]
    pub terms: RuleTerms,
    /// The addresses at the other end, in CIDR notation.
    #[schemars(transform = is::cidr)]
    pub cidr: Option<String>,
    /// A SecurityGroup, which may be this one, whose members are the other end, over IPv4. The rule
    /// waits while that group is missing.
    pub group_ref: Option<ObjectRef>,
    /// UUID of a group whose members are the other end.
    #[schemars(transform = is::uuid)]
    pub remote_security_group_id: Option<String>,
}

// What a rule says beside its direction and its other end.
#[apply(api_struct!)]
pub struct RuleTerms {
    /// A protocol's name or number, or `any` for all. Default: `tcp`.
    #[schemars(transform = is::protocol)]
    pub protocol: Option<String>,
    /// The port, or the first of a range. Default: every port.
    #[schemars(transform = is::port)]
    pub port: Option<i64>,
    /// The last port of a range.
    #[schemars(transform = is::port)]
    pub end_port: Option<i64>,
    /// The ICMP type, other than 0. Default: every type.
    #[schemars(transform = is::octet)]
    pub icmp_type: Option<i64>,
    /// The ICMP code. Needs `icmpType`, and defaults to 0.
    #[schemars(transform = is::octet)]
    pub icmp_code: Option<i64>,
    /// Description in STACKIT.
    #[schemars(transform = is::description)]
    pub description: Option<String>,
}

/// Which way traffic flows, as the server sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Direction {
    #[default]
    Ingress,
    Egress,
}

/// The security group as last observed.
#[apply(api_struct!)]
pub struct SecurityGroupStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the security group.
    pub security_group_id: Option<String>,
}

const FIELDS: Fields = Fields {
    in_place: &["name", "description", "rules", "restrictEgress"],
    grow_only: &[],
    create_only: &[field("stateful").flag(true)],
};

const INFO: LeafInfo = LeafInfo {
    kind: "SecurityGroup",
    noun: "security group",
    id_field: "securityGroupId",
    is_precious: false,
    may_move: "false",
    fields: FIELDS,
    columns: &[Column::text("ID", ".status.securityGroupId")],
    rules,
    crd: SecurityGroup::crd,
};

fn rules(root: &mut Node) {
    let mut spec = valid::leaf(root, is::uuid);
    let ends = ["cidr", "groupRef", "remoteSecurityGroupId"];
    valid::traffic(&mut spec.at("rules.*"), &ends);
}

impl SecurityGroupSpec {
    /// The groups that the rules name. None is kept from being deleted: such rules go with it.
    pub fn peers(&self) -> impl Iterator<Item = &ObjectRef> {
        self.rules.iter().flat_map(|rule| &rule.group_ref)
    }

    /// Whether only the `Egress` rules say what may go out.
    pub fn sets_egress(&self) -> bool {
        let is_egress = |rule: &SecurityGroupRule| rule.direction == Direction::Egress;
        self.restrict_egress == Some(true) || self.rules.iter().any(is_egress)
    }
}

fn references(spec: &SecurityGroupSpec) -> impl Iterator<Item = Reference> {
    Reference::each("SecurityGroup", spec.peers())
}

leaf_kind!(
    SecurityGroup,
    SecurityGroupStatus,
    security_group_id,
    references
);
