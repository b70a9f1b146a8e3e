//! Consent, other people's resources, and secrets.

use serde_json::{Value, json};
use stackit_machine_dev::sim::{Collection::*, Effect, Fault};

use crate::run::{Probe, cloud};

#[tokio::test]
async fn it_says_what_it_will_create_and_takes_only_yes_for_an_answer() {
    for answer in ["", "\n", "no\n", "yes, but\n"] {
        let sim = cloud().await;
        let report = Probe::answering(&sim, "", answer).end().await;
        for text in [
            "2 servers",
            "t1.1",
            "1 backup",
            "--clean-up",
            "nothing was changed",
        ] {
            report.assert_failed_with(text);
        }
        assert!(sim.writes().is_empty());
    }
}

#[tokio::test]
async fn what_a_list_shows_without_this_runs_label_is_never_written_to() {
    let sim = cloud().await;
    let labels = json!({"machine-probe": "another"});
    let theirs = [json!({}), labels].map(|labels| {
        let image = json!({"name": "probe", "diskFormat": "raw", "labels": labels});
        sim.create(Image, image)
    });
    // After the first list, which finds the public image, the selector has no effect.
    let unselected = Effect::body(200, json!({"items": theirs}).to_string());
    sim.inject(Fault::on("list_images", unselected).nth(2).forever());
    let report = Probe::start(&sim, "--only images --create-grace 0s")
        .end()
        .await;
    assert_eq!(sim.list(Image), theirs, "{}", report.output);
    assert!(!sim.calls("delete_image").is_empty());
}

#[tokio::test]
async fn a_create_that_answers_with_somebody_elses_resource_does_not_have_it_deleted() {
    let sim = cloud().await;
    let theirs = sim.create(SecurityGroup, json!({"name": "theirs"}));
    let answer = Effect::body(201, theirs.to_string());
    sim.inject(Fault::on("create_security_group", answer).nth(3));
    let probe = Probe::start(&sim, "--only networks --create-grace 0s");
    let report = probe.end().await;
    assert_eq!(sim.list(SecurityGroup), [theirs], "{}", report.output);
}

#[tokio::test]
async fn an_error_that_quotes_the_token_is_printed_without_it() {
    let sim = cloud().await;
    let gate = sim.inject(Fault::on("list_zones", Effect::ParkBefore));
    let probe = Probe::start(&sim, "--only images");
    probe.until(gate.reached()).await;
    let token = sim.secrets().into_iter().find(|it| it.starts_with("eyJ"));
    let quoting = Effect::error(403, &format!("{} may not", token.unwrap()));
    sim.inject(Fault::on("create_image", quoting));
    gate.release();
    probe
        .end()
        .await
        .assert_failed_with("403: [secret] may not");
}

#[tokio::test]
async fn a_failed_upload_is_printed_without_its_url_or_reply() {
    for effect in [Effect::Disconnect, Effect::body(403, "signature=bad")] {
        let sim = cloud().await;
        sim.inject(Fault::on("upload_image", effect).forever());
        let report = Probe::start(&sim, "--only images").end().await;
        report.assert_failed_with("failed: images");
        assert!(!report.output.contains("signature"), "{}", report.output);
        report.assert_nothing_left(&sim);
    }
}

#[tokio::test]
async fn a_key_that_cannot_log_in_is_reported_and_not_quoted() {
    let sim = cloud().await;
    let whole = sim.key_json();
    let mut nameless: Value = serde_json::from_str(&whole).unwrap();
    nameless["credentials"]["iss"].take();
    sim.revoke_key(&sim.account());
    for (key, problem) in [
        (&whole[..whole.len() - 1], "the key is not JSON"),
        (&nameless.to_string(), "the key has no credentials.iss"),
        (&whole, "the login gave 400"),
    ] {
        let report = Probe::with_key(&sim, "", "yes\n", key).end().await;
        report.assert_failed_with(problem);
    }
    assert_eq!(sim.request_count(), 1);
}
