//! `cargo dev bench`: the release binary against its targets, on a real control plane and the
//! simulated cloud.
//!
//! The operator is never asked about itself. Requests are counted in the API server's audit log and
//! the simulator's journal, and memory and CPU time come from the kernel.

mod commands;
mod figure;
mod fleet;
mod image;
mod scale;
mod shapes;
mod single;
pub(crate) mod usage;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use futures::future::try_join_all;
use tokio::sync::Mutex;

use self::figure::Figure;
use crate::harness::{Setup, World, build};
use crate::sim::{self, Timings};

const PATIENCE: Duration = Duration::from_secs(3600);
/// Between the starts of two worlds, so that their bursts of work don't coincide.
const STAGGER: Duration = Duration::from_millis(700);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to run [default: all but `large`]
    scenarios: Vec<Scenario>,
    /// Print JSON in place of a Markdown table
    #[arg(long)]
    json: bool,
    /// The size of a fleet. The targets are meant for the default
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    machines: u32,
    /// Measure this binary, and build nothing
    #[arg(long, value_name = "PATH")]
    operator: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Scenario {
    /// A minimal machine, from apply to Ready
    Minimal,
    /// The same, with every timing ten times longer
    Slow,
    /// A machine with every feature, its resize and its teardown
    Features,
    /// A machine with 20 disks
    Disks,
    /// A machine from the Redis template
    Redis,
    /// A minimal machine, in a cloud that takes 300 ms per call
    Distant,
    /// Ten machines at rest
    Few,
    /// A fleet: created at once, at rest, drifting, restarted, and shown by `status`
    Fleet,
    /// Edits while a fleet is being created under the default rate limit
    Edit,
    /// A fleet spread over 50 projects, each with its own credentials
    Projects,
    /// A fleet from one template, and an edit of that template
    Template,
    /// Importing a 2 GiB image
    Image,
    /// `render`, for one machine and for a fleet
    Render,
    /// A fleet ten times the size, compared with the usual one
    Large,
}

impl Scenario {
    /// These leave the CPU idle, so they can run side by side.
    fn mostly_waits(self) -> bool {
        use Scenario::*;
        matches!(
            self,
            Minimal | Slow | Features | Disks | Redis | Distant | Few
        )
    }

    async fn run(self, bench: &Bench) -> Result<Vec<Figure>> {
        let figures = match self {
            Self::Minimal => single::minimal(bench).await,
            Self::Slow => single::slow(bench).await,
            Self::Features => single::features(bench).await,
            Self::Disks => single::disks(bench).await,
            Self::Redis => single::redis(bench).await,
            Self::Distant => single::distant(bench).await,
            Self::Few => scale::few(bench).await,
            Self::Fleet => scale::fleet(bench).await,
            Self::Edit => shapes::edit(bench).await,
            Self::Projects => shapes::projects(bench).await,
            Self::Template => shapes::template(bench).await,
            Self::Image => image::import(bench).await,
            Self::Render => commands::render(bench).await,
            Self::Large => scale::large(bench).await,
        }?;
        figures.iter().for_each(|figure| eprintln!("{figure}"));
        Ok(figures)
    }
}

/// What every scenario is given.
struct Bench {
    operator: PathBuf,
    machines: usize,
}

impl Bench {
    /// A world with the operator's default settings, and a cloud that takes its time.
    fn setup(&self) -> Setup {
        World::setup()
            .program(self.operator.clone())
            .sim(cloud())
            .launch(|launch| launch.with_defaults())
    }
}

/// Starts one world at a time, and waits until its operator is ready for work.
async fn start(setup: Setup) -> Result<World> {
    static TURN: Mutex<()> = Mutex::const_new(());
    let _turn = TURN.lock().await;
    let world = setup.patience(PATIENCE).try_start().await?;
    let is_ready = async || {
        world
            .operator
            .get("/readyz")
            .await
            .ok()
            .filter(|(code, _)| *code == 200)
    };
    world.eventually("the operator is ready", is_ready).await;
    tokio::time::sleep(STAGGER).await;
    Ok(world)
}

fn cloud() -> sim::Options {
    sim::Options {
        timings: Timings::realistic(),
        openapi: None,
        ..Default::default()
    }
}

/// Prints the figures, and fails if one misses its target.
pub async fn run(args: Args) -> Result<()> {
    let Some(operator) = args.operator else {
        return restart_optimised().await;
    };
    let bench = Bench {
        operator: std::path::absolute(operator)?,
        machines: args.machines.try_into()?,
    };
    let is_chosen = |scenario: &Scenario| match args.scenarios.as_slice() {
        [] => *scenario != Scenario::Large,
        named => named.contains(scenario),
    };
    let chosen = Scenario::value_variants().iter().copied().filter(is_chosen);
    let (waiting, busy): (Vec<_>, Vec<_>) = chosen.partition(|scenario| scenario.mostly_waits());

    let side_by_side = waiting.into_iter().map(|scenario| scenario.run(&bench));
    let mut figures = try_join_all(side_by_side).await?.concat();
    for scenario in busy {
        figures.extend(scenario.run(&bench).await?);
    }

    match args.json {
        true => println!("{:#}", figure::json(&figures)),
        false => print!("{}", figure::table(&figures)),
    }
    let missed = figures.iter().filter(|figure| figure.misses()).count();
    ensure!(missed == 0, "{missed} of the figures missed their target");
    Ok(())
}

/// The simulator runs in this process. Unoptimised, it would take the CPU from what is measured.
async fn restart_optimised() -> Result<()> {
    let operator = build("stackit-machine", "release").await?;
    let mut bench = Command::new(build("dev", "release").await?);
    bench.arg("bench").arg("--operator").arg(operator);
    Err(bench.args(std::env::args_os().skip(2)).exec().into())
}
