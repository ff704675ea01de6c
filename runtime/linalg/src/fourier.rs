//! Fourier transforms over the last dimensions of a tensor.

use std::cell::RefCell;

use faer::c64;
use rustfft::{FftDirection, FftPlanner};

use crate::{Array, Failure, MISFIT, Numbers};

thread_local! {
    /// It keeps the plan for each length.
    static PLANNER: RefCell<FftPlanner<f64>> = RefCell::new(FftPlanner::new());
}

/// Options: whether it is the inverse; whether one side is real, so that the other holds half the spectrum; and the
/// full length of each dimension that is transformed.
pub(crate) fn transform(operand: &Array, options: &[i32]) -> Result<Numbers, Failure> {
    let [is_inverse, is_real, lengths @ .., last] = options else { return Err(MISFIT) };
    let (is_inverse, is_real, last) = (*is_inverse != 0, *is_real != 0, usize::try_from(*last).map_err(|_| MISFIT)?);
    let first_axis = operand.shape.len().checked_sub(lengths.len() + 1).ok_or(MISFIT)?;
    let (last_axis, half) = (operand.shape.len() - 1, if last == 0 { 0 } else { last / 2 + 1 });
    if operand.shape[last_axis] != if is_real && is_inverse { half } else { last } {
        return Err(MISFIT);
    }
    let count = operand.bytes.len() / operand.element.bytes();
    let mut data =
        Numbers { shape: operand.shape.into(), values: (0..count).map(|position| operand.get(position)).collect() };
    if is_inverse {
        (first_axis..last_axis).for_each(|axis| along(&mut data, axis, FftDirection::Inverse));
        resize_rows(&mut data, last, |row, at| row.get(at).copied().unwrap_or_else(|| row[last - at].conj()));
        along(&mut data, last_axis, FftDirection::Inverse);
    } else {
        along(&mut data, last_axis, FftDirection::Forward);
        resize_rows(&mut data, if is_real { half } else { last }, |row, at| row[at]);
        (first_axis..last_axis).for_each(|axis| along(&mut data, axis, FftDirection::Forward));
    }
    Ok(data)
}

fn resize_rows(data: &mut Numbers, length: usize, entry: impl Fn(&[c64], usize) -> c64) {
    let old = std::mem::replace(data.shape.last_mut().expect("a dimension"), length);
    if old != length {
        data.values = data.values.chunks(old).flat_map(|row| (0..length).map(|at| entry(row, at))).collect();
    }
}

fn along(data: &mut Numbers, axis: usize, direction: FftDirection) {
    if data.values.is_empty() {
        return;
    }
    let (length, stride) = (data.shape[axis], data.shape[axis + 1..].iter().product::<usize>());
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft(length, direction));
    if stride == 1 {
        plan.process(&mut data.values);
    } else {
        for block in data.values.chunks_mut(length * stride) {
            let mut rows: Vec<c64> = (0..block.len()).map(|at| block[at % length * stride + at / length]).collect();
            plan.process(&mut rows);
            rows.into_iter().enumerate().for_each(|(at, value)| block[at % length * stride + at / length] = value);
        }
    }
    if direction == FftDirection::Inverse {
        data.values.iter_mut().for_each(|value| *value /= length as f64);
    }
}
