//! The ops that move lanes, combine them, or take them to and from memory.

use fastrand::Rng;
use weir_dialects::Element::{self, *};

use crate::folder::folded;
use crate::harness::{Array, Target, load, run, same, shaped, store};
use crate::reference;

const ELEMENTS: [Element; 8] = [I1, I8, I16, I32, I64, F16, F32, F64];
const LANES: [usize; 10] = [1, 2, 3, 4, 7, 8, 16, 24, 32, 64];

/// Calls `test` on `rounds` choices of a lane count for each target and element.
fn each(rounds: usize, mut test: impl FnMut(&mut Rng, Target, Element, usize)) {
    for target in Target::all() {
        let mut rng = Rng::with_seed(4);
        for element in ELEMENTS.into_iter().filter(|&element| target.holds(&[element])) {
            LANES.into_iter().cycle().take(rounds).for_each(|lanes| test(&mut rng, target, element, lanes));
        }
    }
}

/// Loads input `n` as `%xn`, whole or, if it has one element, as a scalar too in `%sn`. Checks what `ops` makes `%r`.
fn check(target: Target, inputs: &[Array], ops: &str, element: Element, is_scalar: bool, expected: &[u64]) {
    let mut body = String::new();
    for (at, input) in inputs.iter().enumerate() {
        body += &load(&format!("%x{at}"), at, "%c0", input.element, input.bits.len());
        body += &load(&format!("%s{at}"), at, "%c0", input.element, 0);
    }
    body +=
        &format!("{ops}\n{}", store("%r", inputs.len(), "%c0", element, if is_scalar { 0 } else { expected.len() }));
    if target == Target::all()[0] {
        let got = folded(inputs, usize::MAX, ops, &shaped(element, if is_scalar { 0 } else { expected.len() }));
        assert!(
            got.iter().zip(expected).all(|(&got, &wanted)| same(element, got, wanted)),
            "{ops}\n{inputs:x?}\nfolds to {got:x?}"
        );
    }
    // One more element shows a store that is too wide.
    let mut arrays = [inputs, &[Array { element, bits: vec![1; expected.len() + 1] }]].concat();
    run(target, &body, &mut arrays);
    let got = &arrays[inputs.len()].bits;
    let is_right = got.iter().zip(expected.iter().chain(&[1])).all(|(&got, &wanted)| same(element, got, wanted));
    assert!(is_right, "{target:?}\n{ops}\n{inputs:x?}\ngives {got:x?}\n  not {expected:x?}");
}

fn single(element: Element, bits: u64) -> Array {
    Array { element, bits: vec![element.truncate(bits)] }
}

/// Random picks, or one of the patterns that instructions exist for.
fn picks(rng: &mut Rng, first: usize, total: usize, element: Element) -> Vec<usize> {
    let count = if rng.bool() { first } else { rng.choice(LANES).unwrap() };
    let (pattern, start, chunk, run) = (rng.u8(..9), rng.usize(..total), 16 / element.bytes(), 1 << rng.usize(..4));
    let (half, random): (_, Vec<usize>) = (rng.usize(..2), (0..64).map(|_| rng.usize(..total)).collect());
    let pick = |lane: usize| match pattern {
        0 => random[lane],
        1 => random[lane] % first,
        2 => start + lane,
        3 => start / count * count + lane,
        4 => lane % 2 * first + lane / chunk * chunk + half * chunk / 2 + lane % chunk / 2,
        5 => lane + random[lane] % 2 * first,
        6 => random[lane / run] / run * run + lane % run,
        7 => lane % chunk * 2 / chunk * half * first + lane / chunk * chunk + random[lane % chunk] % chunk,
        _ => start * half,
    };
    (0..count).map(|lane| pick(lane) % total).collect()
}

#[test]
fn shuffles() {
    each(80, |rng, target, element, lanes| {
        let other = if rng.u8(..4) > 0 { lanes } else { rng.choice(LANES).unwrap() };
        let inputs = [lanes, other].map(|count| Array::random(rng, element, count));
        let (picks, all) = (picks(rng, lanes, lanes + other, element), [&inputs[0].bits[..], &inputs[1].bits].concat());
        let ops =
            format!("%r = vector.shuffle %x0, %x1 {picks:?} : {}, {}", shaped(element, lanes), shaped(element, other));
        check(target, &inputs, &ops, element, false, &picks.iter().map(|&pick| all[pick]).collect::<Vec<_>>());
    });
}

