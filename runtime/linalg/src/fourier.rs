//! Fourier transforms over the last dimensions of a tensor, in the precision of its elements.
//!
//! Each axis is one pass, which threads share. The first pass reads the operand and writes the result, and the others
//! work in place. Along any axis but the last, a few neighbouring lines at a time are copied to where they are contiguous.

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::num_traits::Zero;
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};
use weir_format::Element;

use crate::threads::{column_strips, for_each};
use crate::{Array, Failure, MISFIT, Parts, Threads};

/// A task takes at least this many elements, and a pass has at most about this many tasks.
const FEWEST_TASK_ELEMENTS: usize = 4096;
const MOST_TASKS: usize = 128;
/// The lines that are copied at a time. They fill a cache line, and fit the ways of one set of the cache.
const LINES_AT_ONCE: usize = 8;

type Planners<T> = (FftPlanner<T>, RealFftPlanner<T>);

/// The shape and the numbers of a result.
type Transformed<T> = Result<(Vec<usize>, T), Failure>;

/// Keeps the plan for each length that it has transformed.
#[derive(Default)]
pub struct Fourier {
    single: Option<Planners<f32>>,
    double: Option<Planners<f64>>,
}

impl Fourier {
    /// The shape and the elements of the transform. Options: whether it is the inverse; whether one side is real, so
    /// that the other holds half the spectrum; and the full length of each dimension that is transformed.
    pub fn transform(&mut self, operand: &Array, options: &[i32], threads: &mut dyn Threads) -> Transformed<Parts> {
        match operand.element.part() {
            Element::F32 => in_precision(operand, options, &mut self.single, threads)
                .map(|(shape, parts)| (shape, Parts::Single(parts))),
            Element::F64 => in_precision(operand, options, &mut self.double, threads)
                .map(|(shape, parts)| (shape, Parts::Double(parts))),
            _ => Err("its elements are not floats"),
        }
    }
}

fn in_precision<T: FftNum + Pod>(
    operand: &Array,
    options: &[i32],
    planners: &mut Option<Planners<T>>,
    threads: &mut dyn Threads,
) -> Transformed<Vec<T>> {
    let [is_inverse, is_real, lengths @ .., last] = options else { return Err(MISFIT) };
    let (is_inverse, is_real, last) = (*is_inverse != 0, *is_real != 0, usize::try_from(*last).map_err(|_| MISFIT)?);
    let first_axis = operand.shape.len().checked_sub(lengths.len() + 1).ok_or(MISFIT)?;
    let (last_axis, half) = (operand.shape.len() - 1, if last == 0 { 0 } else { last / 2 + 1 });
    let (from_real, to_real) = (is_real && !is_inverse, is_real && is_inverse);
    if operand.shape[last_axis] != if to_real { half } else { last } || operand.element.is_complex() == from_real {
        return Err(MISFIT);
    }
    if !operand.shape[first_axis..].iter().zip(lengths).all(|(&dim, &length)| usize::try_from(length) == Ok(dim)) {
        return Err(MISFIT);
    }
    let mut shape = operand.shape.to_vec();
    shape[last_axis] = if from_real { half } else { last };
    if operand.bytes.is_empty() {
        return Ok((shape, Vec::new()));
    }
    let input: Cow<[T]> = bytemuck::try_cast_slice(operand.bytes)
        .map_or_else(|_| bytemuck::pod_collect_to_vec(operand.bytes).into(), Cow::from);
    let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let size: usize = shape[first_axis..].iter().product();
    let scale = is_inverse.then(|| T::from_f64(1.0 / size as f64)).flatten();
    let (planner, real_planner) = planners.get_or_insert_with(|| (FftPlanner::new(), RealFftPlanner::new()));
    let mut spectrum = match (from_real, to_real) {
        (true, _) => real_rows_forward(real_planner, &input, last, threads),
        (_, true) => input.into_owned(),
        _ => complex_rows(&*planner.plan_fft(last, direction), &input, scale, threads),
    };
    let dims = if from_real { &shape[..] } else { operand.shape };
    for axis in first_axis..last_axis {
        let plan = planner.plan_fft(dims[axis], direction);
        along(&*plan, cast_slice_mut(&mut spectrum), dims[axis + 1..].iter().product(), threads);
    }
    if to_real {
        spectrum = real_rows_inverse(real_planner, cast_slice_mut(&mut spectrum), last, scale, threads);
    }
    Ok((shape, spectrum))
}

