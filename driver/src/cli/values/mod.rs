//! Values on the command line: literals, NumPy files and bare bytes.

mod element;
mod literal;
mod npy;

use std::io::Write;
use std::path::{Path, PathBuf};

use weir_runtime::{Element, Value, ValueType};

pub use literal::Literal;

use super::read;

/// Where a result goes.
#[derive(Clone)]
pub enum Destination {
    Print,
    File(PathBuf),
}

impl Destination {
    pub fn parse(text: &str) -> Result<Destination, String> {
        match text.strip_prefix('@') {
            Some(path) if !path.is_empty() => Ok(Destination::File(path.into())),
            _ if text == "-" => Ok(Destination::Print),
            _ => Err("expected @FILE, such as @y.npy, or `-`".into()),
        }
    }
}

/// One value for each of `types`. An archive gives several.
pub fn read_all(texts: &[String], types: &[ValueType]) -> Result<Vec<Value<'static>>, String> {
    enum Given<'a> {
        Text(&'a str),
        Array(Vec<u8>),
    }
    let mut given = Vec::new();
    for text in texts {
        match text.strip_prefix('@').map(|path| read(Path::new(path))).transpose()? {
            Some(bytes) if npy::is_archive(&bytes) => {
                let members = npy::archive_members(&bytes).map_err(|error| format!("{text}: {error}"))?;
                given.extend(members.into_iter().map(|(name, bytes)| (format!("{text}, {name}"), Given::Array(bytes))));
            }
            Some(bytes) => given.push((text.clone(), Given::Array(bytes))),
            None => given.push((format!("`{text:.60}`"), Given::Text(text))),
        }
    }
    if given.len() != types.len() {
        return Err(format!("expected {} values, but got {}", types.len(), given.len()));
    }
    let convert = |(position, ((name, given), ty))| {
        let value = match given {
            Given::Text(text) => literal::parse(text, ty),
            Given::Array(bytes) => npy::parse(bytes, ty),
        };
        let checked = value.and_then(|value| value.check(ty).map(|()| value).map_err(|error| error.to_string()));
        checked.map_err(|error| format!("value {position} ({name}): {error}"))
    };
    given.into_iter().zip(types).enumerate().map(convert).collect()
}

/// Writes a NumPy file, or only the elements if the name ends in `.bin`.
pub fn save(value: &Value, path: &Path) -> Result<(), String> {
    let write = |file: &mut dyn Write| {
        if path.extension().is_none_or(|extension| extension != "bin") {
            file.write_all(&npy::header(value)?)?;
        }
        file.write_all(value.as_bytes())
    };
    weir::write_atomically(path, write).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// Names the first element that differs. Floats may differ by `tolerance`, and NaN equals NaN.
pub fn compare(actual: &Value, expected: &Value, tolerance: f64) -> Result<(), String> {
    if actual.shape() != expected.shape() {
        return Err(format!("is {}, expected {}", actual.type_name(), expected.type_name()));
    }
    let ty = actual.element();
    let parts_agree = |(a, b): (u64, u64)| match ty.part().float_format() {
        Some(format) => {
            let (a, b) = (format.decode(a), format.decode(b));
            a == b || (a - b).abs() <= tolerance || a.is_nan() && b.is_nan()
        }
        None => a == b,
    };
    let pairs = actual.as_bytes().chunks(ty.bytes()).zip(expected.as_bytes().chunks(ty.bytes()));
    let agree = |(a, b): (&[u8], &[u8])| element::parts(ty, a).zip(element::parts(ty, b)).all(parts_agree);
    let Some((mut position, (a, b))) = pairs.enumerate().find(|&(_, pair)| !agree(pair)) else { return Ok(()) };
    let (flat, mut index) = (position, actual.shape().to_vec());
    for dim in index.iter_mut().rev() {
        (position, *dim) = (position / *dim, position % *dim);
    }
    let place = if index.is_empty() { String::new() } else { format!(" at element {flat}, index {index:?}") };
    Err(format!("differs{place}: it is {}, expected {}", element::Text(ty, a), element::Text(ty, b)))
}

/// A value in aligned memory of its own.
fn owned(element: Element, shape: &[usize], bytes: &[u8]) -> Result<Value<'static>, String> {
    Value::from_bytes(element, shape, bytes).and_then(Value::into_owned).map_err(|error| error.to_string())
}
