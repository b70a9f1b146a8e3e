//! A machine's service account, metadata and affinity group.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

const BACKUP: &str = "backup@sa.stackit.cloud";
const DEPLOY: &str = "deploy@sa.stackit.cloud";

async fn server_after(world: &World, edit: Value) -> Value {
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    world.in_cloud(MACHINE, "web").await
}

#[tokio::test]
async fn the_service_account_is_kept_in_sync_for_as_long_as_the_spec_names_one() {
    let world = World::start().await;
    let mails = |mails: Value| json!({"serviceAccountMails": mails});
    let web = world.ready_machine("web", mails(json!([BACKUP]))).await;
    let (sim, id) = (&world.sim, web.cloud_id());
    sim.perform("remove_service_account", &[id, BACKUP], Value::Null);
    let is_back = |server: &Value| server["serviceAccountMails"] == json!([BACKUP]);
    world.until_cloud("Server", id, is_back).await;

    for wanted in [json!([DEPLOY]), json!([]), json!([BACKUP]), Value::Null] {
        let server = server_after(&world, mails(wanted.clone())).await;
        assert_eq!(server.items("/serviceAccountMails"), wanted.items(""));
    }

    sim.perform("add_service_account", &[id, DEPLOY], Value::Null);
    let is_noted = |it: &Value| it["status"]["inherited"]["serviceAccountMails"] == json!([DEPLOY]);
    world.wait("Server", "web", "notes it", is_noted).await;
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn the_affinity_group_is_set_at_creation_and_metadata_follows_the_spec() {
    let world = World::start().await;
    let group = world.sim.add_affinity_group();
    let spec = json!({"affinityGroupId": group, "metadata": {"role": "web", "tier": "1"}});
    let web = world.ready_machine("web", spec).await;
    let foreign = json!({"metadata": {"by": "hand"}});
    let sim = &world.sim;
    sim.perform("update_server", &[web.cloud_id()], foreign);

    let edit = json!({"metadata": {"role": "a/b c", "tier": null}});
    let server = server_after(&world, edit).await;
    assert_eq!(server["metadata"], json!({"role": "a/b c", "by": "hand"}));
    assert_eq!(server["affinityGroup"], group);
    world.finish().await;
}
