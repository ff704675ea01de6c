//! The loops of `loops.mlir` in AVX2 intrinsics, with no check of bounds. `loops NAME ROUNDS` prints the result and the
//! median time of a call in nanoseconds.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

use std::arch::x86_64::*;
use std::hint::black_box;
use std::time::Instant;

/// As aligned as Weir's buffers are.
#[repr(align(64))]
struct Aligned<T, const N: usize>([T; N]);

fn words() -> Aligned<i32, 4096> {
    let mut state = 1u32;
    Aligned(std::array::from_fn(|_| {
        state = state.wrapping_mul(1664525);
        (state >> 26) as i32
    }))
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
unsafe fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [_mm256_setzero_ps(); 4];
    for (a, b) in a.chunks_exact(32).zip(b.chunks_exact(32)) {
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum = _mm256_fmadd_ps(_mm256_loadu_ps(&a[8 * at]), _mm256_loadu_ps(&b[8 * at]), *sum);
        }
    }
    let eight = _mm256_add_ps(_mm256_add_ps(sums[0], sums[2]), _mm256_add_ps(sums[1], sums[3]));
    let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
    let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
}

#[inline(never)]
#[target_feature(enable = "avx2")]
unsafe fn search(bytes: &[i8], byte: i8) -> usize {
    let wanted = _mm256_set1_epi8(byte);
    for (number, block) in bytes.chunks_exact(128).enumerate() {
        let equal = |at: usize| _mm256_cmpeq_epi8(_mm256_loadu_si256(block.as_ptr().add(at).cast()), wanted);
        let any = _mm256_or_si256(_mm256_or_si256(equal(0), equal(64)), _mm256_or_si256(equal(32), equal(96)));
        if _mm256_movemask_epi8(any) != 0 {
            return 128 * number + block.iter().take_while(|&&other| other != byte).count();
        }
    }
    bytes.len()
}

#[inline(never)]
#[target_feature(enable = "avx2")]
unsafe fn prefix(words: &mut [i32]) -> i32 {
    let mut carry = _mm256_setzero_si256();
    for chunk in words.chunks_exact_mut(8) {
        let x = _mm256_loadu_si256(chunk.as_ptr().cast());
        let pairs = _mm256_add_epi32(x, _mm256_slli_si256::<4>(x));
        let halves = _mm256_add_epi32(pairs, _mm256_slli_si256::<8>(pairs));
        let ends = _mm256_shuffle_epi32::<0xff>(halves);
        let own = _mm256_add_epi32(halves, _mm256_permute2x128_si256::<0x08>(ends, ends));
        _mm256_storeu_si256(chunk.as_mut_ptr().cast(), _mm256_add_epi32(own, carry));
        carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(own, _mm256_set1_epi32(7)));
    }
    _mm256_cvtsi256_si32(carry)
}

/// As `vector.compressstore` does, it writes nothing past the last word that it keeps.
#[inline(never)]
#[target_feature(enable = "avx2,bmi2,popcnt")]
unsafe fn filter(words: &[i32], kept: &mut [i32], bound: i32) -> usize {
    let (bounds, steps, mut end) = (_mm256_set1_epi32(bound), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), 0);
    for chunk in words.chunks_exact(8) {
        let x = _mm256_loadu_si256(chunk.as_ptr().cast());
        let bits = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(x, bounds))) as u64;
        let places = _pext_u64(0x0706_0504_0302_0100, _pdep_u64(bits, 0x0101_0101_0101_0101) * 0xff);
        let packed = _mm256_permutevar8x32_epi32(x, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(places as i64)));
        let leading = _mm256_cmpgt_epi32(_mm256_set1_epi32(bits.count_ones() as i32), steps);
        _mm256_maskstore_epi32(kept.as_mut_ptr().add(end), leading, packed);
        end += bits.count_ones() as usize;
    }
    end
}

unsafe fn run(name: &str, rounds: usize) -> i64 {
    let (mut words, mut kept, rounds) = (words(), words(), 0..rounds);
    match name {
        "dot" => {
            let floats = Aligned(words.0.map(|word| word as f32));
            rounds.map(|_| dot(black_box(&floats.0[..2048]), black_box(&floats.0[2048..])) as i64).sum()
        }
        "search" => {
            let bytes = Aligned::<i8, 16384>(std::array::from_fn(|at| if at == 16260 { 7 } else { 0 }));
            rounds.map(|_| search(black_box(&bytes.0), black_box(7)) as i64).sum()
        }
        "prefix" => rounds.fold(1i32, |sum, _| sum.wrapping_add(prefix(black_box(&mut words.0)))).into(),
        _ => {
            let round = |_| {
                let count = filter(black_box(&words.0), black_box(&mut kept.0), black_box(40));
                count as i64 + i64::from(kept.0[count - 1])
            };
            rounds.map(round).sum()
        }
    }
}

fn main() {
    assert!(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2"));
    let arguments: Vec<String> = std::env::args().collect();
    let (name, rounds) = (&arguments[1], arguments[2].parse().expect("a count of rounds"));
    let call = |_| {
        let start = Instant::now();
        // SAFETY: the processor has the features, and every length is a multiple of its loop's step.
        let result = unsafe { run(name, rounds) };
        (start.elapsed().as_nanos(), result)
    };
    let mut calls: Vec<_> = (0..41).map(call).collect();
    calls.sort_unstable();
    println!("{} {}", calls[20].1, calls[20].0);
}
