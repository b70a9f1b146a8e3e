//! The chart's alerts and dashboard. The alerts are tried on what a real operator exports.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::process::Scratch;
use stackit_machine_dev::sim::Rights;
use stackit_machine_dev::tools::Tool;

const RELEASE: &str = r#"job="stackit-machine",namespace="default""#;

async fn rendered(kind: &str) -> Value {
    let on = json!({"enabled": true});
    let values = json!({"prometheusRule": on, "serviceMonitor": on, "grafanaDashboard": on});
    let objects = render_chart(values).await.unwrap();
    objects.into_iter().find(|it| it.kind() == kind).unwrap()
}

async fn promtool(verb: &str, dir: &Scratch, content: &Value) {
    let file = dir
        .write(&format!("{verb}.json"), content.to_string())
        .unwrap();
    let args = [verb, "rules", file.to_str().unwrap()];
    let promtool = Launch::of(Tool::Promtool.path().await.unwrap(), &args);
    promtool.stdout().await.unwrap();
}

/// The value of each series, with the labels that the ServiceMonitor adds.
async fn scrape(operator: &Operator) -> BTreeMap<String, f64> {
    let (_, text) = operator.get("/metrics").await.unwrap();
    let samples = text.lines().filter(|line| !line.starts_with('#'));
    let samples = samples.map(|line| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        let (name, labels) = series.split_once('{').unwrap_or((series, "}"));
        let series = format!("{name}{{{RELEASE},{labels}");
        (series, value.parse().unwrap())
    });
    samples.collect()
}

/// A test for promtool: if `operator` goes on for two hours as it does during the world's next few
/// calls to the cloud, exactly these alerts fire.
async fn case(world: &World, operator: &Operator, alerts: &[&str]) -> Value {
    let (before, calls) = (scrape(operator).await, world.sim.request_count());
    // The first of them may have been on their way since before the trouble began.
    let is_under_way = || world.sim.request_count() >= calls + 4;
    world.until("the cloud is called", is_under_way).await;

    let series = scrape(operator).await.into_iter().map(|(series, value)| {
        let step = match series.contains("_total{") {
            true => value - before.get(&series).unwrap_or(&0.0),
            false => 0.0,
        };
        json!({"series": series, "values": format!("{value}+{step}x120")})
    });
    let firing = alerts.iter().map(
        |alert| json!({"labels": format!(r#"{{alertname="StackitMachine{alert}"}}"#), "value": 1}),
    );
    json!({
        "name": format!("{alerts:?}"),
        "interval": "1m",
        "input_series": series.collect::<Vec<_>>(),
        "promql_expr_test": [{
            "expr": r#"group by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": "2h",
            "exp_samples": firing.collect::<Vec<_>>(),
        }],
    })
}

/// A [`case`] of an operator with the Ready Network `net`, once `trouble` has befallen it.
async fn troubled(alerts: &[&str], trouble: impl AsyncFnOnce(&World)) -> Value {
    let world = World::start().await;
    world.apply(object("Network", "net", json!({}))).await;
    world.ready("Network", "net").await;
    trouble(&world).await;
    let case = case(&world, &world.operator, alerts).await;
    world.finish().await;
    case
}

/// A [`case`] in which Prometheus reaches only a standby.
async fn standing_by(alerts: &[&str]) -> Value {
    let elected = World::setup().launch(|it| it.arg("--leader-elect"));
    let world = elected.start().await;
    world.apply(object("Network", "net", json!({}))).await;
    world.ready("Network", "net").await;
    let standby = world.add_operator(|it| it).await;
    let case = case(&world, &standby, alerts).await;
    world.finish().await;
    case
}

#[tokio::test]
async fn each_alert_fires_on_its_own_trouble_and_none_on_a_healthy_fleet() {
    let (dir, rules) = (Scratch::new().unwrap(), rendered("PrometheusRule").await);
    promtool("check", &dir, &rules["spec"]).await;

    let always =
        |effect| async move |world: &World| drop(world.sim.inject(Fault::on_any(effect).forever()));
    let cases = tokio::join!(
        troubled(&[], async |_| {}),
        standing_by(&["OperatorDown"]),
        troubled(&["ObjectsStalled"], async |world| {
            let missing = json!({"importId": PROJECT});
            world.apply(object("Network", "missing", missing)).await;
            world.condition("Network", "missing", "Stalled").await;
        }),
        troubled(&["ObjectsWaiting"], async |world| {
            world
                .sim
                .inject(Fault::on("create_network", Effect::ParkBefore));
            world.apply(object("Network", "slow", json!({}))).await;
            let is_sent = || world.sim.calls("create_network").len() == 2;
            world.until("the create is sent", is_sent).await;
        }),
        troubled(&["CloudFailing"], always(Effect::status(503))),
        troubled(&["Throttled"], always(Effect::throttle(1))),
        troubled(&["AccessDenied", "ObjectsStalled"], async |world| {
            let account = &world.sim.account().email;
            world.sim.set_rights(account, PROJECT, Rights::None);
            world.stalled("Network", "net", "AccessDenied").await;
        }),
    );
    let tests = json!({"rule_files": ["check.json"], "tests": cases});

    let expected = tests.items("/tests").iter();
    let expected = expected.flat_map(|it| it.items("/promql_expr_test/0/exp_samples"));
    let tried: BTreeSet<_> = expected.map(|it| it.text("/labels")).collect();
    assert_eq!(tried.len(), rules.items("/spec/groups/0/rules").len());
    promtool("test", &dir, &tests).await;
}

#[tokio::test]
async fn every_query_of_the_dashboard_is_valid() {
    let config_map = rendered("ConfigMap").await;
    let dashboard = config_map.text("/data/stackit-machine.json");
    let dashboard: Value =
        serde_json::from_str(&dashboard.replace("$__rate_interval", "5m")).unwrap();
    let targets = dashboard
        .items("/panels")
        .iter()
        .flat_map(|panel| panel.items("/targets"));
    let rules: Vec<_> = targets
        .enumerate()
        .map(|(n, it)| json!({"record": format!("query{n}"), "expr": it["expr"]}))
        .collect();

    assert!(!rules.is_empty());
    let groups = json!({"groups": [{"name": "dashboard", "rules": rules}]});
    promtool("check", &Scratch::new().unwrap(), &groups).await;
}

#[tokio::test]
async fn the_service_monitor_scrapes_the_port_of_the_service_that_the_alerts_name() {
    let (monitor, service) = (rendered("ServiceMonitor").await, rendered("Service").await);
    assert_eq!(
        monitor["spec"]["endpoints"][0]["port"],
        service["spec"]["ports"][0]["name"]
    );
    let labels = &service["metadata"]["labels"];
    assert_eq!(
        merged(
            labels.clone(),
            monitor["spec"]["selector"]["matchLabels"].clone()
        ),
        *labels
    );
    // The Prometheus Operator names the job after the Service.
    assert!(RELEASE.starts_with(&format!("job={:?}", service.name())));
}