/// How many pieces of `length` elements one task takes, of `total` elements.
fn pieces_per_task(total: usize, length: usize) -> usize {
    let tasks = (total / FEWEST_TASK_ELEMENTS).clamp(1, MOST_TASKS);
    total.div_ceil(length).div_ceil(tasks)
}

fn rescale<T: FftNum>(parts: &mut [T], scale: Option<T>) {
    if let Some(scale) = scale {
        parts.iter_mut().for_each(|part| *part = *part * scale);
    }
}

fn complex_rows<T: FftNum + Pod>(
    plan: &dyn Fft<T>,
    input: &[T],
    scale: Option<T>,
    threads: &mut dyn Threads,
) -> Vec<T> {
    let mut output = vec![T::zero(); input.len()];
    let chunk = 2 * plan.len() * pieces_per_task(input.len() / 2, plan.len());
    for_each(threads, input.chunks(chunk).zip(output.chunks_mut(chunk)), |(input, output)| {
        let mut scratch = vec![Complex::zero(); plan.get_immutable_scratch_len()];
        plan.process_immutable_with_scratch(cast_slice(input), cast_slice_mut(output), &mut scratch);
        rescale(output, scale);
    });
    output
}

fn real_rows_forward<T: FftNum + Pod>(
    planner: &mut RealFftPlanner<T>,
    signal: &[T],
    length: usize,
    threads: &mut dyn Threads,
) -> Vec<T> {
    let plan = planner.plan_fft_forward(length);
    let half = plan.complex_len();
    let mut spectrum = vec![T::zero(); 2 * half * (signal.len() / length)];
    let rows = pieces_per_task(signal.len(), length);
    let tasks = signal.chunks(rows * length).zip(cast_slice_mut(&mut spectrum).chunks_mut(rows * half));
    for_each(threads, tasks, |(signal, spectrum)| {
        let (mut copy, mut scratch) = (plan.make_input_vec(), plan.make_scratch_vec());
        for (row, output) in signal.chunks_exact(length).zip(spectrum.chunks_exact_mut(half)) {
            copy.copy_from_slice(row);
            plan.process_with_scratch(&mut copy, output, &mut scratch).expect("the lengths of the plan");
        }
    });
    spectrum
}

fn real_rows_inverse<T: FftNum>(
    planner: &mut RealFftPlanner<T>,
    spectrum: &mut [Complex<T>],
    length: usize,
    scale: Option<T>,
    threads: &mut dyn Threads,
) -> Vec<T> {
    let plan = planner.plan_fft_inverse(length);
    let half = plan.complex_len();
    let mut signal = vec![T::zero(); length * (spectrum.len() / half)];
    let rows = pieces_per_task(signal.len(), length);
    for_each(threads, spectrum.chunks_mut(rows * half).zip(signal.chunks_mut(rows * length)), |(spectrum, signal)| {
        let mut scratch = plan.make_scratch_vec();
        for (row, output) in spectrum.chunks_exact_mut(half).zip(signal.chunks_exact_mut(length)) {
            // The frequencies that are their own mirror images have no imaginary part in a real signal.
            row[0].im = T::zero();
            if length.is_multiple_of(2) {
                row[length / 2].im = T::zero();
            }
            plan.process_with_scratch(row, output, &mut scratch).expect("the lengths of the plan");
            rescale(output, scale);
        }
    });
    signal
}

/// Transforms along the axis of `data` that has the plan's length, and this stride.
fn along<T: FftNum>(plan: &dyn Fft<T>, data: &mut [Complex<T>], stride: usize, threads: &mut dyn Threads) {
    let length = plan.len();
    let width = LINES_AT_ONCE.min(stride);
    let per_task = pieces_per_task(data.len(), length * width);
    let blocks = data.chunks_exact_mut(length * stride).map(|it| MatMut::from_row_major_slice_mut(it, length, stride));
    let mut strips: Vec<_> = blocks.flat_map(|block| column_strips(block, width)).collect();
    for_each(threads, strips.chunks_mut(per_task), |strips| {
        let mut lines = vec![Complex::zero(); width * length];
        let mut scratch = vec![Complex::zero(); plan.get_inplace_scratch_len()];
        for strip in strips {
            let lines = &mut lines[..strip.ncols() * length];
            for (line, column) in lines.chunks_exact_mut(length).zip((*strip).rb().col_iter()) {
                line.iter_mut().zip(column.iter()).for_each(|(to, from)| *to = *from);
            }
            plan.process_with_scratch(lines, &mut scratch);
            for (line, column) in lines.chunks_exact(length).zip(strip.rb_mut().col_iter_mut()) {
                column.iter_mut().zip(line).for_each(|(to, from)| *to = *from);
            }
        }
    });
}
