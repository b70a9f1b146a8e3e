use super::*;
use crate::{leaf::testing::plan, reconcile::Blocked};

fn plan_in(situation: Situation, spec: &str, cloud: &str) -> String {
    let volumes = Default::default();
    plan::<Server>(spec, cloud, Observed { volumes, situation })
}

fn steady(missing: Vec<Step<String>>) -> Situation {
    let missing = missing.into_iter().map(|id| ("data".into(), id)).collect();
    let seen = updates::Observed {
        groups: Ok(groups::Observed::OnServer(Default::default())),
        interfaces: Ok(Default::default()),
        disks: Ok(disks::Observed {
            missing,
            ..Default::default()
        }),
        address: Ok(address::Observed::Nothing),
        type_fits: Ok(()),
        refusals: Default::default(),
    };
    Situation::Steady(Built::default(), seen.into())
}

/// A steady server of the type `small`, whose labels are up to date.
fn server(state: &str) -> String {
    let build = crate::api::server_build(&serde_json::json!({}));
    format!("status: {state}, machineType: small, labels: {{sostackit.dev.build: '{build}'}}")
}

#[test]
#[rustfmt::skip]
fn power_and_size_converge_in_an_order_that_stackit_allows() {
    for (state, power, machine_type, expected) in [
        ("ACTIVE", "Active", "small", "nothing"),
        ("ACTIVE", "Inactive", "small", "stop"),
        ("ACTIVE", "Deallocated", "small", "deallocate"),
        ("ACTIVE", "Deallocated", "large", "resize to large"),
        ("INACTIVE", "Active", "large", "resize to large"),
        ("INACTIVE", "Active", "small", "start"),
        ("INACTIVE", "Inactive", "small", "nothing"),
        ("INACTIVE", "Deallocated", "small", "deallocate"),
        ("DEALLOCATED", "Deallocated", "small", "nothing"),
        ("DEALLOCATED", "Deallocated", "large", "start"),
        ("DEALLOCATED", "Inactive", "small", "start"),
        ("MIGRATING, powerStatus: RUNNING", "Active", "small", "nothing"),
        ("MIGRATING, powerStatus: RUNNING", "Active", "large", "Transitioning"),
        ("BACKING-UP, powerStatus: STOPPED", "Inactive", "small", "nothing"),
        ("BACKING-UP, powerStatus: STOPPED", "Active", "small", "Transitioning"),
        ("ACTIVE, powerStatus: CRASHED", "Inactive", "small", "stop"),
    ] {
        let spec = format!("powerState: {power}, machineType: {machine_type}");
        let planned = plan_in(steady(vec![]), &spec, &server(state));
        assert_eq!(planned, expected, "{state} to {spec}");
    }
}

#[test]
#[rustfmt::skip]
fn a_missing_disk_holds_up_nothing_but_one_being_attached_does() {
    let missing = || Err(Blocked::waiting_for_reference(""));
    for (spec, disks, expected) in [
        ("powerState: Inactive", vec![missing()], "stop"),
        ("", vec![missing()], "WaitingForReference"),
        ("", vec![missing(), Ok("v".into())], "attach volume v (data)"),
        ("powerState: Inactive", vec![Err(Blocked::transitioning(""))], "Transitioning"),
    ] {
        assert_eq!(plan_in(steady(disks), spec, &server("ACTIVE")), expected);
    }
}

#[test]
#[rustfmt::skip]
fn a_server_is_replaced_only_if_that_is_allowed_and_its_successor_can_be_made() {
    let unfit = || Err(Blocked::invalid_reference(""));
    for (spec, is_asked_for, checks, expected) in [
        ("", false, Ok(()), "ReplacementRequired"),
        ("", true, Ok(()), "remake: its Server object was deleted"),
        ("", true, unfit(), "InvalidReference"),
        ("updatePolicy: Replace", false, Ok(()), "remake: a create-only field was edited"),
        ("updatePolicy: Replace", false, unfit(), "InvalidReference"),
    ] {
        let seen = replacement::Observed { is_asked_for, checks, differences: None, is_outdated: true };
        assert_eq!(plan_in(Situation::ToReplace(seen), spec, "status: ACTIVE"), expected);
    }
}

#[test]
#[rustfmt::skip]
fn only_a_server_that_never_ran_is_made_again() {
    let (short, aborted) = ("errorMessage: No valid host was found", "errorMessage: Failed to allocate the network(s)");
    for (spec, cloud, expected) in [
        ("machineType: small", short, "Unlimited"),
        ("machineType: large", short, "remake: it could not be started"),
        ("machineType: small, bootVolume: {deleteOnTermination: false}", short, "OnRequest"),
        ("machineType: small", &format!("{short}, launchedAt: then"), "NoCapacity"),
        ("machineType: small", &format!("{aborted}, nics: [{{nicId: nic}}]"), "AFew"),
        ("machineType: small", &format!("{aborted}, launchedAt: then"), "Error"),
        ("machineType: large", "errorMessage: other", "AFew if watched"),
        ("machineType: small", "errorMessage: other, nics: [{nicId: nic}]", "Error"),
    ] {
        let cloud = format!("{}, {cloud}", server("ERROR"));
        assert_eq!(plan_in(Situation::Failed, spec, &cloud), expected, "{spec} on {cloud}");
    }
}
