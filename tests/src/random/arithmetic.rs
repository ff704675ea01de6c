//! The oracle's arithmetic on one lane, from MLIR's documentation, in the widest types so that nothing overflows.

use super::Kind;

pub fn wrap(kind: Kind, value: i128) -> u64 {
    value.rem_euclid(1 << kind.bits()) as u64
}

pub fn signed(kind: Kind, bits: u64) -> i128 {
    i128::from(bits) - (i128::from(bits >> (kind.bits() - 1)) << kind.bits())
}

pub fn real(kind: Kind, bits: u64) -> f64 {
    if kind.bits() == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub fn rounded(kind: Kind, value: f64) -> u64 {
    if kind.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub fn apply(name: &str, kind: Kind, operands: &[u64]) -> u64 {
    let [a, b, c] = [0, 1, 2].map(|position| operands.get(position).copied().unwrap_or(0));
    let name = name.split_once('.').map_or(name, |(_, name)| name);
    if kind.is_float() {
        rounded(kind, float(name, kind, [a, b, c].map(|it| real(kind, it))))
    } else {
        wrap(kind, integer(name, kind, a, b))
    }
}

fn integer(name: &str, kind: Kind, a: u64, b: u64) -> i128 {
    let (sa, sb, ua, ub) = (signed(kind, a), signed(kind, b), i128::from(a), i128::from(b));
    let floor = |a: i128, b: i128| (a * b.signum()).div_euclid(b.abs());
    match name {
        "addi" => sa + sb,
        "subi" => sa - sb,
        "muli" => sa * sb,
        "andi" => ua & ub,
        "ori" => ua | ub,
        "xori" => ua ^ ub,
        "shli" => ua << b,
        "shrsi" => sa >> b,
        "shrui" => ua >> b,
        "minsi" => sa.min(sb),
        "maxsi" => sa.max(sb),
        "minui" => ua.min(ub),
        "maxui" => ua.max(ub),
        "divsi" => sa / sb,
        "divui" => ua / ub,
        "remsi" => sa % sb,
        "remui" => ua % ub,
        "floordivsi" => floor(sa, sb),
        "ceildivsi" => -floor(-sa, sb),
        "ceildivui" => -floor(-ua, ub),
        "absi" => sa.abs(),
        "ctlz" => (a.leading_zeros() + kind.bits() - 64).into(),
        "cttz" => a.trailing_zeros().min(kind.bits()).into(),
        "ctpop" => a.count_ones().into(),
        _ => panic!("the oracle lacks {name}"),
    }
}

/// An `f64` holds each of these on two `f32` closely enough that rounding twice gives the same as rounding once.
fn float(name: &str, kind: Kind, [a, b, c]: [f64; 3]) -> f64 {
    match name {
        "addf" => a + b,
        "subf" => a - b,
        "mulf" => a * b,
        "divf" => a / b,
        "remf" => a % b,
        "minimumf" | "maximumf" if a.is_nan() || b.is_nan() => f64::NAN,
        "minimumf" => std::cmp::min_by(a, b, f64::total_cmp),
        "maximumf" => std::cmp::max_by(a, b, f64::total_cmp),
        "minnumf" => a.min(b),
        "maxnumf" => a.max(b),
        "copysign" => a.copysign(b),
        "fma" if kind.bits() == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        "fma" => a.mul_add(b, c),
        "negf" => -a,
        "absf" => a.abs(),
        "sqrt" => a.sqrt(),
        "floor" => a.floor(),
        "ceil" => a.ceil(),
        "trunc" => a.trunc(),
        "round" => a.round(),
        "roundeven" => a.round_ties_even(),
        _ => panic!("the oracle lacks {name}"),
    }
}

pub fn compare(predicate: &str, kind: Kind, a: u64, b: u64) -> bool {
    let order = match kind {
        Kind::Float(_) => real(kind, a).partial_cmp(&real(kind, b)),
        _ if predicate.starts_with('s') => Some(signed(kind, a).cmp(&signed(kind, b))),
        _ => Some(a.cmp(&b)),
    };
    let Some(order) = order else { return predicate.starts_with('u') };
    match &predicate[predicate.len() - 2..] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => predicate == "ord",
    }
}

/// A float that no integer of the type holds is poison in MLIR. Weir documents that it saturates.
pub fn cast(name: &str, from: Kind, to: Kind, bits: u64) -> u64 {
    let nearest =
        |value: i128| if to.bits() == 32 { (value as f32).to_bits().into() } else { (value as f64).to_bits() };
    let half = 1i128 << (to.bits() - 1);
    match name {
        "extsi" | "index_cast" => wrap(to, signed(from, bits)),
        "extui" | "index_castui" | "trunci" | "bitcast" => wrap(to, bits.into()),
        "sitofp" => nearest(signed(from, bits)),
        "uitofp" => nearest(bits.into()),
        "fptosi" => wrap(to, (real(from, bits) as i128).clamp(-half, half - 1)),
        "fptoui" => wrap(to, (real(from, bits) as i128).clamp(0, 2 * half - 1)),
        _ => rounded(to, real(from, bits)),
    }
}
