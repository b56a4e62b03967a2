//! The `pathsum` command.

mod bench;
mod check;
mod options;
mod report;
mod run;
mod timing;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Path-integral control on any GPU or CPU. With no command, it does `run`.
#[derive(Parser)]
#[command(name = "pathsum", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Control a simulated plant in closed loop, and plot the run
    Run(Box<run::Options>),
    /// List every adapter and vector level, and test each against the reference
    Check(check::Options),
    /// Time one MPPI iteration of each workload on each back end
    Bench(bench::Options),
    /// Make a table and a plot from the JSON lines of `bench` and of its peers
    Report(report::Options),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let out = &mut io::stdout();
    let outcome = match arguments.command.unwrap_or(Command::Run(arguments.run.into())) {
        Command::Run(options) => run::run(&options, out),
        Command::Check(options) => check::run(&options, out),
        Command::Bench(options) => bench::run(&options, out),
        Command::Report(options) => report::run(&options, out),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` has simply seen enough.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
