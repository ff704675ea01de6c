//! Fourier transforms over the last dimensions of a tensor, in the precision of its elements.
//!
//! Each axis is one pass. The pass along the last axis goes from one memory to another, and the others work in place, on
//! a few neighbouring lines at a time that are copied to where they are contiguous.
//!
//! A tensor is cut into *blocks* along its leading axes. One task takes a block through all its *inner* axes while that
//! is in cache. Threads share the pass along each remaining *outer* axis by its lines.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_traits::Zero;
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};
use weir_format::Element;

use crate::threads::{OneThread, column_strips, for_each};
use crate::{Array, Failure, MISFIT, Threads};

/// A task takes at least this many elements, and a pass has at most about this many tasks.
const FEWEST_TASK_ELEMENTS: usize = 4096;
const MOST_TASKS: usize = 128;
/// Fewer blocks are too few to share evenly between threads.
const FEWEST_BLOCKS: usize = 16;
/// The lines that are copied at a time are together this wide: two cache lines.
const STRIP_BYTES: usize = 128;
/// The elements between two copied lines, which keep lines of a power of two out of one set of the cache.
const LINE_GAP: usize = 4;

type Planners<T> = (FftPlanner<T>, RealFftPlanner<T>);

/// A transform of an operand, whose shape has been checked.
pub struct Transform<'a> {
    operand: &'a Array<'a>,
    /// The type of the result's elements.
    pub element: Element,
    /// The dimensions of the result.
    pub shape: Vec<usize>,
    first_axis: usize,
    is_inverse: bool,
}

impl<'a> Transform<'a> {
    /// Options: whether it is the inverse; whether one side is real, so that the other holds half the spectrum; and the
    /// full length of each dimension that is transformed.
    pub fn new(operand: &'a Array<'a>, options: &[i32]) -> Result<Transform<'a>, Failure> {
        let complex = match operand.element.part() {
            Element::F32 => Element::C64,
            Element::F64 => Element::C128,
            _ => return Err("its elements are not floats"),
        };
        let &[is_inverse, is_real, ref lengths @ .., last] = options else { return Err(MISFIT) };
        let (is_inverse, is_real) = (is_inverse != 0, is_real != 0);
        let (from_real, to_real) = (is_real && !is_inverse, is_real && is_inverse);
        let last = usize::try_from(last).map_err(|_| MISFIT)?;
        let half = if last == 0 { 0 } else { last / 2 + 1 };
        let first_axis = operand.shape.len().checked_sub(lengths.len() + 1).ok_or(MISFIT)?;
        let expected = lengths.iter().map(|&length| usize::try_from(length).ok());
        let expected = expected.chain([Some(if to_real { half } else { last })]);
        if !operand.shape[first_axis..].iter().copied().map(Some).eq(expected)
            || operand.element.is_complex() == from_real
        {
            return Err(MISFIT);
        }
        let mut shape = operand.shape.to_vec();
        shape[first_axis + lengths.len()] = if from_real { half } else { last };
        Ok(Transform {
            operand,
            element: if to_real { complex.part() } else { complex },
            shape,
            first_axis,
            is_inverse,
        })
    }

    /// The size of the result.
    pub fn result_bytes(&self) -> usize {
        if self.operand.bytes.is_empty() { 0 } else { self.shape.iter().product::<usize>() * self.element.bytes() }
    }

    /// The memory that it works in. A real result has no room for the spectrum that it comes from.
    pub fn work_bytes(&self) -> usize {
        if self.element.is_complex() { 0 } else { self.operand.bytes.len() }
    }
}

/// Keeps the plan for each length that it has transformed.
#[derive(Default)]
pub struct Fourier {
    single: Option<Planners<f32>>,
    double: Option<Planners<f64>>,
}

impl Fourier {
    /// Fills `result`. It and `work` have the sizes that `transform` asks for, and are aligned for its numbers.
    pub fn run(&mut self, transform: &Transform, result: &mut [u8], work: &mut [u8], threads: &mut dyn Threads) {
        match transform.element.part() {
            _ if result.is_empty() => {}
            Element::F32 => run(transform, &mut self.single, cast_slice_mut(result), cast_slice_mut(work), threads),
            _ => run(transform, &mut self.double, cast_slice_mut(result), cast_slice_mut(work), threads),
        }
    }
}

