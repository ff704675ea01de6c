//! A progress bar on a terminal, which appears once the work has taken a second.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Dropping it clears the bar.
pub struct Progress(Option<(ProgressBar, Sender<()>)>);

impl Progress {
    pub fn of_length(steps: usize) -> Progress {
        Progress::start(Some(steps as u64), "{wide_bar} {pos}/{len}, {eta} left")
    }

    pub fn of_unknown_length(activity: &str) -> Progress {
        Progress::start(None, &format!("{{spinner}} {activity}, {{elapsed}}"))
    }

    fn start(length: Option<u64>, template: &str) -> Progress {
        Progress(io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template(template).expect("a valid template");
            let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden()).with_style(style);
            let ((alive, ended), shown) = (mpsc::channel(), bar.clone());
            std::thread::spawn(move || {
                if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    shown.set_draw_target(ProgressDrawTarget::stderr());
                    shown.enable_steady_tick(TICK);
                }
            });
            (bar, alive)
        }))
    }

    pub fn advance(&self) {
        self.0.iter().for_each(|(bar, _)| bar.inc(1));
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn around<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some((bar, _)) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(|(bar, _)| bar.finish_and_clear());
    }
}
