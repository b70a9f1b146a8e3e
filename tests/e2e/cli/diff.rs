//! `diff`, against machines that run.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

use super::{items, redis_template, steady, with_file};

async fn diff(world: &World, title: &str, manifests: &[&Value]) -> String {
    let output = with_file(world, &["diff"], manifests).await;
    format!("# {title}\n{}\n", steady(world, &output))
}

#[tokio::test]
async fn diff_says_what_each_edit_would_do_and_does_none_of_it() {
    let world = World::start().await;
    let disks = json!([
        {"name": "data", "size": 10},
        {"name": "scratch", "size": 10, "deletionPolicy": "Delete"},
    ]);
    let web = machine(
        "web",
        json!({"volumes": disks, "publicIp": true, "userData": SECRET_MARK}),
    );
    let mut seen = diff(&world, "new", &[&web]).await;
    assert_eq!(world.find(MACHINE, "web").await, None);

    world.apply(web.clone()).await;
    let last_applied = "kubectl.kubernetes.io/last-applied-configuration";
    world
        .annotate(MACHINE, "web", last_applied, &web.to_string())
        .await;
    let before = world.ready(MACHINE, "web").await;
    let writes = world.cloud_writes();
    let (image, user_data) = (json!({"name": "Debian 12"}), format!("new {SECRET_MARK}"));
    for (title, edit) in [
        ("unchanged", json!({})),
        ("resized", json!({"machineType": "g2i.4"})),
        ("stopped", json!({"powerState": "Inactive"})),
        ("fields removed", json!({"volumes": null, "publicIp": null})),
        ("new image, refused", json!({"image": image})),
        (
            "new image",
            json!({"image": image, "updatePolicy": "Replace"}),
        ),
        (
            "new user data",
            json!({"userData": user_data, "updatePolicy": "Replace"}),
        ),
        ("paused", json!({"paused": true, "machineType": "g2i.4"})),
    ] {
        let edited = merged(web.clone(), json!({"spec": edit}));
        seen += &diff(&world, title, &[&edited]).await;
    }
    world.apply(object("Network", "other", json!({}))).await;
    let network = object("Network", "other", json!({"labels": {"team": "web"}}));
    seen += &diff(
        &world,
        "a leaf, and a name that is taken",
        &[&network, &machine("other", json!({}))],
    )
    .await;
    assert!(!seen.contains(SECRET_MARK), "{seen}");
    insta::assert_snapshot!("edits", seen);

    let resized = merged(web, json!({"spec": {"machineType": "g2i.4"}}));
    let plans = items(&with_file(&world, &["diff", "-o", "json"], &[&resized]).await);
    assert_eq!(plans[0]["changes"][1]["action"], "restart");

    world.ready("Network", "other").await;
    assert_eq!(world.get(MACHINE, "web").await["spec"], before["spec"]);
    assert_eq!(
        world.get("Server", "web").await["metadata"]["generation"],
        1
    );
    assert_eq!(world.cloud_writes().len(), writes.len() + 1);
    world.finish().await;
}

#[tokio::test]
async fn an_edit_of_a_template_shows_on_its_machines_with_secrets_masked() {
    let world = World::start().await;
    let template = redis_template(&world);
    let cache = object(
        MACHINE,
        "cache",
        json!({"template": {"name": template.name()}}),
    );
    let mut seen = diff(&world, "no template", &[&cache]).await;
    seen += &diff(&world, "new", &[&template, &cache]).await;

    world.apply(template.clone()).await;
    world.apply(cache.clone()).await;
    world.ready(MACHINE, "cache").await;
    seen += &diff(&world, "unchanged", &[&template, &cache]).await;

    let values = json!({"spec": {"template": {"values": {"maxMemory": "2gb"}}}});
    seen += &diff(&world, "new values", &[&merged(cache, values)]).await;
    for (title, from, to) in [
        ("the template resizes", "m2i.2", "g2i.4"),
        ("the template would replace", "Ubuntu 24.04", "Debian 12"),
    ] {
        let edited = serde_json::from_str(&template.to_string().replace(from, to)).unwrap();
        seen += &diff(&world, title, &[&edited]).await;
    }
    insta::assert_snapshot!("templates", seen);
    world.remove("MachineTemplate", template.name()).await;
    world.finish().await;
}

#[tokio::test]
async fn an_images_signed_url_is_masked_wherever_it_is_written() {
    let world = World::setup().without_operator().start().await;
    let manifests = |signature: &str| {
        let url = format!("https://images.example.com/{SECRET_MARK}/os.raw?sig={signature}");
        let source = json!({"diskFormat": "raw", "source": {"url": url}});
        let patch = json!([{"op": "add", "path": "/spec/source/url", "value": url}]);
        let web = json!({
            "image": {"name": null, "url": url, "diskFormat": "raw"},
            "overrides": [{"kind": "Image", "patch": patch}],
            "metadata": {"mirror": format!("https://mirror.example.com/os.raw?sig={signature}")},
        });
        [object("Image", "os", source), machine("web", web)]
    };
    for manifest in manifests("old-signature") {
        world.apply(manifest).await;
    }
    let [image, web] = manifests("new-signature");
    let seen = diff(&world, "signed again", &[&image, &web]).await;
    assert!(
        !seen.contains("-signature") && !seen.contains(SECRET_MARK),
        "{seen}"
    );
    assert_eq!(seen.matches("*** (after)").count(), 3, "{seen}");
    world.finish().await;
}