#[test]
fn single_lanes() {
    each(10, |rng, target, element, lanes| {
        let (ty, lane) = (shaped(element, lanes), rng.usize(..lanes));
        let inputs = [Array::random(rng, element, lanes), Array::random(rng, element, 1), single(Index, lane as u64)];
        let (mut inserted, scalar) = (inputs[0].bits.clone(), inputs[1].bits[0]);
        inserted[lane] = scalar;
        for position in [lane.to_string(), "%s2".into()] {
            let ops = format!("%r = vector.extract %x0[{position}] : {element} from {ty}");
            check(target, &inputs, &ops, element, true, &inputs[0].bits[lane..=lane]);
            check(
                target,
                &inputs,
                &format!("%r = vector.insert %s1, %x0[{position}] : {element} into {ty}"),
                element,
                false,
                &inserted,
            );
        }
        check(
            target,
            &inputs,
            &format!("%r = vector.broadcast %s1 : {element} to {ty}"),
            element,
            false,
            &vec![scalar; lanes],
        );
        let names: Vec<_> = (0..lanes).map(|at| if at == lane { "%s1" } else { "%s0" }).collect();
        let expected: Vec<_> = (0..lanes).map(|at| if at == lane { scalar } else { inputs[0].bits[0] }).collect();
        check(
            target,
            &inputs,
            &format!("%r = vector.from_elements {} : {ty}", names.join(", ")),
            element,
            false,
            &expected,
        );
    });
}

#[test]
fn slices_and_whole_selects() {
    each(10, |rng, target, element, lanes| {
        let (ty, size) = (shaped(element, lanes), rng.usize(1..=lanes));
        let (part, offset) = (shaped(element, size), rng.usize(..=lanes - size));
        let inputs = [(element, lanes), (element, size), (element, lanes), (I1, 1)]
            .map(|(of, count)| Array::random(rng, of, count));
        let ops = format!(
            "%r = vector.extract_strided_slice %x0 {{offsets = [{offset}], sizes = [{size}], strides = [1]}} : {ty} to {part}"
        );
        check(target, &inputs, &ops, element, false, &inputs[0].bits[offset..][..size]);
        let mut expected = inputs[0].bits.clone();
        expected[offset..][..size].copy_from_slice(&inputs[1].bits);
        let ops = format!(
            "%r = vector.insert_strided_slice %x1, %x0 {{offsets = [{offset}], strides = [1]}} : {part} into {ty}"
        );
        check(target, &inputs, &ops, element, false, &expected);
        let chosen = &inputs[if inputs[3].bits[0] == 1 { 0 } else { 2 }];
        check(target, &inputs, &format!("%r = arith.select %s3, %x0, %x2 : {ty}"), element, false, &chosen.bits);
    });
}

#[test]
fn bitcasts() {
    each(20, |rng, target, from, lanes| {
        let (to, input) = (rng.choice([I1, I8, I16, I32, I64]).unwrap(), Array::random(rng, from, lanes));
        let bits: Vec<u64> =
            input.bits.iter().flat_map(|&lane| (0..from.bits()).map(move |bit| lane >> bit & 1)).collect();
        if bits.len().is_multiple_of(to.bits() as usize) && bits.len() <= 128 * to.bits() as usize {
            let expected: Vec<u64> =
                bits.chunks(to.bits() as usize).map(|lane| lane.iter().rfold(0, |all, bit| all << 1 | bit)).collect();
            let ops = format!("%r = vector.bitcast %x0 : {} to {}", shaped(from, lanes), shaped(to, expected.len()));
            check(target, &[input], &ops, to, false, &expected);
        }
    });
}

