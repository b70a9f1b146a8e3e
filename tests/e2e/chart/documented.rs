//! The commands that the docs give, run as they are written there.

use std::fs;

use serde_json::json;
use stackit_machine_dev::cluster::Options;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::tools::Tool;

use super::life::bare_cluster;

const MACHINE_CRD: &str = "charts/stackit-machine/files/crds/stackitmachines.yaml";

/// The first command on a page that starts like this.
fn documented(page: &str, start: &str) -> String {
    let text = fs::read_to_string(in_repository(page)).unwrap();
    let text = text.replace("\\\n", "");
    let command = text.lines().find(|line| line.starts_with(start));
    command.expect("the page has the command").into()
}

/// Runs a shell command in the world's folder, with our binary and the tools on the path.
async fn shell(world: &World, command: &str) {
    let programs = [
        operator_binary().await,
        Tool::Helm.path().await,
        Tool::Kubectl.path().await,
    ];
    let folders = programs.map(|it| it.unwrap().parent().unwrap().display().to_string());
    let script = format!("cd \"$HOME\" && {command}");
    Launch::of("/bin/sh".into(), &["-c", &script])
        .env("PATH", folders.join(":") + ":/usr/bin:/bin")
        .env("KUBECONFIG", world.kubeconfig())
        .env("HOME", world.dir.path())
        .stdout()
        .await
        .unwrap();
}

#[tokio::test]
async fn the_chart_installs_and_upgrades_over_the_crds_of_a_trial() {
    let world = bare_cluster(Options::default()).await;
    shell(&world, &format!("cp -R '{}' .", in_repository("charts"))).await;
    shell(&world, &documented("README.md", "stackit-machine crds")).await;

    // Each time the chart is of a later release, which changes a field that kubectl has set.
    for (command, old, new) in [
        ("helm install", "- svm", "- later"),
        ("helm upgrade", "The desired state.", "The wish."),
    ] {
        let text = fs::read_to_string(world.dir.join(MACHINE_CRD)).unwrap();
        world
            .dir
            .write(MACHINE_CRD, text.replace(old, new))
            .unwrap();
        shell(&world, &documented("docs/install.md", command)).await;
    }
    let name = "stackitmachines.compute.sostackit.dev";
    let crd = world.get("CustomResourceDefinition", name).await;
    assert_eq!(crd["spec"]["names"]["shortNames"], json!(["later"]));
    assert!(crd["spec"].to_string().contains("The wish."));
    world.finish().await;
}
