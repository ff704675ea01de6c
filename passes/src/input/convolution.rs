//! Convolutions.
//!
//! One with a dilated input, as a transposed convolution has, is a dense one for each phase of its output. Those take
//! only the taps that meet an element, and never a hole. Neighbouring phases that read the same elements are one *run*:
//! a convolution with the phase as one more axis of its kernel and its result. An axis has at most four runs.

use smallvec::smallvec;
use weir_dialects::views::HloConvolutionOp;
use weir_dialects::{IntPredicate, Key, Op, Value, Values};

use super::Lower;
use super::movement::Padding;
use super::shapes::{pick, place};
use super::windows::Windows;
use crate::emit::Control;

/// Each choice of a run along every axis is a kernel to compile.
const MOST_KERNELS: usize = 27;
/// Finding the runs takes a step for each phase.
const MOST_PHASES: i64 = 1 << 16;

struct Convolution<'o> {
    op: &'o Op,
    kernel: Values,
    /// For the input, the kernel and the output: the axes with letters, and then the spatial ones.
    axes: [Vec<i64>; 3],
    /// The dimensions of the kernel, in the order of its `axes`.
    filter: Values,
    batch: Value,
    /// The output features of a group.
    group_size: Value,
    /// Whether the phases of a run are the last axes of its result, and not the first. Vectors then run along those.
    has_phases_last: bool,
}

impl Convolution<'_> {
    /// The index, or the dimensions, of the result of a dense convolution.
    fn with_phases(&self, output: &[Value], phases: &[Value]) -> Values {
        if self.has_phases_last { [output, phases].concat().into() } else { [phases, output].concat().into() }
    }
}

/// Along one spatial axis: the outputs that a dense convolution makes, and the taps of the kernel that it takes.
#[derive(Clone, Copy)]
struct Run {
    outputs: Value,
    taps: Value,
    /// That of the first phase. Each later phase begins one tap earlier.
    first_tap: i64,
    tap_step: i64,
    /// Where the window of the first output begins in the padded input.
    start: i64,
    first_phase: i64,
    phases: i64,
}

impl Run {
    /// Of an axis that has no holes.
    fn whole(outputs: Value, taps: Value) -> Run {
        Run { outputs, taps, first_tap: 0, tap_step: 1, start: 0, first_phase: 0, phases: 1 }
    }
}

