//! Every operation of the simulated API: its name, method, path and handler.

use axum::routing::MethodFilter;

use super::{
    Collection::*,
    cloud::{
        Cloud, Outcome, Request, affinity_group, attachment, backup, catalogue, image, key_pair,
        network, nic, public_ip, quota, rule, security_group, server, server_create, server_nic,
        snapshot, volume,
    },
};

pub const LOGIN: &str = "login";
pub const UPLOAD: &str = "upload_image";

pub type Handler = fn(&mut Cloud, &Request) -> Outcome;

/// A path that starts with `~` lies under this one.
pub const PROJECT_PATH: &str = "/v2/projects/{project}/regions/{region}";

const GET: MethodFilter = MethodFilter::GET;
const POST: MethodFilter = MethodFilter::POST;
const PUT: MethodFilter = MethodFilter::PUT;
const PATCH: MethodFilter = MethodFilter::PATCH;
const DELETE: MethodFilter = MethodFilter::DELETE;

#[rustfmt::skip]
pub const ROUTES: &[(&str, MethodFilter, &str, Handler)] = &[
    ("list_networks", GET, "~/networks", |cloud, request| cloud.list(request, Network)),
    ("get_network", GET, "~/networks/{id}", |cloud, request| cloud.get(request, Network)),
    ("create_network", POST, "~/networks", network::create),
    ("update_network", PATCH, "~/networks/{id}", network::update),
    ("delete_network", DELETE, "~/networks/{id}", network::delete),

    ("list_nics", GET, "~/nics", |cloud, request| cloud.list(request, Nic)),
    ("get_nic", GET, "~/nics/{id}", |cloud, request| cloud.get(request, Nic)),
    ("list_network_nics", GET, "~/networks/{part}/nics", nic::list_in_network),
    ("get_network_nic", GET, "~/networks/{part}/nics/{id}", nic::get_in_network),
    ("create_nic", POST, "~/networks/{part}/nics", nic::create),
    ("update_nic", PATCH, "~/networks/{part}/nics/{id}", nic::update),
    ("delete_nic", DELETE, "~/networks/{part}/nics/{id}", nic::delete),

    ("list_volumes", GET, "~/volumes", |cloud, request| cloud.list(request, Volume)),
    ("get_volume", GET, "~/volumes/{id}", |cloud, request| cloud.get(request, Volume)),
    ("create_volume", POST, "~/volumes", volume::create),
    ("update_volume", PATCH, "~/volumes/{id}", volume::update),
    ("delete_volume", DELETE, "~/volumes/{id}", volume::delete),
    ("resize_volume", POST, "~/volumes/{id}/resize", volume::resize),

    ("list_snapshots", GET, "~/snapshots", |cloud, request| cloud.list(request, Snapshot)),
    ("get_snapshot", GET, "~/snapshots/{id}", |cloud, request| cloud.get(request, Snapshot)),
    ("create_snapshot", POST, "~/snapshots", snapshot::create),
    ("delete_snapshot", DELETE, "~/snapshots/{id}", snapshot::delete),

    ("list_backups", GET, "~/backups", |cloud, request| cloud.list(request, Backup)),
    ("get_backup", GET, "~/backups/{id}", |cloud, request| cloud.get(request, Backup)),
    ("create_backup", POST, "~/backups", backup::create),
    ("delete_backup", DELETE, "~/backups/{id}", backup::delete),

    ("list_images", GET, "~/images", |cloud, request| cloud.list(request, Image)),
    ("get_image", GET, "~/images/{id}", |cloud, request| cloud.get(request, Image)),
    ("create_image", POST, "~/images", image::create),
    ("update_image", PATCH, "~/images/{id}", image::update),
    ("delete_image", DELETE, "~/images/{id}", image::delete),
    (UPLOAD, PUT, "/upload/{id}", image::upload),

    ("list_servers", GET, "~/servers", |cloud, request| cloud.list(request, Server)),
    ("get_server", GET, "~/servers/{id}", |cloud, request| cloud.get(request, Server)),
    ("create_server", POST, "~/servers", server_create::create),
    ("update_server", PATCH, "~/servers/{id}", server::update),
    ("delete_server", DELETE, "~/servers/{id}", server::delete),
    ("start_server", POST, "~/servers/{id}/start", server::start),
    ("stop_server", POST, "~/servers/{id}/stop", server::stop),
    ("deallocate_server", POST, "~/servers/{id}/deallocate", server::deallocate),
    ("reboot_server", POST, "~/servers/{id}/reboot", server::reboot),
    ("resize_server", POST, "~/servers/{id}/resize", server::resize),

    ("list_attachments", GET, "~/servers/{id}/volume-attachments", attachment::list),
    ("get_attachment", GET, "~/servers/{id}/volume-attachments/{part}", attachment::get),
    ("attach_volume", PUT, "~/servers/{id}/volume-attachments/{part}", attachment::attach),
    ("update_attachment", PATCH, "~/servers/{id}/volume-attachments/{part}", attachment::update),
    ("detach_volume", DELETE, "~/servers/{id}/volume-attachments/{part}", attachment::detach),

    ("list_server_nics", GET, "~/servers/{id}/nics", server_nic::list),
    ("attach_nic", PUT, "~/servers/{id}/nics/{part}", server_nic::attach),
    ("detach_nic", DELETE, "~/servers/{id}/nics/{part}", server_nic::detach),

    ("list_service_accounts", GET, "~/servers/{id}/service-accounts", server::list_service_accounts),
    ("add_service_account", PUT, "~/servers/{id}/service-accounts/{part}", server::add_service_account),
    ("remove_service_account", DELETE, "~/servers/{id}/service-accounts/{part}", server::remove_service_account),
    ("add_security_group", PUT, "~/servers/{id}/security-groups/{part}", security_group::add_to_server),
    ("remove_security_group", DELETE, "~/servers/{id}/security-groups/{part}", security_group::remove_from_server),
    ("add_network", POST, "~/servers/{id}/networks/{part}", server_nic::add_network),
    ("remove_network", DELETE, "~/servers/{id}/networks/{part}", server_nic::remove_network),
    ("add_public_ip", PUT, "~/servers/{id}/public-ips/{part}", public_ip::add_to_server),
    ("remove_public_ip", DELETE, "~/servers/{id}/public-ips/{part}", public_ip::remove_from_server),

    ("list_security_groups", GET, "~/security-groups", |cloud, request| cloud.list(request, SecurityGroup)),
    ("get_security_group", GET, "~/security-groups/{id}", |cloud, request| cloud.get(request, SecurityGroup)),
    ("create_security_group", POST, "~/security-groups", security_group::create),
    ("update_security_group", PATCH, "~/security-groups/{id}", security_group::update),
    ("delete_security_group", DELETE, "~/security-groups/{id}", security_group::delete),
    ("list_rules", GET, "~/security-groups/{id}/rules", rule::list),
    ("get_rule", GET, "~/security-groups/{id}/rules/{part}", rule::get),
    ("create_rule", POST, "~/security-groups/{id}/rules", rule::create),
    ("delete_rule", DELETE, "~/security-groups/{id}/rules/{part}", rule::delete),

    ("list_public_ips", GET, "~/public-ips", |cloud, request| cloud.list(request, PublicIp)),
    ("get_public_ip", GET, "~/public-ips/{id}", |cloud, request| cloud.get(request, PublicIp)),
    ("create_public_ip", POST, "~/public-ips", public_ip::create),
    ("update_public_ip", PATCH, "~/public-ips/{id}", public_ip::update),
    ("delete_public_ip", DELETE, "~/public-ips/{id}", public_ip::delete),

    ("list_key_pairs", GET, "/v2/keypairs", |cloud, request| cloud.list(request, KeyPair)),
    ("get_key_pair", GET, "/v2/keypairs/{id}", |cloud, request| cloud.get(request, KeyPair)),
    ("create_key_pair", POST, "/v2/keypairs", key_pair::create),
    ("update_key_pair", PATCH, "/v2/keypairs/{id}", key_pair::update),
    ("delete_key_pair", DELETE, "/v2/keypairs/{id}", key_pair::delete),

    ("get_affinity_group", GET, "~/affinity-groups/{id}", affinity_group::get),

    ("get_quotas", GET, "~/quotas", quota::get),
    ("list_machine_types", GET, "~/machine-types", catalogue::list_machine_types),
    ("get_machine_type", GET, "~/machine-types/{id}", catalogue::get_machine_type),
    ("list_performance_classes", GET, "~/volume-performance-classes", catalogue::list_performance_classes),
    ("list_zones", GET, "/v2/regions/{region}/availability-zones", catalogue::list_zones),
];

/// The names by which calls are recorded, and faults aimed.
pub fn operations() -> impl Iterator<Item = &'static str> {
    ROUTES.iter().map(|route| route.0).chain([LOGIN])
}

pub fn handler(operation: &str) -> Option<Handler> {
    let route = ROUTES.iter().find(|route| route.0 == operation);
    route.map(|route| route.3)
}
