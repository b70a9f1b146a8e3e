//! The Flux examples. Flux's controllers don't run here; Helm's `--wait` judges status as they do.

use serde_json::{Value, json};
use stackit_machine_dev::cluster::Manifest;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::tools::Tool;

async fn flux(world: &World, args: &[&str]) -> Vec<Value> {
    let output = world.tool(Tool::Flux, args).await.stdout().await;
    output.unwrap().documents().unwrap()
}

/// What the example's Kustomization makes of a folder.
async fn build(world: &World, folder: &str) -> Vec<Value> {
    let file = in_repository("examples/flux/machines.yaml");
    let command = ["build", "kustomization", "machines", "--dry-run"];
    flux(
        world,
        &[
            &command[..],
            &["--kustomization-file", &file, "--path", folder],
        ]
        .concat(),
    )
    .await
}

#[tokio::test]
async fn the_examples_build_and_are_accepted_by_the_crds_of_flux() {
    let world = World::start().await;
    for crd in flux(
        &world,
        &[
            "install",
            "--export",
            "--components=source-controller,kustomize-controller,helm-controller",
        ],
    )
    .await
    {
        if crd.kind() == "CustomResourceDefinition" {
            world.apply(crd).await;
        }
    }
    let here = json!({"metadata": {"namespace": world.namespace}});

    let objects = build(&world, &in_repository("examples/flux")).await;
    let mut kinds: Vec<_> = objects.iter().map(Value::kind).collect();
    kinds.sort();
    assert_eq!(kinds, ["GitRepository", "HelmRelease", "Kustomization"]);
    let established = [
        "wait",
        "--for=condition=Established",
        "crd",
        "-l",
        "app.kubernetes.io/part-of=flux",
    ];
    world.cluster.kubectl(&established).await.unwrap();
    for object in &objects {
        world.apply(merged(object.clone(), here.clone())).await;
    }

    let fleet = world.dir.join("fleet");
    std::fs::create_dir(&fleet).unwrap();
    std::fs::copy(
        in_repository("examples/machine.yaml"),
        fleet.join("web.yaml"),
    )
    .unwrap();
    let machine = build(&world, fleet.to_str().unwrap()).await.remove(0);
    let applied = world.apply(merged(machine, here)).await;
    assert_eq!(applied.kstatus(), Kstatus::InProgress);
    assert_eq!(
        world.ready(MACHINE, applied.name()).await.kstatus(),
        Kstatus::Current
    );
    world.finish().await;
}

/// Flux upgrades only when the chart's version changes, so a branch would never be followed.
#[tokio::test]
async fn the_example_takes_chart_and_image_from_this_release() {
    let text = std::fs::read_to_string(in_repository("examples/flux/operator.yaml")).unwrap();
    let [source, release] = &text.documents().unwrap()[..] else {
        panic!("the example is a source and a release");
    };
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(source["spec"]["ref"], json!({"tag": format!("v{version}")}));
    assert_eq!(
        in_repository(release.text("/spec/chart/spec/chart")),
        chart()
    );

    let values = &release["spec"]["values"];
    let objects = render_chart(values.clone()).await.unwrap();
    let deployment = objects.iter().find(|it| it.kind() == "Deployment").unwrap();
    assert_eq!(
        deployment.text("/spec/template/spec/containers/0/image"),
        format!("{}:{version}", values.text("/image/repository"))
    );
}
