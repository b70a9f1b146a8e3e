use serde::Deserialize;

use super::{LabelPatch, Labels, Resource, accessors};
use crate::json::{apply, request_body};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PublicIp {
    pub id: String,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub ip: Option<String>,
    /// The ID of the NIC that it is associated with.
    pub network_interface: Option<String>,
}

impl Resource for PublicIp {
    const NOUN: &str = "public IP";
    const COLLECTION: &str = "public-ips";

    accessors!(id: id);
}

#[apply(request_body!)]
pub struct NewPublicIp {
    pub labels: Labels,
    pub network_interface: Option<String>,
}

#[apply(request_body!)]
pub struct PublicIpPatch {
    pub labels: LabelPatch,
    /// Absent keeps the association, and null ends it.
    pub network_interface: Option<Option<String>>,
}
