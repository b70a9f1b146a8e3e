//! The probe's command line.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use k8s_openapi::jiff::SignedDuration;

use super::experiments::Experiment;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The project to create resources in, at its owner's cost
    #[arg(long, value_name = "ID", value_parser = uuid)]
    pub(super) project_id: String,
    /// The project's region
    #[arg(long, default_value = "eu01", value_parser = word)]
    pub(super) region: String,
    /// The zone of the disks and servers [default: the region's first]
    #[arg(long, value_name = "ZONE")]
    pub(super) availability_zone: Option<String>,
    /// The servers' machine type [default: the smallest that the image runs on]
    #[arg(long, value_name = "NAME")]
    pub(super) machine_type: Option<String>,
    /// The public x86 image that the servers boot
    #[arg(long, value_name = "NAME", default_value = "Ubuntu 24.04")]
    pub(super) image: String,
    /// Run only these experiments [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<Experiment>,
    /// Try nothing, and remove what a killed run left behind
    #[arg(long, value_name = "RUN", value_parser = word, conflicts_with = "only")]
    pub(super) clean_up: Option<String>,
    #[command(flatten)]
    pub(super) pace: Pace,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Pace {
    /// The operator's flag of that name: how long a new resource may take to show
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time)]
    pub create_grace: Duration,
    /// The operator's flag of that name: a write may take twice as long to show
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    drift_interval: Duration,
    /// The pause between two looks at something that is under way
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = time)]
    pub poll_interval: Duration,
    /// How long to wait for one transition, and for one clean-up
    #[arg(long, value_name = "TIME", default_value = "20m", value_parser = time)]
    pub patience: Duration,
}

impl Pace {
    /// How long the operator waits for a write to show.
    pub fn write_grace(&self) -> Duration {
        self.drift_interval * 2
    }
}

impl Args {
    pub(super) fn experiments(&self) -> Vec<Experiment> {
        let all = Experiment::value_variants().iter().copied();
        all.filter(|it| self.only.is_empty() || self.only.contains(it))
            .collect()
    }

    pub(super) fn clean_up_command(&self, run: &str) -> String {
        let (project, region) = (&self.project_id, &self.region);
        format!("cargo dev probe --project-id {project} --region {region} --clean-up {run}")
    }
}

fn uuid(text: &str) -> Result<String> {
    Ok(uuid::Uuid::try_parse(text)?.to_string())
}

fn word(text: &str) -> Result<String> {
    let is_word = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric());
    ensure!(is_word, "give only letters and digits");
    Ok(text.to_owned())
}

fn time(text: &str) -> Result<Duration> {
    let time = Duration::try_from(text.parse::<SignedDuration>()?)?;
    ensure!(time <= Duration::from_secs(86_400), "give at most 24h");
    Ok(time)
}