fn run<T: FftNum + Pod>(
    transform: &Transform,
    planners: &mut Option<Planners<T>>,
    result: &mut [T],
    work: &mut [Complex<T>],
    threads: &mut dyn Threads,
) {
    let &Transform { operand, element, ref shape, first_axis, is_inverse } = transform;
    let input: Cow<[T]> = bytemuck::try_cast_slice(operand.bytes)
        .map_or_else(|_| bytemuck::pod_collect_to_vec(operand.bytes).into(), Cow::from);
    let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let scale = is_inverse.then(|| T::from_f64(1.0 / shape[first_axis..].iter().product::<usize>() as f64)).flatten();
    let (planner, real_planner) = planners.get_or_insert_with(|| (FftPlanner::new(), RealFftPlanner::new()));

    let spectrum_dims = if element.is_complex() { shape } else { operand.shape };
    let last_axis = shape.len() - 1;
    let pass = |axis: usize| Pass {
        plan: planner.plan_fft(shape[axis], direction),
        stride: spectrum_dims[axis + 1..].iter().product(),
    };
    let passes: Vec<_> = (first_axis..last_axis).map(pass).collect();
    let blocks_before = |axis: usize| shape[..axis].iter().product::<usize>();
    let first_inner = (first_axis..last_axis).find(|&axis| blocks_before(axis) >= FEWEST_BLOCKS).unwrap_or(last_axis);
    let (outer, inner) = passes.split_at(first_inner - first_axis);
    let blocks = blocks_before(first_inner);
    let per_task = pieces_per_task(input.len(), input.len() / blocks);
    let inputs = input.chunks(input.len() / blocks * per_task);
    let result_chunk = result.len() / blocks * per_task;

    if !element.is_complex() {
        let plan = real_planner.plan_fft_inverse(shape[last_axis]);
        let work_chunk = work.len() / blocks * per_task;
        if !outer.is_empty() {
            let copies = inputs.clone().zip(work.chunks_mut(work_chunk));
            for_each(threads, copies, |(input, work)| work.copy_from_slice(cast_slice(input)));
            outer.iter().for_each(|pass| pass.run(work, threads));
        }
        let tasks = inputs.zip(work.chunks_mut(work_chunk)).zip(result.chunks_mut(result_chunk));
        return for_each(threads, tasks, |((input, spectrum), signal)| {
            if outer.is_empty() {
                spectrum.copy_from_slice(cast_slice(input));
            }
            inner.iter().for_each(|pass| pass.run(spectrum, &mut OneThread));
            real_rows_inverse(&*plan, spectrum, signal, scale);
        });
    }
    let rows = match operand.element.is_complex() {
        true => Rows::Complex(planner.plan_fft(shape[last_axis], direction)),
        false => Rows::Real(real_planner.plan_fft_forward(operand.shape[last_axis])),
    };
    for_each(threads, inputs.zip(result.chunks_mut(result_chunk)), |(input, spectrum)| {
        rows.run(input, cast_slice_mut(spectrum));
        rescale(spectrum, scale);
        inner.iter().for_each(|pass| pass.run(cast_slice_mut(spectrum), &mut OneThread));
    });
    outer.iter().for_each(|pass| pass.run(cast_slice_mut(result), threads));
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

/// The pass along the last axis, where that gives a spectrum.
enum Rows<T> {
    Complex(Arc<dyn Fft<T>>),
    Real(Arc<dyn RealToComplex<T>>),
}

impl<T: FftNum + Pod> Rows<T> {
    fn run(&self, input: &[T], spectrum: &mut [Complex<T>]) {
        match self {
            Rows::Complex(plan) => {
                let mut scratch = vec![Complex::zero(); plan.get_immutable_scratch_len()];
                plan.process_immutable_with_scratch(cast_slice(input), spectrum, &mut scratch);
            }
            Rows::Real(plan) => {
                let (mut copy, mut scratch) = (plan.make_input_vec(), plan.make_scratch_vec());
                for (row, output) in input.chunks_exact(plan.len()).zip(spectrum.chunks_exact_mut(plan.complex_len())) {
                    copy.copy_from_slice(row);
                    plan.process_with_scratch(&mut copy, output, &mut scratch).expect("the lengths of the plan");
                }
            }
        }
    }
}

fn real_rows_inverse<T: FftNum>(
    plan: &dyn ComplexToReal<T>,
    spectrum: &mut [Complex<T>],
    signal: &mut [T],
    scale: Option<T>,
) {
    let length = plan.len();
    let mut scratch = plan.make_scratch_vec();
    for (row, output) in spectrum.chunks_exact_mut(plan.complex_len()).zip(signal.chunks_exact_mut(length)) {
        // The frequencies that are their own mirror images have no imaginary part in a real signal.
        row[0].im = T::zero();
        if length.is_multiple_of(2) {
            row[length / 2].im = T::zero();
        }
        plan.process_with_scratch(row, output, &mut scratch).expect("the lengths of the plan");
        rescale(output, scale);
    }
}

/// The pass along an axis that has the length of `plan`, and is not the last.
struct Pass<T> {
    plan: Arc<dyn Fft<T>>,
    stride: usize,
}

impl<T: FftNum> Pass<T> {
    fn run(&self, data: &mut [Complex<T>], threads: &mut dyn Threads) {
        let (length, stride) = (self.plan.len(), self.stride);
        let width = (STRIP_BYTES / size_of::<Complex<T>>()).min(stride);
        let per_task = pieces_per_task(data.len(), length * width);
        let slabs =
            data.chunks_exact_mut(length * stride).map(|it| MatMut::from_row_major_slice_mut(it, length, stride));
        let mut strips: Vec<_> = slabs.flat_map(|slab| column_strips(slab, width)).collect();
        for_each(threads, strips.chunks_mut(per_task), |strips| {
            let mut lines = vec![Complex::zero(); width * (length + LINE_GAP)];
            let mut scratch = vec![Complex::zero(); self.plan.get_inplace_scratch_len()];
            strips.iter_mut().for_each(|strip| self.run_strip(strip.rb_mut(), &mut lines, &mut scratch));
        });
    }

    /// Transforms each column of `strip`. Its rows are far apart, so each is visited once on the way in and once on the way out.
    fn run_strip(&self, strip: MatMut<Complex<T>>, lines: &mut [Complex<T>], scratch: &mut [Complex<T>]) {
        let mut strip = strip.try_as_row_major_mut().expect("a strip of a row-major slab");
        let (length, pitch) = (strip.nrows(), strip.nrows() + LINE_GAP);
        let lines = &mut lines[..strip.ncols() * pitch];
        for (at, row) in strip.rb().row_iter().enumerate() {
            row.as_slice().iter().enumerate().for_each(|(line, &entry)| lines[line * pitch + at] = entry);
        }
        lines.chunks_exact_mut(pitch).for_each(|line| self.plan.process_with_scratch(&mut line[..length], scratch));
        for (at, row) in strip.rb_mut().row_iter_mut().enumerate() {
            row.as_slice_mut().iter_mut().enumerate().for_each(|(line, entry)| *entry = lines[line * pitch + at]);
        }
    }
}
