//! What `kubectl get` shows.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceColumnDefinition;

#[derive(Clone, Copy)]
pub struct Column {
    name: &'static str,
    path: &'static str,
    type_: &'static str,
    only_when_wide: bool,
}

impl Column {
    pub const fn text(name: &'static str, path: &'static str) -> Column {
        Column {
            name,
            path,
            type_: "string",
            only_when_wide: false,
        }
    }

    pub const fn number(name: &'static str, path: &'static str) -> Column {
        Column {
            type_: "integer",
            ..Column::text(name, path)
        }
    }

    pub const fn wide(name: &'static str, path: &'static str) -> Column {
        Column {
            only_when_wide: true,
            ..Column::text(name, path)
        }
    }
}

pub const MACHINE: &[Column] = &[
    Column::text("Type", ".spec.machineType"),
    Column::text(
        "Internal-IP",
        r#".status.addresses[?(@.type=="InternalIP")].address"#,
    ),
    Column::text(
        "External-IP",
        r#".status.addresses[?(@.type=="ExternalIP")].address"#,
    ),
    Column::wide("Template", ".spec.template.name"),
    Column::wide("ID", ".status.serverId"),
];
pub const TEMPLATE: &[Column] = &[
    Column::number("Machines", ".status.rollout.total"),
    Column::number("Updated", ".status.rollout.updated"),
];

/// A kind's own columns, between those that every kind has.
pub fn around(own: &[Column]) -> Vec<CustomResourceColumnDefinition> {
    let before = [
        Column::text("Ready", r#".status.conditions[?(@.type=="Ready")].status"#),
        Column::text("Reason", r#".status.conditions[?(@.type=="Ready")].reason"#),
    ];
    let after = [
        Column {
            type_: "date",
            ..Column::text("Age", ".metadata.creationTimestamp")
        },
        Column::wide(
            "Message",
            r#".status.conditions[?(@.type=="Ready")].message"#,
        ),
    ];
    let define = |column: &Column| CustomResourceColumnDefinition {
        name: column.name.into(),
        json_path: column.path.into(),
        type_: column.type_.into(),
        priority: column.only_when_wide.then_some(1),
        ..Default::default()
    };
    before.iter().chain(own).chain(&after).map(define).collect()
}
