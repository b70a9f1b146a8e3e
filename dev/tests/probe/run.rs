//! A probe process, and the only way in which these tests start one.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use stackit_machine_dev::{
    process::{Process, Scratch, Signal, read_log},
    sim::{Options, PROJECT, Sim},
};

const PATIENCE: Duration = Duration::from_secs(60);

/// A simulator whose clock only calls move, so that a busy machine misses no state.
pub async fn cloud() -> Sim {
    let sim = Sim::start(Options::default()).await.unwrap();
    sim.tick_with_calls(Duration::from_millis(20));
    sim
}

pub struct Probe<'a> {
    sim: &'a Sim,
    process: Process,
    log: PathBuf,
    _scratch: Scratch,
}

impl<'a> Probe<'a> {
    pub fn start(sim: &'a Sim, args: &str) -> Self {
        Self::answering(sim, args, "yes\n")
    }

    pub fn answering(sim: &'a Sim, args: &str, answer: &str) -> Self {
        Self::with_key(sim, args, answer, &sim.key_json())
    }

    /// It sees no variable but these, so both endpoints are the simulator's.
    pub fn with_key(sim: &'a Sim, args: &str, answer: &str, key: &str) -> Self {
        let scratch = Scratch::new().unwrap();
        let log = scratch.join("log");
        let mut command = Process::command("/bin/sh");
        command
            .args(["-c", r#"exec "$@" <"$0""#])
            .arg(scratch.write("answer", answer).unwrap())
            .args([env!("CARGO_BIN_EXE_dev"), "probe", "--project-id", PROJECT])
            .args(["--poll-interval", "1ms"])
            .args(args.split_whitespace())
            .env_clear()
            .env("STACKIT_IAAS_ENDPOINT", sim.url())
            .env("STACKIT_TOKEN_BASEURL", sim.token_url())
            .env(
                "STACKIT_SERVICE_ACCOUNT_KEY_PATH",
                scratch.write("key", key).unwrap(),
            );
        Self {
            sim,
            process: Process::spawn_logged(&mut command, &log).unwrap(),
            log,
            _scratch: scratch,
        }
    }

    pub fn signal(&mut self, signal: Signal) {
        self.process.signal(signal).unwrap();
    }

    /// Waits for something that the probe brings about, and shows its output if it doesn't.
    pub async fn until<T>(&self, goal: impl Future<Output = T>) -> T {
        let reached = tokio::time::timeout(PATIENCE, goal).await;
        reached.unwrap_or_else(|_| panic!("gave up waiting:\n{}", read_log(&self.log)))
    }

    pub async fn says(&self, text: &str) {
        self.until(async {
            while !read_log(&self.log).contains(text) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        })
        .await;
    }

    /// Waits for the end, and fails if a secret was printed or the OpenAPI file was broken.
    pub async fn end(mut self) -> Report {
        let status = tokio::time::timeout(PATIENCE, self.process.wait()).await;
        let output = read_log(&self.log);
        let status = status.unwrap_or_else(|_| panic!("it never ended:\n{output}"));
        // Every JWT starts with these letters, the login's assertion too.
        for secret in self.sim.secrets().into_iter().chain(["eyJ".into()]) {
            assert!(!output.contains(&secret), "a secret was printed:\n{output}");
        }
        assert_eq!(self.sim.violations(), [""; 0]);
        let succeeded = status.unwrap().success();
        Report { succeeded, output }
    }
}

pub struct Report {
    pub succeeded: bool,
    pub output: String,
}

impl Report {
    /// The assumptions that got this verdict, each with the first line of its evidence.
    pub fn evidence(&self, verdict: &str) -> BTreeMap<&str, &str> {
        let lines = self.output.lines();
        let pairs = lines.clone().zip(lines.skip(1));
        let found = pairs.filter_map(|(line, next)| {
            let name = line.strip_prefix(verdict)?.strip_prefix(": ")?;
            Some((name, next.trim()))
        });
        found.collect()
    }

    pub fn names(&self, verdict: &str) -> Vec<&str> {
        self.evidence(verdict).into_keys().collect()
    }

    #[track_caller]
    pub fn assert_failed_with(&self, text: &str) {
        let output = &self.output;
        assert!(
            !self.succeeded && output.contains(text),
            "no {text:?} in:\n{output}"
        );
    }

    #[track_caller]
    pub fn assert_nothing_left(&self, sim: &Sim) {
        let output = &self.output;
        assert!(sim.is_empty(), "something is left:\n{output}");
        assert!(
            output.contains("Everything that the probe made is gone"),
            "{output}"
        );
    }

    /// The arguments of the clean-up command that it printed, after the project.
    pub fn clean_up_args(&self) -> &str {
        let prefix = format!("  cargo dev probe --project-id {PROJECT} ");
        let mut lines = self.output.lines();
        lines.find_map(|line| line.strip_prefix(&prefix)).unwrap()
    }
}
