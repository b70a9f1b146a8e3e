use base64::prelude::{BASE64_STANDARD, Engine};
use prometheus_client::registry::Registry;
use stackit_machine::stackit::ErrorKind::*;
use stackit_machine::stackit::wire::{NewServer, Server};
use stackit_machine_dev::sim::{Collection, Effect, Fault};

use super::*;

#[tokio::test]
async fn retry_after_pauses_every_call_of_that_credential_and_no_other() {
    let (sim, throttled) = start().await;
    sim.inject(Fault::on_reads(Effect::throttle(200)));
    let error = read(&throttled).await.unwrap_err();
    assert_eq!(error.retry_after(), Some(Duration::from_secs(200)));

    let error = write(&throttled.clone()).await.unwrap_err();
    assert!(error.kind() == Throttled && !error.may_have_happened());
    assert!(sim.writes().is_empty());
    write(&client(&sim, key(&sim, &sim.new_account().key_json)))
        .await
        .unwrap();

    skip(200).await;
    write(&throttled).await.unwrap();
}

#[tokio::test]
async fn a_bare_429_pauses_briefly_unless_it_is_about_quota() {
    let (sim, client) = start().await;
    sim.inject(Fault::on_writes(Effect::error(
        429,
        "Quota exceeded for networks",
    )));
    let error = write(&client).await.unwrap_err();
    assert_eq!((error.kind(), error.retry_after()), (Quota, None));

    sim.inject(Fault::on_writes(Effect::body(429, "")));
    let error = write(&client).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.retry_after()),
        (Throttled, Some(Duration::from_secs(2)))
    );
}

#[tokio::test]
async fn a_failed_write_is_sent_once_and_says_whether_it_may_have_happened() {
    let (sim, client) = start().await;
    for (effect, kind, may_have_happened) in [
        (Effect::status(400), Invalid, false),
        (Effect::html(403), Forbidden, false),
        (Effect::status(404), NotFound, false),
        (Effect::status(409), Conflict, false),
        (Effect::status(408), Transient, true),
        (Effect::body(307, ""), Transient, true),
        (Effect::html(502), Transient, true),
        (Effect::html(200), Transient, true),
        (Effect::body(202, "{}"), Transient, true),
        (Effect::FailAfterWork(504), Transient, true),
        (Effect::LoseReply, Transient, true),
        (Effect::Truncate, Transient, true),
    ] {
        let before = sim.writes().len();
        sim.inject(Fault::on_writes(effect.clone()));
        let error = write(&client).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.may_have_happened()),
            (kind, may_have_happened),
            "{effect:?}"
        );
        assert_eq!(sim.writes().len(), before + 1, "{effect:?}");
        assert!(!error.to_string().contains("<html>"), "{error}");
    }
}

#[tokio::test]
async fn a_write_that_is_never_answered_times_out() {
    let (sim, client) = start().await;
    let hang = sim.inject(Fault::on_writes(Effect::Hang));
    let wait = async {
        hang.reached().await;
        skip(31).await;
    };
    let error = tokio::join!(write(&client), wait).0.unwrap_err();
    assert!(
        error.may_have_happened() && error.to_string().ends_with("timed out"),
        "{error}"
    );
}

#[tokio::test]
async fn a_list_has_three_minutes_to_begin_and_any_other_read_half_of_one() {
    let (sim, client) = start().await;
    let id = write(&client).await.unwrap().id;
    let answer_after = async |seconds| {
        let slow = sim.inject(Fault::on_reads(Effect::ParkBefore));
        slow.reached().await;
        skip(seconds).await;
        slow.release();
    };
    let (_, listed) = tokio::join!(biased; answer_after(150), read(&client));
    assert_eq!(listed.unwrap().len(), 1);

    let scope = scope();
    let (_, listed) = tokio::join!(biased; answer_after(181), read(&client));
    let (_, got) = tokio::join!(biased; answer_after(31), client.get::<Network>(&scope, &id));
    for error in [listed.unwrap_err(), got.unwrap_err()] {
        assert!(error.to_string().ends_with("timed out"), "{error}");
    }
}

#[tokio::test]
async fn only_a_404_from_the_api_itself_means_gone() {
    let (sim, client) = start().await;
    let id = write(&client).await.unwrap().id;
    for effect in [
        Effect::status(403),
        Effect::status(410),
        Effect::html(404),
        Effect::body(200, "{}"),
        Effect::Truncate,
    ] {
        sim.inject(Fault::on_reads(effect.clone()).times(2));
        assert!(
            client.get::<Network>(&scope(), &id).await.is_err(),
            "{effect:?}"
        );
        assert!(read(&client).await.is_err(), "{effect:?}");
    }
    assert_eq!(
        client
            .get::<Network>(&scope(), &id)
            .await
            .unwrap()
            .unwrap()
            .name,
        "net"
    );
    sim.remove(Collection::Network, &id);
    assert_eq!(client.get::<Network>(&scope(), &id).await.unwrap(), None);
}

#[tokio::test]
async fn an_error_never_repeats_user_data() {
    let (sim, client) = start().await;
    let encoded = BASE64_STANDARD.encode("password: c0rrect-h0rse");
    let server = NewServer {
        user_data: Some(encoded.clone()),
        ..Default::default()
    };
    let quoting = format!("bad userData '{encoded}' near 'password: c0rrect'");
    sim.inject(Fault::on_writes(Effect::error(400, &quoting)));
    let outcome = client
        .send(
            &scope(),
            &Request::create::<Server>(&server),
            Priority::Normal,
        )
        .await;
    let error = outcome.err().unwrap();
    assert_eq!(
        error.to_string(),
        "STACKIT answered 400: bad userData '[hidden]' near '[hidden]'"
    );
    assert!(error.request_id().is_some_and(|id| id.starts_with("req-")));
}

#[tokio::test]
async fn calls_are_counted_by_operation_and_status() {
    let (sim, _) = start().await;
    let mut registry = Registry::default();
    let connector = Connector::new(endpoints(&sim), 1000.0, Metrics::register(&mut registry));
    let client = connector.unwrap().client(key(&sim, &sim.key_json()));
    sim.inject(Fault::on_reads(Effect::throttle(200)));
    write(&client).await.unwrap();
    read(&client).await.unwrap_err();
    read(&client).await.unwrap_err();

    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
    for line in [
        r#"cloud_requests_total{operation="create_network",status="202"} 1"#,
        r#"cloud_requests_total{operation="list_network",status="429"} 1"#,
        "cloud_pauses_total 1",
        "cloud_throttled_total 1",
    ] {
        assert!(text.contains(line), "{line} is not in\n{text}");
    }
}