impl Lower<'_> {
    pub(super) fn convolution(&mut self, op: &Op) -> Values {
        let conv = HloConvolutionOp::new(op);
        let (input, input_dims) = self.operand(conv.input());
        let (kernel, kernel_dims) = self.operand(conv.kernel());
        // For each tensor, the axes with letters and then the spatial ones.
        let input_axes = [&[conv.input_batch_axis(), conv.input_feature_axis()], conv.input_spatial_axes()].concat();
        let kernel_axes = [&[conv.kernel_output_axis(), conv.kernel_input_axis()], conv.kernel_spatial_axes()].concat();
        let output_axes =
            [&[conv.output_batch_axis(), conv.output_feature_axis()], conv.output_spatial_axes()].concat();
        let (sizes, filter) = (pick(&input_dims, &input_axes), pick(&kernel_dims, &kernel_axes));
        let conv = HloConvolutionOp::new(op);
        let [feature_groups, batch_groups] = [conv.feature_groups(), conv.batch_groups()];
        let (batch, group_size) =
            (self.div_by(sizes[0], batch_groups), self.div_by(filter[0], feature_groups * batch_groups));
        for (whole, part, groups) in [
            (sizes[0], batch, batch_groups),
            (sizes[1], filter[1], feature_groups),
            (filter[0], group_size, feature_groups * batch_groups),
        ] {
            let joined = self.affine(part, groups, 0);
            self.same_dim(whole, joined);
        }
        let mut windows = self.windows(op, filter[2..].into(), [Key::LhsDilation, Key::RhsDilation]);
        let counts = self.window_counts(&mut windows, &sizes[2..]);
        let steps = windows.padding.iter().map(|along| self.constant_int(along.step).unwrap_or(1));
        let phases = steps.fold(1, i64::saturating_mul);
        let has_phases_last = self.constant_int(filter[0]).is_some_and(|features| features < phases);
        let axes = [input_axes, kernel_axes, output_axes];
        let convolution = Convolution { op, kernel, axes, filter, batch, group_size, has_phases_last };
        if let Some(result) = self.by_phases(&convolution, &input, &mut windows, &counts) {
            return result;
        }
        let runs: Vec<_> =
            counts.iter().zip(&windows.sizes).map(|(&outputs, &taps)| Run::whole(outputs, taps)).collect();
        let padded = self.with_zeros(&convolution, &input, &windows.padding);
        self.dense_convolution(&convolution, &padded, &windows, &runs)
    }

    fn with_zeros(&mut self, convolution: &Convolution, input: &[Value], spatial: &[Padding]) -> Values {
        let (axes, part) = (&convolution.axes[0], self.ty(input[0]).element());
        let mut padding = vec![Padding { low: self.index(0), high: self.index(0), step: self.index(1) }; axes.len()];
        axes[2..].iter().zip(spatial).for_each(|(&axis, &along)| padding[axis as usize] = along);
        self.padded(input, &padding, |this| Values::from_elem(this.constant(part.into(), 0), input.len()))
    }

    fn dense_convolution(
        &mut self,
        convolution: &Convolution,
        padded: &[Value],
        windows: &Windows,
        runs: &[Run],
    ) -> Values {
        let &Convolution {
            op,
            ref kernel,
            axes: [ref input_axes, ref kernel_axes, ref output_axes],
            ref filter,
            batch,
            group_size,
            has_phases_last,
        } = convolution;
        let conv = HloConvolutionOp::new(op);
        let [feature_groups, batch_groups] = [conv.feature_groups(), conv.batch_groups()];
        // Summing in the input's own order keeps its reads contiguous.
        let mut order: Vec<i64> = (1..input_axes.len() as i64).collect();
        order.sort_by_key(|&at| input_axes[at as usize]);
        let outputs: Values = [batch, filter[0]].into_iter().chain(runs.iter().map(|run| run.outputs)).collect();
        let taps: Values = filter[..2].iter().copied().chain(runs.iter().map(|run| run.taps)).collect();
        let phases: Values = runs.iter().filter(|run| run.phases > 1).map(|run| self.index(run.phases)).collect();
        let dims = convolution.with_phases(&place(&[(output_axes, &outputs)]), &phases);
        self.map_of_products(op, &dims, |this, index, part| {
            let (first, second) = index.split_at(if has_phases_last { outputs.len() } else { phases.len() });
            let (index, phase) = if has_phases_last { (first, second) } else { (second, first) };
            let output = pick(index, output_axes);
            let group_size = this.at_least(group_size, 1);
            let group =
                if feature_groups * batch_groups == 1 { this.index(0) } else { this.div(output[1], group_size) };
            this.sum_of_products(op, part, [padded, kernel], &pick(&taps, &order), |this, inner| {
                let mut tap = place(&[(&[0], &[output[1]]), (&order, inner)]);
                let mut source: Values = smallvec![output[0], tap[1]];
                let (grouped, stride) = if batch_groups > 1 { (0, batch) } else { (1, filter[1]) };
                source[grouped] = this.strided(group, stride, source[grouped]);
                source.extend(this.in_window(windows, &output[2..], &tap[2..]));
                for (axis, run) in (2..).zip(runs) {
                    source[axis] = this.affine(source[axis], 1, run.start);
                    tap[axis] = this.affine(tap[axis], run.tap_step, run.first_tap);
                }
                for ((axis, _), &phase) in (2..).zip(runs).filter(|(_, run)| run.phases > 1).zip(phase) {
                    tap[axis] = this.sub(tap[axis], phase);
                }
                for (axis, _) in (2..).zip(HloConvolutionOp::new(op).reversal()).filter(|(_, reversed)| **reversed != 0)
                {
                    tap[axis] = this.mirrored(tap[axis], filter[axis]);
                }
                [place(&[(input_axes, &source)]), place(&[(kernel_axes, &tap)])]
            })
        })
    }

    /// The runs along one axis, and the padding of the undilated input that they need.
    fn phases(&mut self, windows: &Windows, axis: usize, size: Value, count: Value) -> Option<(Vec<Run>, Padding)> {
        let (along, one) = (windows.padding[axis], self.index(1));
        let step = self.constant_int(along.step)?;
        if step == 1 {
            return Some((vec![Run::whole(count, windows.sizes[axis])], along));
        }
        let [size, count, taps, low] =
            [size, count, windows.sizes[axis], along.low].map(|value| self.constant_int(value));
        let (size, count, taps, low) = (size?, count?, taps?, low?);
        if [windows.strides[axis], windows.dilations[axis]] != [one; 2]
            || step > MOST_PHASES
            || count.min(taps).min(size) == 0
        {
            return None;
        }
        // Output `step * at + phase` meets element `at + start + n` with its tap `first_tap + step * n`.
        let sizes = |phase: i64| {
            let first_tap = (low - phase).rem_euclid(step);
            [
                (count - phase + step - 1) / step,
                (taps - first_tap + step - 1) / step,
                first_tap,
                (phase + first_tap - low) / step,
            ]
        };
        let phases = 0..step.min(count);
        let least = phases.clone().map(|phase| sizes(phase)[3]).min()?;
        let end = phases.clone().map(sizes).map(|[outputs, taps, _, start]| start + outputs + taps.max(1) - 1).max()?;
        let mut runs: Vec<Run> = Vec::new();
        for first_phase in phases {
            let [outputs, taps, first_tap, start] = sizes(first_phase);
            let (outputs, taps, start) = (self.index(outputs), self.index(taps), start - least);
            match runs.last_mut().filter(|run| (run.outputs, run.taps, run.start) == (outputs, taps, start)) {
                Some(run) => run.phases += 1,
                None => runs.push(Run { outputs, taps, first_tap, tap_step: step, start, first_phase, phases: 1 }),
            }
        }
        Some((runs, Padding { low: self.index(-least), high: self.index(end - size), step: one }))
    }

    fn by_phases(
        &mut self,
        convolution: &Convolution,
        input: &[Value],
        windows: &mut Windows,
        counts: &[Value],
    ) -> Option<Values> {
        let (sizes, output_axes) = (pick(&self.dims(input[0]), &convolution.axes[0][2..]), &convolution.axes[2]);
        let along = (0..counts.len()).map(|axis| self.phases(windows, axis, sizes[axis], counts[axis]));
        let (runs, padding): (Vec<_>, Vec<_>) = along.collect::<Option<_>>()?;
        let kernels = runs.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if runs.iter().all(|runs| runs[0].tap_step == 1) || kernels > MOST_KERNELS || self.nesting > 0 {
            return None;
        }
        let padded = self.with_zeros(convolution, input, &padding);
        let mut choices = vec![Vec::new()];
        for phases in &runs {
            choices = choices
                .iter()
                .flat_map(|before| phases.iter().map(move |&run| [&before[..], &[run]].concat()))
                .collect();
        }
        let parts: Vec<_> =
            choices.iter().map(|runs| self.dense_convolution(convolution, &padded, windows, runs)).collect();
        let dims = place(&[(output_axes, &[&[convolution.batch, convolution.filter[0]], counts].concat())]);
        Some(self.map(&dims, |this, index| {
            let (mut within, mut phase) = (Values::from(index), Values::new());
            for (&axis, runs) in output_axes[2..].iter().zip(&runs) {
                let step = this.index(runs[0].tap_step);
                phase.push(this.rem(index[axis as usize], step));
                within[axis as usize] = this.div(index[axis as usize], step);
            }
            this.read_run(&choices, &parts, &phase, &|phases| convolution.with_phases(&within, phases))
        }))
    }

    /// The element of the one of `parts` whose runs, which are beside it in `choices`, hold `phase`. `index` gives its
    /// index there from the phases within those runs.
    fn read_run(
        &mut self,
        choices: &[Vec<Run>],
        parts: &[Values],
        phase: &[Value],
        index: &dyn Fn(&[Value]) -> Values,
    ) -> Values {
        // The choices are in order, so the first axis along which they differ divides them in two.
        let last = &choices[choices.len() - 1];
        let Some(axis) = (0..phase.len()).find(|&axis| choices[0][axis].first_phase != last[axis].first_phase) else {
            let runs = last.iter().zip(phase).filter(|(run, _)| run.phases > 1);
            let within_runs: Values = runs.map(|(run, &phase)| self.affine(phase, 1, -run.first_phase)).collect();
            return self.read_all(&parts[0], &index(&within_runs));
        };
        let middle = choices.partition_point(|runs| runs[axis].first_phase < last[axis].first_phase);
        let boundary = self.index(last[axis].first_phase);
        let is_before = self.cmpi(IntPredicate::Slt, phase[axis], boundary);
        self.branch(
            is_before,
            |this| this.read_run(&choices[..middle], &parts[..middle], phase, index),
            |this| this.read_run(&choices[middle..], &parts[middle..], phase, index),
        )
    }
}
