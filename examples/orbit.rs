//! Steps a planet round the sun in double precision, a month at a time, with a simulation that `build.rs` compiled.

use std::f64::consts::TAU;

use weir_runtime::{Context, Module, Result, Value};

const MODULE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/orbit.wvm"));

/// For each unit of mass, in astronomical units and years.
fn energy([x, y]: [f64; 2], [u, v]: [f64; 2]) -> f64 {
    (u * u + v * v) / 2.0 - TAU * TAU / x.hypot(y)
}

/// The position and the velocity at the end of each month of a year.
#[allow(unsafe_code)]
fn year() -> Result<Vec<[[f64; 2]; 2]>> {
    // SAFETY: this crate's own build made the module.
    let mut context = Context::new(&unsafe { Module::load_trusted(MODULE) }?)?;
    let (mut position, mut velocity) = ([1.0, 0.0], [0.0, TAU]);
    let month = |_| {
        let state = [Value::from_vec(&[2], position.to_vec())?, Value::from_vec(&[2], velocity.to_vec())?];
        let arguments = state.into_iter().chain([(1.0 / 12.0).into()]);
        context.call_into("main", arguments, &mut [(&mut position).into(), (&mut velocity).into()])?;
        Ok([position, velocity])
    };
    (0..12).map(month).collect()
}

fn main() -> Result<()> {
    for (month, [position, velocity]) in (1..).zip(year()?) {
        println!("month {month:2}: at {position:9.6?}, energy {:.12}", energy(position, velocity));
    }
    Ok(())
}

#[test]
fn the_planet_is_back_after_a_year() {
    let [[x, y], velocity] = year().unwrap()[11];
    assert!((x - 1.0).hypot(y) < 1e-9 && (energy([x, y], velocity) + TAU * TAU / 2.0).abs() < 1e-10, "{x} {y}");
}
