//! What all trials of one run share.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::{Router, routing::get};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::cluster::{self, Cluster};
use crate::harness::{self, Cascade, Json, operator_binary};

/// The name of the MachineTemplate that every stage has.
pub const TEMPLATE: &str = "trial";

const MACHINE_CRD: &str = "stackitmachines.compute.sostackit.dev";
const IMPORT_ID: &str =
    "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/importId";

/// Past the operator's longest backoff. Only a failing trial waits this long.
const PATIENCE_SECONDS: u64 = 180;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// The operator's binary, such as target/release/stackit-machine [default: a debug build]
    #[arg(long, value_name = "PATH")]
    pub operator: Option<PathBuf>,
    /// A folder of CRDs to use in place of those in crds/, to go with an older operator
    #[arg(long, value_name = "DIR")]
    pub crds: Option<PathBuf>,
    /// Keep new resources out of lists for good, to see the check for duplicates fire
    #[arg(long)]
    pub blind: bool,
    /// How long the operator gets to converge [default: 180]
    #[arg(long, value_name = "SECONDS")]
    pub patience: Option<u64>,
}

/// A control plane, an operator binary, and a host that serves a disk image.
pub struct Stage {
    pub cluster: Arc<Cluster>,
    /// Whether the CRDs know a machine's `importId`.
    pub has_import_id: bool,
    pub(super) program: PathBuf,
    pub(super) blind: bool,
    pub(super) patience: Duration,
    pub(super) image_host: SocketAddr,
    _image_server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Stage {
    /// On a control plane of its own.
    pub async fn start(options: Options) -> Result<Self> {
        let unaudited = cluster::Options {
            audit: false,
            ..Default::default()
        };
        Self::on(Cluster::start(unaudited).await?.into(), options).await
    }

    pub async fn on(cluster: Arc<Cluster>, options: Options) -> Result<Self> {
        let program = match options.operator {
            Some(path) => std::path::absolute(path)?,
            None => operator_binary().await?,
        };
        let objects = cluster.objects("default").await?;
        if let Some(folder) = options.crds {
            let files = std::fs::read_dir(&folder);
            for file in files.with_context(|| format!("cannot read {}", folder.display()))? {
                objects
                    .apply(std::fs::read_to_string(file?.path())?)
                    .await?;
            }
        }
        let crd = objects.get("CustomResourceDefinition", MACHINE_CRD).await?;
        let has_import_id = crd.is_some_and(|crd| crd.pointer(IMPORT_ID).is_some());
        objects.apply(include_str!("template.yaml")).await?;

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let image_host = listener.local_addr()?;
        let images = Router::new().route("/disk.raw", get(async || vec![7_u8; 4096]));
        let server = tokio::spawn(axum::serve(listener, images).into_future());
        Ok(Self {
            cluster,
            has_import_id,
            program,
            blind: options.blind,
            patience: Duration::from_secs(options.patience.unwrap_or(PATIENCE_SECONDS)),
            image_host,
            _image_server: AbortOnDropHandle::new(server),
        })
    }

    /// Deletes the trials' own templates, which every later operator would compile.
    pub async fn clear_templates(&self) -> Result<()> {
        let (objects, kind) = (self.cluster.objects("default").await?, harness::TEMPLATE);
        for template in objects.list(kind).await? {
            if template.name() != TEMPLATE {
                objects
                    .delete(kind, template.name(), Cascade::Background)
                    .await?;
            }
        }
        Ok(())
    }

    /// A machine's `image`, imported from this stage's host.
    pub fn image_from_url(&self) -> Value {
        json!({"url": format!("http://{}/disk.raw", self.image_host), "diskFormat": "raw"})
    }
}
