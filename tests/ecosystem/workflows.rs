//! The GitHub workflows, and the script that packages the chart for them.

use serde_json::Value;
use stackit_machine_dev::cluster::Manifest;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::process::Scratch;
use stackit_machine_dev::tools::Tool;

use crate::example;

const RUST: &str = env!("CARGO_PKG_RUST_VERSION");

fn workflows() -> [Value; 2] {
    ["ci", "release"].map(|name| example(&format!(".github/workflows/{name}.yaml")))
}

fn matches(pattern: &str, text: &str) -> Vec<String> {
    let pattern = regex::Regex::new(pattern).unwrap();
    let found = pattern.find_iter(text);
    found.map(|it| it.as_str().to_owned()).collect()
}

#[tokio::test]
async fn actionlint_accepts_the_workflows_and_their_scripts() {
    let shellcheck = Tool::Shellcheck.path().await.unwrap();
    let mut actionlint = Launch::of(Tool::Actionlint.path().await.unwrap(), &[]);
    actionlint.flag("-shellcheck", shellcheck.display());
    for workflow in std::fs::read_dir(in_repository(".github/workflows")).unwrap() {
        actionlint.arg(workflow.unwrap().path().to_str().unwrap());
    }
    assert_eq!(actionlint.stdout().await.unwrap(), "");
}

#[test]
fn every_build_uses_the_rust_that_the_manifest_names() {
    let mut texts = std::fs::read_to_string(in_repository("Dockerfile")).unwrap();
    for workflow in workflows() {
        assert_eq!(workflow["env"]["RUSTUP_TOOLCHAIN"], RUST);
        texts += &workflow.to_string();
    }
    let mut images = matches(r"rust:[\d.]+", &texts);
    images.dedup();
    assert_eq!(images, [format!("rust:{RUST}")]);
}

#[test]
fn every_linux_job_runs_on_one_release_of_ubuntu() {
    let texts = workflows().map(|it| it.to_string()).concat();
    let mut runners = matches(r"ubuntu-[\w.]+", &texts);
    runners.dedup();
    assert_eq!(runners.len(), 1, "{runners:?}");
}

#[tokio::test]
async fn the_published_chart_names_the_published_image() {
    let [_, release] = workflows();
    let publishing = release["jobs"]["publish"].to_string();
    assert!(publishing.contains(".ci/chart"), "{publishing}");

    let (dir, helm) = (Scratch::new().unwrap(), Tool::Helm.path().await.unwrap());
    let (image, folder) = ("registry.example/team/operator", dir.path().display());
    let args = [image, &folder.to_string()];
    let mut script = Launch::of(in_repository(".ci/chart").into(), &args);
    let path = format!("{}:/usr/bin:/bin", helm.parent().unwrap().display());
    script.env("PATH", path).env("HOME", dir.path());
    script.stdout().await.unwrap();

    let version = env!("CARGO_PKG_VERSION");
    let package = format!("{folder}/stackit-machine-{version}.tgz");
    let mut template = Launch::of(helm, &["template", &package]);
    let rendered = template.env("HOME", dir.path()).stdout().await.unwrap();
    let objects = rendered.documents().unwrap();
    let deployment = objects.iter().find(|it| it.kind() == "Deployment").unwrap();
    assert_eq!(
        deployment.text("/spec/template/spec/containers/0/image"),
        format!("{image}:{version}")
    );
}
