//! `weir bench`: the time of a warm call.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::Outcome;
use super::run::Run;

const MIN_CALLS: usize = 3;

#[derive(clap::Args)]
pub struct Bench {
    /// Print the figures as a JSON object
    #[arg(long)]
    json: bool,
    /// How long to go on calling, in seconds
    #[arg(long, value_name = "S", default_value = "0.3", value_parser = parse_seconds)]
    seconds: Duration,
    #[command(flatten)]
    run: Run,
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "expected a number of seconds".into())
}

impl Bench {
    pub fn execute(self, out: &mut impl Write) -> Outcome {
        let mut prepared = self.run.prepare()?;
        let results = prepared.call()?;
        self.run.deliver(&prepared, &results, &mut io::sink())?;
        drop(results);
        // The first call is cold, so it is left out of a profile too.
        prepared.context.take_profile();

        let (mut times, start) = (Vec::new(), Instant::now());
        while times.len() < MIN_CALLS || start.elapsed() < self.seconds {
            prepared.context.set_fuel(self.run.runtime.fuel);
            let before = Instant::now();
            drop(prepared.call()?);
            times.push(before.elapsed());
        }
        self.run.report_profile(&mut prepared)?;
        times.sort_unstable();
        let (calls, function) = (times.len(), &prepared.function);
        let [min, median, max] = [0, calls / 2, calls - 1].map(|rank| times[rank]);
        if self.json {
            let [min, median, max] = [min, median, max].map(|time| time.as_nanos() as u64);
            let figures = serde_json::json!({"function": function, "calls": calls, "median_ns": median, "min_ns": min, "max_ns": max});
            writeln!(out, "{figures}")?;
        } else {
            writeln!(out, "@{function}: median {median:.2?}, min {min:.2?}, max {max:.2?}, over {calls} calls")?;
        }
        Ok(())
    }
}
