//! Real Argo CD, with the example Application and health check.

use serde_json::{Value, json};
use stackit_machine_dev::cluster::{Objects, Port};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::process::{Process, read_log, tail};
use stackit_machine_dev::tools::Tool;

use crate::example;

const APPLICATION: &str = "argoproj.io/v1alpha1/Application";
const SETTINGS: &str = "examples/argocd/argocd-cm.yaml";

const SECRET_AND_PROJECT: &str = "
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: only-for-this-test}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ['*']
  destinations: [{server: '*', name: '*', namespace: '*'}]
  clusterResourceWhitelist: [{group: '*', kind: '*'}]
";

/// Argo CD's controller, repository server and cache, and a Git repository for them.
struct ArgoCd<'a> {
    world: &'a World,
    objects: Objects,
    _processes: Vec<Process>,
    _ports: [Port; 4],
}

impl<'a> ArgoCd<'a> {
    async fn start(world: &'a World) -> Self {
        let objects = world.objects.in_namespace("argocd");
        world.apply(namespace("argocd")).await;
        world.apply(example(SETTINGS)).await;
        world
            .apply(schemaless_crd("Application", "applications"))
            .await;
        world
            .apply(schemaless_crd("AppProject", "appprojects"))
            .await;
        let established = ["wait", "--for=condition=Established", "crd", "--all"];
        world.cluster.kubectl(&established).await.unwrap();
        objects.apply(SECRET_AND_PROJECT).await.unwrap();

        let ports = [(); 4].map(|()| Port::reserve().unwrap());
        let [redis, repo, repo_metrics, metrics] = ports.each_ref().map(Port::number);
        let cache = format!("--redis 127.0.0.1:{redis}");
        let mut processes = Vec::new();
        for (tool, name, args) in [
            (
                Tool::RedisServer,
                "redis",
                format!("--bind 127.0.0.1 --port {redis}"),
            ),
            (
                Tool::Argocd,
                "argocd-repo-server",
                format!(
                    "{cache} --address 127.0.0.1 --port {repo} --disable-tls \
                 --metrics-address 127.0.0.1 --metrics-port {repo_metrics}"
                ),
            ),
            (
                Tool::Argocd,
                "argocd-application-controller",
                format!(
                    "{cache} -n argocd --repo-server 127.0.0.1:{repo} --repo-server-plaintext \
                 --metrics-port {metrics}"
                ),
            ),
        ] {
            let mut launch = world.tool(tool, &args.split(' ').collect::<Vec<_>>()).await;
            launch
                .env("ARGOCD_BINARY_NAME", name)
                .env("ARGOCD_FAKE_IN_CLUSTER", "true")
                .env("ARGOCD_GPG_ENABLED", "false");
            for folder in ["SSH_DATA_PATH", "TLS_DATA_PATH", "PLUGINSOCKFILEPATH"] {
                launch.env(&format!("ARGOCD_{folder}"), world.dir.path());
            }
            let (mut command, log) = (launch.command(), world.dir.join("argocd.log"));
            command.current_dir(world.dir.path());
            processes.push(Process::spawn_logged(&mut command, &log).unwrap());
        }
        let listens = || std::net::TcpStream::connect(("127.0.0.1", repo)).is_ok();
        world.until("the repository server listens", listens).await;
        Self {
            world,
            objects,
            _processes: processes,
            _ports: ports,
        }
    }

    /// Commits `machines`, and tells Argo CD as a webhook would. Returns the revision.
    async fn push(&self, machines: &[&Value]) -> String {
        let repository = self.world.dir.join("fleet");
        std::fs::create_dir_all(repository.join("machines")).unwrap();
        // Argo CD refuses to prune an Application down to nothing.
        let anchor =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "anchor"}});
        let documents: Vec<_> = [machines, &[&anchor]]
            .concat()
            .iter()
            .map(|it| it.to_string())
            .collect();
        std::fs::write(
            repository.join("machines/all.yaml"),
            documents.join("\n---\n"),
        )
        .unwrap();
        let git = async |args: &str| {
            let mut git = Launch::of("git".into(), &["-C", repository.to_str().unwrap()]);
            git.args.extend(args.split(' ').map(String::from));
            git.env("PATH", std::env::var_os("PATH").unwrap())
                .stdout()
                .await
                .unwrap()
        };
        git("init --initial-branch=main").await;
        git("add .").await;
        git("-c user.name=test -c user.email=test@example.com commit --message=Change").await;

        let here = json!({
            "metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}},
            "spec": {"source": {"repoURL": format!("file://{}", repository.display())}},
        });
        self.world
            .apply(merged(example("examples/argocd/application.yaml"), here))
            .await;
        git("rev-parse HEAD").await.trim().to_owned()
    }

    async fn until_synced(&self, revision: &str, health: &str) {
        let look = async || {
            let application = self.objects.get(APPLICATION, "machines").await.unwrap()?;
            let fields = [
                "sync/status",
                "sync/revision",
                "operationState/phase",
                "health/status",
            ];
            let state = fields.map(|field| application.text(&format!("/status/{field}")));
            (state == ["Synced", revision, "Succeeded", health]).then_some(())
        };
        self.world
            .eventually(&format!("Argo CD says Synced and {health}"), look)
            .await;
    }

    async fn syncs(&self) -> usize {
        let application = self.objects.get(APPLICATION, "machines").await.unwrap();
        application.unwrap().items("/status/history").len()
    }
}

