//! `cargo dev probe`: tries what the operator assumes about STACKIT, in a real project.
//!
//! The `experiments` work in a `lab`, which writes each create into the `ledger` before it is sent,
//! so that `clean_up` can remove it however an experiment ends. What they see goes into `findings`.

/// Prints a line. Unlike `println!` it survives a closed pipe or terminal, as the clean-up must.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stdout(), $($text)*);
    }};
}

mod api;
mod args;
mod clean_up;
mod experiments;
mod findings;
mod lab;
mod ledger;
mod login;
mod supplies;

use std::panic::AssertUnwindSafe;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::FutureExt;
use tokio::signal::unix::{SignalKind, signal};

use self::{
    api::Api, clean_up::clean_up, experiments::Experiment, lab::Lab, ledger::Ledger,
    supplies::Supplies,
};
pub use self::{args::Args, findings::Assumption};

pub async fn run(args: Args) -> Result<()> {
    let api = Api::connect(&args.project_id, &args.region).await?;
    match &args.clean_up {
        Some(run) => remove_run(&args, api, run).await,
        None => probe(&args, api).await,
    }
}

async fn probe(args: &Args, api: Api) -> Result<()> {
    let supplies = Supplies::choose(&api, args).await?;
    let experiments = args.experiments();
    let mut lab = Lab::new(api, args.pace, Ledger::for_new_run());
    let (label, rescue) = (lab.ledger.label(), args.clean_up_command(lab.ledger.run()));

    say!("{}, the probe will create:\n", place(args, &lab));
    for experiment in &experiments {
        say!("{experiment}\n  {}", experiment.needs().join("\n  "));
    }
    say!("\n{supplies}");
    say!("STACKIT bills all of it, and a project's first network can start a monthly fee.");
    say!("It gets the label {label}, and is removed after each experiment, or after Ctrl-C.");
    say!("If the probe is killed, remove it with:\n  {rescue}");
    ask_for_consent()?;

    let outcome = conduct(&mut lab, &experiments, &supplies).await;
    say!("\n{}", lab.findings);
    if lab.ledger.is_settled() {
        say!("Everything that the probe made is gone.");
    } else {
        say!("Something may be left, and billed. Remove it with:\n  {rescue}");
    }
    outcome?;
    ensure!(
        !lab.findings.has_contradiction(),
        "an assumption is contradicted; docs/reliability.md says what follows from that"
    );
    Ok(())
}

/// Runs the experiments in turn, and cleans up after each one however it ends.
async fn conduct(lab: &mut Lab, experiments: &[Experiment], supplies: &Supplies) -> Result<()> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let mut failed = Vec::new();
    for experiment in experiments {
        say!("\nExperiment {experiment}");
        let work = AssertUnwindSafe(experiment.run(lab, supplies)).catch_unwind();
        let outcome = tokio::select! {
            biased;
            () = &mut stop => None,
            outcome = work => Some(outcome.unwrap_or_else(|_| Err(anyhow!("the probe panicked")))),
        };
        match &outcome {
            None => say!("Stopping. Wait while the probe removes what it made."),
            Some(Ok(())) => {}
            Some(Err(error)) => {
                say!("  failed: {error:#}");
                failed.push(experiment.to_string());
            }
        }
        clean_up(lab).await?;
        ensure!(outcome.is_some(), "the probe was stopped");
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

/// Ends at the first signal. From this call on, none of them ends the process.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

async fn remove_run(args: &Args, api: Api, run: &str) -> Result<()> {
    let ledger = Ledger::of_lost_run(run, args.pace.create_grace);
    let mut lab = Lab::new(api, args.pace, ledger);
    let (place, label) = (place(args, &lab), lab.ledger.label());
    say!("{place}, the probe will delete what has the label {label}, with its boot disks.");
    ask_for_consent()?;
    clean_up(&mut lab).await?;
    say!("Nothing with that label is left, of the kinds that this account may list.");
    Ok(())
}

fn place(args: &Args, lab: &Lab) -> String {
    let (project, region, account) = (&args.project_id, &args.region, lab.api.account());
    format!("In project {project} ({region}), as {account}")
}

fn ask_for_consent() -> Result<()> {
    say!("\nType yes to go on.");
    let mut answer = String::new();
    let read = std::io::stdin().read_line(&mut answer);
    read.context("cannot read the answer")?;
    match answer.trim() {
        "yes" => Ok(()),
        _ => bail!("the answer was not yes, so nothing was changed"),
    }
}