#[test]
fn reductions() {
    each(30, |rng, target, element, lanes| {
        let integers = ["add", "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor"];
        let floats = ["add", "mul", "minimumf", "maximumf", "minnumf", "maxnumf"];
        let kind = *rng.choice(if element.is_float() { &floats[..] } else { &integers }).unwrap();
        let mut inputs = [lanes, 1].map(|count| Array::random(rng, element, count));
        if element == I1 {
            let common = u64::from(kind != "or");
            inputs.iter_mut().for_each(|input| input.bits.fill(common));
            inputs[0].bits[rng.usize(..lanes)] = rng.u64(..2);
        }
        let combine = |a, &b| match (element.is_float(), kind.len() > 3) {
            (true, is_whole) => {
                reference::float(&format!("{kind}{}", if is_whole { "" } else { "f" }), element, &[a, b]).unwrap()
            }
            (false, is_whole) => {
                reference::integer(&format!("{kind}{}", if is_whole { "" } else { "i" }), element, &[a, b]).unwrap()
            }
        };
        let ops = format!("%r = vector.reduction <{kind}>, %x0, %s1 : {} into {element}", shaped(element, lanes));
        check(target, &inputs, &ops, element, true, &[inputs[0].bits.iter().fold(inputs[1].bits[0], combine)]);
    });
}

#[test]
fn masks_of_leading_lanes() {
    each(3, |rng, target, _, _| {
        let lanes = rng.choice(LANES).unwrap();
        let count = rng.choice([-1, i64::MAX, 1 << 32, 0, 1, 2, 5, 17, 63]).unwrap();
        let expected: Vec<u64> = (0..lanes as i64).map(|lane| (lane < count).into()).collect();
        let ops = format!("%r = vector.create_mask %s0 : {}", shaped(I1, lanes));
        check(target, &[single(Index, count as u64)], &ops, I1, false, &expected);
    });
}

#[test]
fn masked_accesses() {
    each(20, |rng, target, element, lanes| {
        let (ty, index) = (shaped(element, lanes), rng.choice([I8, I32, I64]).unwrap());
        let (mut mask, data, memory) =
            (Array::random(rng, I1, lanes), Array::random(rng, element, lanes), Array::random(rng, element, 80));
        let mut mask_op = load("%k", 0, "%c0", I1, lanes);
        if rng.u8(..3) == 0 {
            let count = rng.usize(..=lanes);
            mask.bits = (0..lanes).map(|lane| (lane < count).into()).collect();
            mask_op = format!("%k = vector.constant_mask [{count}] : {}\n", shaped(I1, lanes));
        }
        // An inactive lane may point anywhere.
        let offset =
            |&is_active: &u64| index.truncate(if is_active == 1 { rng.i64(-9..60) as u64 } else { rng.u64(..) });
        let offsets = Array { element: index, bits: mask.bits.iter().map(offset).collect() };
        let start = format!(
            "%c9 = arith.constant 9 : index\n{mask_op}{}{}",
            load("%v", 1, "%c0", element, lanes),
            load("%o", 2, "%c0", index, lanes)
        );

        for [read, write] in [["maskedload", "maskedstore"], ["gather", "scatter"], ["expandload", "compressstore"]] {
            let place = |lane: usize| match read {
                "maskedload" => 9 + lane,
                "gather" => (9 + index.sign_extend(offsets.bits[lane])) as usize,
                _ => 9 + mask.bits[..lane].iter().sum::<u64>() as usize,
            };
            let (extra, extra_type) =
                if read == "gather" { ("[%o]", shaped(index, lanes) + ", ") } else { Default::default() };
            let operands =
                format!("%m3[%c9]{extra}, %k, %v : memref<?x{element}>, {extra_type}{}, {ty}", shaped(I1, lanes));
            let body = format!(
                "{start}%r = vector.{read} {operands} into {ty}\nvector.{write} {operands}\n{}",
                store("%r", 1, "%c0", element, lanes)
            );
            let mut arrays = [mask.clone(), data.clone(), offsets.clone(), memory.clone()];
            let mut expected = arrays.clone();
            for lane in (0..lanes).filter(|&lane| mask.bits[lane] == 1) {
                (expected[1].bits[lane], expected[3].bits[place(lane)]) = (memory.bits[place(lane)], data.bits[lane]);
            }
            run(target, &body, &mut arrays);
            assert_eq!(arrays, expected, "{target:?}\n{body}");
        }
    });
}
