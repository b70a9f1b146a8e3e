//! `cargo dev probe`, run as a user runs it, against the simulator.

mod leftovers;
mod run;
mod safety;
mod verdicts;
