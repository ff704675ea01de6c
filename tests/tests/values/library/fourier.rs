//! Fourier transforms, against the sums that define them.

use std::f64::consts::TAU;

use super::*;

/// The transform of `data`, of `shape`, along its last `count` axes. `sign` is that of the exponent.
fn summed(data: &[Complex], shape: &[usize], count: usize, sign: f64) -> Vec<Complex> {
    (shape.len() - count..shape.len()).fold(data.into(), |data, axis| {
        let (length, stride) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let entry = |at: usize| {
            let frequency = at / stride % length;
            let turn = |time: usize| Complex::cis(sign * TAU * (frequency * time % length) as f64 / length as f64);
            (0..length).map(|time| data[at - frequency * stride + time * stride] * turn(time)).sum()
        };
        (0..data.len()).map(entry).collect()
    })
}

/// A function that transforms any tensor of its rank.
fn transform(kind: &str, [from, to]: [Element; 2], rank: usize, lengths: &[usize]) -> Context {
    let [from, to] = [from, to].map(|element| format!("tensor<{}{element}>", "?x".repeat(rank)));
    let text = format!(
        "func.func @main(%x: {from}) -> {to} {{
           %y = stablehlo.fft %x, type = {kind}, length = {lengths:?} : ({from}) -> {to}
           return %y : {to}
         }}"
    );
    crate::context(&text, &Options::default())
}

#[test]
fn each_transform_is_its_sum() {
    let shapes: [&[usize]; 9] = [&[1], &[2], &[3, 7], &[2, 64], &[97], &[2, 3, 10], &[4, 5, 1], &[2, 3, 4, 5], &[0, 6]];
    // These are cut into blocks, and into several tasks.
    let large: [&[usize]; 3] = [&[17, 3, 19], &[18, 20, 25], &[4, 5, 6, 7]];
    let mut rng = Rng::with_seed(4);
    for (shape, complex) in shapes.into_iter().chain(large).flat_map(|shape| [(shape, C64), (shape, C128)]) {
        let (size, last) = (shape.iter().product(), shape[shape.len() - 1]);
        let half_shape = [&shape[..shape.len() - 1], &[last / 2 + 1]].concat();
        for count in 1..=shape.len().min(3) {
            let (lengths, signal) = (&shape[shape.len() - count..], Matrix::random(&mut rng, 1, size));
            let (spectrum, real) = (summed(&signal.entries, shape, count, -1.0), signal.real().entries);
            let whole = summed(&real, shape, count, -1.0);
            let half: Vec<_> = whole.chunks(last).flat_map(|row| &row[..=last / 2]).copied().collect();
            let sides = [
                ("FFT", (complex, shape, &signal.entries), (complex, shape, &spectrum)),
                ("IFFT", (complex, shape, &spectrum), (complex, shape, &signal.entries)),
                ("RFFT", (complex.part(), shape, &real), (complex, &half_shape[..], &half)),
                ("IRFFT", (complex, &half_shape[..], &half), (complex.part(), shape, &real)),
            ];
            for (kind, (from, from_shape, given), (to, to_shape, expected)) in sides {
                let mut context = transform(kind, [from, to], shape.len(), lengths);
                let found = context.call("main", [value(from, from_shape, given)]).unwrap().remove(0);
                assert_eq!(found.shape(), to_shape);
                let [found, expected] = [&entries(&found), expected].map(|it| Matrix::new(1, it.len(), |_, at| it[at]));
                let bound = ROUNDINGS * epsilon(complex) * expected.norm();
                assert!((&found - &expected).norm() <= bound, "{kind} of {lengths:?} in {shape:?} of {from}");
            }
        }
    }
}

#[test]
fn a_dynamic_dimension_must_have_the_stated_length() {
    let mut context = transform("FFT", [C64; 2], 2, &[2, 3]);
    for shape in [[3, 3], [2, 2]] {
        let operand = value(C64, &shape, &vec![Complex::ONE; shape[0] * shape[1]]);
        let error = context.call("main", [operand]).unwrap_err().to_string();
        assert!(error.contains("do not fit"), "{error}");
    }
}
