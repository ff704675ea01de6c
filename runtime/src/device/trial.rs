//! Finds out by trying whether threads should share the dispatches that take only microseconds.
//!
//! That depends on how far apart the cores are. Where they have no cache in common, moving a small tensor to another core
//! and back takes longer than the work, and a virtual machine may be moved from the one case to the other as it runs. Much
//! of the cost falls on later kernels, so timing a dispatch by itself would not show it.
//!
//! A *trial* therefore times *laps*: from one short dispatch to the next of the same kernel and size, which in a loop is one
//! iteration. It does so first as things are, then the other way, and keeps the way that had the quickest lap.

use std::time::{Duration, Instant};

/// With this much work, a dispatch gains from threads wherever they are.
pub(super) const SHORT_WORK: u64 = 64;
/// Each way is timed for so many laps, and for long enough that a sleeping worker has come.
const FEWEST_LAPS: u32 = 4;
const SHORTEST_TIMING: Duration = Duration::from_micros(500);
/// A trial ends if so many short dispatches make no lap.
const MOST_DISPATCHES_PER_LAP: u32 = 256;
/// The pause between trials, as a multiple of the dispatches of one. It bounds the time that is spent the slower way.
const PAUSE_FACTOR: u32 = 64;
/// The caller works alone only if its lap takes less than this share, so that noise does not decide.
const MOST_LAP_ALONE: f64 = 0.9;

/// A kernel, and the work of one dispatch of it.
type Marker = (usize, u64);

#[derive(Default)]
pub(super) struct Trials {
    is_alone: bool,
    /// The short dispatches before the next trial.
    pause: u32,
    trial: Option<Trial>,
}

struct Trial {
    marker: Marker,
    lap_start: Option<Instant>,
    dispatches: u32,
    dispatches_in_lap: u32,
    laps: Laps,
    /// The quickest lap of the way that was timed first.
    to_beat: Option<Duration>,
}

#[derive(Default)]
struct Laps {
    count: u32,
    total: Duration,
    quickest: Option<Duration>,
}

impl Trials {
    /// Whether the caller should run this short dispatch alone. `now` reads the clock.
    pub fn is_alone(&mut self, marker: Marker, now: impl FnOnce() -> Instant) -> bool {
        if let Some(rest) = self.pause.checked_sub(1) {
            self.pause = rest;
            return self.is_alone;
        }
        let start = || Trial {
            marker,
            lap_start: None,
            dispatches: 0,
            dispatches_in_lap: 0,
            laps: Laps::default(),
            to_beat: None,
        };
        let trial = self.trial.get_or_insert_with(start);
        trial.dispatches += 1;
        trial.dispatches_in_lap += 1;
        if trial.dispatches_in_lap > MOST_DISPATCHES_PER_LAP {
            self.end_trial();
        } else if trial.marker == marker
            && let Some(quickest) = trial.end_lap(now())
            && let Some(first) = trial.to_beat.replace(quickest)
        {
            let (alone, shared) = if self.is_alone { (first, quickest) } else { (quickest, first) };
            self.is_alone = alone < shared.mul_f64(MOST_LAP_ALONE);
            self.end_trial();
        }
        self.is_alone != self.trial.as_ref().is_some_and(|trial| trial.to_beat.is_some())
    }

    /// The time between two calls is no lap.
    pub fn end_call(&mut self) {
        self.trial.iter_mut().for_each(|trial| trial.lap_start = None);
    }

    fn end_trial(&mut self) {
        self.pause = self.trial.take().map_or(0, |trial| trial.dispatches.saturating_mul(PAUSE_FACTOR));
    }
}

impl Trial {
    /// Gives the quickest lap, once there have been enough.
    fn end_lap(&mut self, now: Instant) -> Option<Duration> {
        let lap = now - self.lap_start.replace(now)?;
        self.dispatches_in_lap = 0;
        let laps = &mut self.laps;
        laps.count += 1;
        laps.total += lap;
        laps.quickest = Some(laps.quickest.map_or(lap, |quickest| quickest.min(lap)));
        (laps.count >= FEWEST_LAPS && laps.total >= SHORTEST_TIMING).then(|| std::mem::take(laps).quickest)?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of the later dispatches of a loop that run alone, if each takes so many microseconds either way.
    fn share_alone(trials: &mut Trials, alone: u64, shared: u64) -> f64 {
        const COUNT: usize = 30_000;
        let mut clock = Instant::now();
        let dispatch = |number: usize| {
            let is_alone = trials.is_alone((number % 3, 10), || clock);
            clock += Duration::from_micros(if is_alone { alone } else { shared });
            is_alone && number >= COUNT / 2
        };
        let runs_alone = (0..COUNT).map(dispatch).filter(|&is_alone| is_alone).count();
        trials.end_call();
        runs_alone as f64 / (COUNT / 2) as f64
    }

    #[test]
    fn the_quicker_way_wins_and_follows_a_change() {
        let mut trials = Trials::default();
        assert!(share_alone(&mut trials, 10, 6) < 0.02);
        assert!(share_alone(&mut trials, 10, 15) > 0.98);
        assert!(share_alone(&mut trials, 10, 10) < 0.02);
    }

    #[test]
    fn without_a_loop_threads_share_all() {
        let mut trials = Trials::default();
        for kernel in (0..7).cycle().take(20_000) {
            assert!(!trials.is_alone((kernel, 10), Instant::now));
            if kernel == 6 {
                trials.end_call();
            }
        }
    }
}
