//! The pinned version of each tool, and where it comes from.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    Etcd,
    KubeApiserver,
    KubeControllerManager,
    OldestKubeApiserver,
    OldestKubeControllerManager,
    Kubectl,
    Helm,
    Argocd,
    Flux,
    RedisServer,
    Promtool,
    Actionlint,
    Shellcheck,
}

#[derive(Clone, Copy)]
pub(super) struct Pin<'a> {
    pub program: &'a str,
    pub version: &'a str,
    /// `None` where conda-forge doesn't have the program.
    pub conda_package: Option<&'a str>,
    /// `None` where the makers publish no binary with a checksum.
    pub release: Option<Release<'a>>,
}

/// The makers' own download. `{program}`, `{version}`, `{os}` and `{arch}` are filled in.
#[derive(Clone, Copy)]
pub(super) struct Release<'a> {
    /// The URL of the folder that holds `file` and `checksums`.
    pub folder: &'a str,
    pub file: &'a str,
    pub checksums: &'a str,
    /// The program's path inside `file`, if that is a gzipped tar archive.
    pub member: Option<&'a str>,
}

const KUBERNETES_VERSION: &str = "1.34.3";
/// A release of the oldest minor version that the chart admits.
const OLDEST_KUBERNETES_VERSION: &str = "1.31.4";

const KUBERNETES: Release = Release {
    folder: "https://dl.k8s.io/release/v{version}/bin/{os}/{arch}",
    file: "{program}",
    checksums: "{program}.sha256",
    member: None,
};

const ETCD: Release = Release {
    folder: "https://github.com/etcd-io/etcd/releases/download/v{version}",
    file: "etcd-v{version}-{os}-{arch}.tar.gz",
    checksums: "SHA256SUMS",
    member: Some("etcd-v{version}-{os}-{arch}/etcd"),
};

const HELM: Release = Release {
    folder: "https://get.helm.sh",
    file: "helm-v{version}-{os}-{arch}.tar.gz",
    checksums: "helm-v{version}-{os}-{arch}.tar.gz.sha256sum",
    member: Some("{os}-{arch}/helm"),
};

const ARGOCD: Release = Release {
    folder: "https://github.com/argoproj/argo-cd/releases/download/v{version}",
    file: "argocd-{os}-{arch}",
    checksums: "cli_checksums.txt",
    member: None,
};

const FLUX: Release = Release {
    folder: "https://github.com/fluxcd/flux2/releases/download/v{version}",
    file: "flux_{version}_{os}_{arch}.tar.gz",
    checksums: "flux_{version}_checksums.txt",
    member: Some("flux"),
};

const PROMETHEUS: Release = Release {
    folder: "https://github.com/prometheus/prometheus/releases/download/v{version}",
    file: "prometheus-{version}.{os}-{arch}.tar.gz",
    checksums: "sha256sums.txt",
    member: Some("prometheus-{version}.{os}-{arch}/promtool"),
};

const ACTIONLINT: Release = Release {
    folder: "https://github.com/rhysd/actionlint/releases/download/v{version}",
    file: "actionlint_{version}_{os}_{arch}.tar.gz",
    checksums: "actionlint_{version}_checksums.txt",
    member: Some("actionlint"),
};

impl Tool {
    pub(super) fn pin(self) -> Pin<'static> {
        let pin = |program, version, conda_package, release| Pin {
            program,
            version,
            conda_package: Some(conda_package),
            release,
        };
        let kubernetes =
            |program, package| pin(program, KUBERNETES_VERSION, package, Some(KUBERNETES));
        let oldest = |tool: Self| Pin {
            version: OLDEST_KUBERNETES_VERSION,
            ..tool.pin()
        };
        match self {
            Self::Etcd => pin("etcd", "3.4.16", "etcd", Some(ETCD)),
            Self::KubeApiserver => kubernetes("kube-apiserver", "kubernetes-server"),
            Self::KubeControllerManager => {
                kubernetes("kube-controller-manager", "kubernetes-server")
            }
            Self::OldestKubeApiserver => oldest(Self::KubeApiserver),
            Self::OldestKubeControllerManager => oldest(Self::KubeControllerManager),
            Self::Kubectl => kubernetes("kubectl", "kubernetes-client"),
            Self::Helm => pin("helm", "4.2.0", "kubernetes-helm", Some(HELM)),
            Self::Argocd => pin("argocd", "3.4.3", "argocd-cli", Some(ARGOCD)),
            Self::Flux => pin("flux", "2.8.8", "flux", Some(FLUX)),
            Self::RedisServer => pin("redis-server", "8.8.0", "redis-server", None),
            Self::Promtool => Pin {
                program: "promtool",
                version: "2.42.0",
                conda_package: None,
                release: Some(PROMETHEUS),
            },
            Self::Actionlint => pin("actionlint", "1.7.12", "actionlint", Some(ACTIONLINT)),
            Self::Shellcheck => pin("shellcheck", "0.11.0", "shellcheck", None),
        }
    }
}

impl Pin<'_> {
    /// Fills a pattern of [`Release`], with Go's names for this platform.
    pub fn fill(&self, pattern: &str) -> String {
        let os = match std::env::consts::OS {
            "macos" => "darwin",
            other => other,
        };
        pattern
            .replace("{program}", self.program)
            .replace("{version}", self.version)
            .replace("{os}", os)
            .replace("{arch}", go_arch())
    }
}

/// What Go calls this processor.
pub fn go_arch() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}
