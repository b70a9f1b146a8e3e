//! The experiments. Each makes its own resources, and leaves their removal to the clean-up.

mod backups;
mod deallocation;
mod images;
mod interfaces;
mod networks;
mod servers;
mod volumes;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;

use super::{lab::Lab, supplies::Supplies};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Experiment {
    Volumes,
    Backups,
    Images,
    Networks,
    Servers,
    Interfaces,
}

impl Experiment {
    /// What it creates, as the user is told before being asked.
    pub fn needs(self) -> &'static [&'static str] {
        match self {
            Self::Volumes => volumes::NEEDS,
            Self::Backups => backups::NEEDS,
            Self::Images => images::NEEDS,
            Self::Networks => networks::NEEDS,
            Self::Servers => servers::NEEDS,
            Self::Interfaces => interfaces::NEEDS,
        }
    }

    pub async fn run(self, lab: &mut Lab, supplies: &Supplies) -> Result<()> {
        match self {
            Self::Volumes => volumes::run(lab, supplies).await,
            Self::Backups => backups::run(lab, supplies).await,
            Self::Images => images::run(lab, supplies).await,
            Self::Networks => networks::run(lab).await,
            Self::Servers => servers::run(lab, supplies).await,
            Self::Interfaces => interfaces::run(lab, supplies).await,
        }
    }
}

impl fmt::Display for Experiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.to_possible_value().ok_or(fmt::Error)?;
        f.write_str(name.get_name())
    }
}
