//! `cargo dev`: commands for contributors.

use anyhow::Result;
use clap::Parser;
use stackit_machine_dev::{bench, chaos, demo, probe, sim, sweep, tools::Tool};

/// Commands for working on stackit-machine
#[derive(Parser)]
#[command(bin_name = "cargo dev")]
enum Command {
    /// Measure the release binary against its targets
    Bench(bench::Args),
    /// Bring a machine up and down on a local control plane and the simulator
    Demo(demo::Args),
    /// Run the STACKIT simulator, and print the variables that point a client at it
    Sim(sim::command::Args),
    /// Kill the operator at each of its writes in turn, and require the same end state
    Sweep(sweep::Args),
    /// Let random users and random faults loose on the operator, and check what must always hold
    Chaos(chaos::Args),
    /// Try what the operator assumes about STACKIT in a real project, after asking
    Probe(probe::Args),
    /// Print the path of a pinned tool, installing it first if need be
    Tool { name: Tool },
}

#[tokio::main]
async fn main() -> Result<()> {
    match Command::parse() {
        Command::Bench(args) => bench::run(args).await?,
        Command::Demo(args) => demo::run(args).await?,
        Command::Sim(args) => sim::command::run(args).await?,
        Command::Sweep(args) => sweep::run(args).await?,
        Command::Chaos(args) => chaos::run(args).await?,
        Command::Probe(args) => probe::run(args).await?,
        Command::Tool { name } => println!("{}", name.path().await?.display()),
    }
    Ok(())
}
