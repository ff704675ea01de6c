//! Fuel and cancellation, shared by the threads of one context.

use crate::Result;
use crate::error::bail;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const UNLIMITED: u64 = u64::MAX;
/// The most fuel that a thread holds at once, and so the longest that it goes without seeing a cancellation.
const SLICE: u64 = 1 << 14;

pub(crate) struct Meter {
    fuel: AtomicU64,
    cancelled: AtomicBool,
}

impl Meter {
    pub fn new(fuel: Option<u64>) -> Meter {
        Meter { fuel: AtomicU64::new(fuel.unwrap_or(UNLIMITED)), cancelled: AtomicBool::new(false) }
    }

    pub fn fuel(&self) -> Option<u64> {
        Some(self.fuel.load(Relaxed)).filter(|&fuel| fuel != UNLIMITED)
    }

    pub fn set_fuel(&self, fuel: Option<u64>) {
        self.fuel.store(fuel.unwrap_or(UNLIMITED), Relaxed);
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            bail!(Cancelled, "the call was cancelled");
        }
        Ok(())
    }

    pub fn clear_cancellation(&self) {
        self.cancelled.store(false, Relaxed);
    }

    /// Takes at least one unit. It is a small share of what is left, so that other threads are not starved.
    pub fn draw(&self) -> Result<u64> {
        self.check_cancelled()?;
        let share = |fuel: u64| fuel.div_ceil(64).min(SLICE);
        let rest = |fuel| (fuel != UNLIMITED && fuel != 0).then(|| fuel - share(fuel));
        match self.fuel.fetch_update(Relaxed, Relaxed, rest) {
            Err(0) => bail!(OutOfFuel, "out of fuel"),
            Ok(fuel) | Err(fuel) => Ok(share(fuel)),
        }
    }

    /// Takes fuel that has been used already.
    #[cfg(feature = "linalg")]
    pub fn prepay(&self, units: u64) -> Result<()> {
        let rest = |fuel: u64| (fuel != UNLIMITED).then(|| fuel.saturating_sub(units));
        match self.fuel.fetch_update(Relaxed, Relaxed, rest) {
            Ok(fuel) if fuel < units => bail!(OutOfFuel, "out of fuel"),
            _ => Ok(()),
        }
    }

    /// Where machine code sees a cancellation.
    pub fn flag_address(&self) -> u64 {
        self.cancelled.as_ptr().expose_provenance() as u64
    }

    /// Takes `units` at once, for work that cannot stop halfway.
    pub fn burn(&self, units: u64) -> Result<()> {
        if self.fuel().is_some() && self.fuel.fetch_update(Relaxed, Relaxed, |fuel| fuel.checked_sub(units)).is_err() {
            bail!(OutOfFuel, "out of fuel");
        }
        Ok(())
    }

    /// Gives back what was drawn and not spent.
    pub fn refund(&self, units: u64) {
        if self.fuel().is_some() {
            self.fuel.fetch_add(units, Relaxed);
        }
    }
}

/// Stops a context's call from another thread.
#[derive(Clone)]
pub struct Canceller(pub(crate) Arc<Meter>);

impl Canceller {
    /// Makes the call in progress fail soon, or the next call if none is. Later calls run as usual.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }
}
