use console::style;

use super::Outcome;
use crate::work::doctor::{self, Check};

/// Say what this machine lacks, and how to get it; exits 1 when that is something essential
#[derive(clap::Args)]
pub struct Doctor;

impl Doctor {
    pub fn run(self) -> Outcome {
        let checks = doctor::examine();
        checks.iter().for_each(print);
        let is_fatal = |check: &Check| check.finding.is_err() && check.only_for.is_none();
        match checks.iter().any(is_fatal) {
            true => Outcome::Failure,
            false => Outcome::Success,
        }
    }
}

fn print(check: &Check) {
    let (verdict, text) = match (&check.finding, check.only_for) {
        (Ok(found), _) => (style("ok").green(), found.clone()),
        (Err(gap), None) => (style("FAILED").red().bold(), format!("{gap:#}")),
        (Err(gap), Some(purpose)) => (
            style("absent").yellow(),
            format!("needed only for {purpose}\n{gap:#}"),
        ),
    };
    let text = text.trim_end().replace('\n', &format!("\n{:16}", ""));
    println!("{verdict:6} {:8} {text}", check.subject);
}
