//! End-to-end tests: the built binary, a real control plane and the simulated cloud.
//!
//! Each module covers one area of behaviour. `stackit_machine_dev::harness` has the helpers.

mod admission;
mod chart;
mod cli;
mod client;
mod cloud_errors;
mod cloud_states;
mod composition;
mod connection_secret;
mod cost;
mod crashes;
mod credentials;
mod disks;
mod duplicates;
mod examples;
mod failover;
mod failures;
mod firewall;
mod formats;
mod hardship;
mod harness;
mod image;
mod image_host;
mod image_url;
mod import;
mod leaf_lifecycle;
mod limits;
mod machine_lifecycle;
mod network;
mod one_operator;
mod ownership;
mod process;
mod public_ip;
mod recovery;
mod replacement;
mod safety;
mod server;
mod server_fields;
mod ssh;
mod teardown;
mod templates;
mod tenancy;
mod user_data;
mod volume;
