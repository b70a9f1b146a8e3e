use super::*;
use crate::leaf::testing::plan;

fn plan_in(situation: Situation, spec: &str, cloud: &str) -> String {
    let volumes = Default::default();
    plan::<Server>(spec, cloud, Observed { volumes, situation })
}

fn steady(missing: Vec<Step<String>>) -> Situation {
    let missing = missing.into_iter().map(|id| ("data".into(), id)).collect();
    let seen = updates::Observed {
        groups: Ok(Default::default()),
        disks: Ok(disks::Observed {
            missing,
            ..Default::default()
        }),
        left_address: Ok(None),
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
fn only_a_server_that_never_ran_is_made_again_after_a_shortage() {
    let (short, remake) = ("errorMessage: No valid host was found", "remake: it could not be started");
    let (later, keeps_disk) = (Some(Duration::from_secs(1)), "bootVolume: {deleteOnTermination: false}");
    for (spec, cloud, retry_in, expected) in [
        ("", short, None, remake),
        ("", short, later, "NoCapacity"),
        (keeps_disk, short, None, "NoCapacity"),
        ("", &format!("{short}, launchedAt: then"), None, "NoCapacity"),
        ("", "errorMessage: other", None, "Error"),
    ] {
        let (spec, cloud) = (format!("machineType: small, {spec}"), format!("{}, {cloud}", server("ERROR")));
        assert_eq!(plan_in(Situation::Failed { is_retry: false, retry_in }, &spec, &cloud), expected);
    }
}
