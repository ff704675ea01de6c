//! Prints this machine's limits on all cores: f32 operations a second, then bytes read from memory a second.
//!
//! It needs `-C opt-level=3 -C target-cpu=native`, as `race.py` builds it.

use std::hint::black_box;
use std::time::Instant;

const LANES: usize = if cfg!(target_feature = "avx512f") { 16 } else { 8 };
/// Twelve registers of independent sums hide the latency of two multiply-add units.
const SUMS: usize = 12 * LANES;
const ROUNDS: usize = 10_000_000;
const WORDS: usize = 32 << 20;

/// The best rate of five tries, where each of `threads` does `amount` of work.
fn rate(threads: usize, amount: usize, work: impl Fn(usize) + Sync) -> f64 {
    let once = |_| {
        let (start, work) = (Instant::now(), &work);
        std::thread::scope(|scope| (0..threads).for_each(|part| _ = scope.spawn(move || work(part))));
        (threads * amount) as f64 / start.elapsed().as_secs_f64()
    };
    (0..5).map(once).fold(0.0, f64::max)
}

fn main() {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let arithmetic = rate(threads, 2 * SUMS * ROUNDS, |_| {
        let (mut sums, factor) = black_box(([1f32; SUMS], 0.5));
        (0..ROUNDS).for_each(|_| sums = sums.map(|sum| sum.mul_add(factor, factor)));
        black_box(sums);
    });
    let (memory, share) = (vec![1u64; WORDS], WORDS / threads);
    let reads = rate(threads, 8 * share, |part| {
        // Several streams keep more reads in flight than one.
        let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| &memory[part * share + quarter * (share / 4)..][..share / 4]);
        black_box((0..share / 4).fold(0, |bits, at| bits | a[at] | b[at] | c[at] | d[at]));
    });
    println!("{arithmetic:.0} {reads:.0}");
}