impl Drop for ArgoCd<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}",
                tail(&read_log(&self.world.dir.join("argocd.log")), 40)
            );
        }
    }
}

fn schemaless_crd(kind: &str, plural: &str) -> Value {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.argoproj.io")},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

#[tokio::test]
async fn argo_cd_creates_resizes_degrades_and_prunes_a_machine_from_git() {
    let world = World::setup()
        .private_cluster()
        .namespace("machines")
        .start()
        .await;
    let argo = ArgoCd::start(&world).await;
    let web = |machine_type| {
        machine(
            "web",
            json!({"machineType": machine_type, "publicIp": true}),
        )
    };

    world.sim.hold(Collection::Server);
    let revision = argo.push(&[&web("g2i.2")]).await;
    argo.until_synced(&revision, "Progressing").await;
    world.sim.release(Collection::Server);
    argo.until_synced(&revision, "Healthy").await;
    assert_eq!(world.in_cloud(MACHINE, "web").await["status"], "ACTIVE");
    world.stays_quiet(3).await;
    argo.until_synced(&revision, "Healthy").await;

    let revision = argo.push(&[&web("g2i.4")]).await;
    argo.until_synced(&revision, "Healthy").await;
    assert_eq!(world.in_cloud(MACHINE, "web").await["machineType"], "g2i.4");

    argo.until_synced(&argo.push(&[&web("g2i.999")]).await, "Degraded")
        .await;

    argo.until_synced(&argo.push(&[]).await, "Healthy").await;
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    assert_eq!(argo.syncs().await, 4, "one a commit, with nothing to heal");
    drop(argo);
    world.finish().await;
}

#[tokio::test]
async fn one_health_check_knows_every_state_of_every_kind() {
    let world = World::setup().without_operator().start().await;
    let status = |observed: i64, holding: &[&str]| {
        let conditions = holding
            .iter()
            .map(|it| json!({"type": it, "status": "True", "message": it}));
        json!({"observedGeneration": observed, "conditions": conditions.collect::<Vec<_>>()})
    };
    for (kind, status, health, message) in [
        (
            MACHINE,
            Value::Null,
            "Progressing",
            "waiting for the operator",
        ),
        (
            "Network",
            status(-1, &[]),
            "Progressing",
            "waiting for the operator",
        ),
        (
            "Volume",
            status(1, &["Ready"]),
            "Progressing",
            "waiting for the operator",
        ),
        (
            "Image",
            status(1, &["Stalled"]),
            "Progressing",
            "waiting for the operator",
        ),
        (
            "Server",
            status(2, &["Reconciling"]),
            "Progressing",
            "Reconciling",
        ),
        (
            "SecurityGroup",
            status(2, &["Stalled"]),
            "Degraded",
            "Stalled",
        ),
        (
            "PublicIp",
            status(2, &["Ready", "Paused"]),
            "Suspended",
            "Paused",
        ),
        (
            "StackitMachine",
            status(2, &["Stalled", "Paused"]),
            "Suspended",
            "Paused",
        ),
        ("KeyPair", status(2, &["Ready"]), "Healthy", "Ready"),
        (
            "MachineTemplate",
            status(2, &["Ready", "Reconciling"]),
            "Progressing",
            "Reconciling",
        ),
    ] {
        let state = json!({"metadata": {"generation": 2}, "status": status});
        let manifest = merged(object(kind, "it", json!({})), state);
        let file = world
            .dir
            .write("object.json", manifest.to_string())
            .unwrap();
        let args = [
            "admin",
            "settings",
            "resource-overrides",
            "health",
            file.to_str().unwrap(),
        ];
        let mut argocd = world.tool(Tool::Argocd, &args).await;
        let said = argocd
            .flag("--argocd-cm-path", in_repository(SETTINGS))
            .stdout()
            .await
            .unwrap();
        let expected = format!("STATUS: {health}\nMESSAGE: {message}");
        assert!(said.contains(&expected), "{kind}: {said}");
    }
    world.finish().await;
}
