//! One element as text. A float is the shortest text that reads back to its bits.

use std::fmt::{self, Display, Formatter, LowerExp};

use weir_runtime::Element;

/// The bits of a real element, or of the two parts of a complex one.
pub fn parts(element: Element, bytes: &[u8]) -> impl Iterator<Item = u64> {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(element.part().bytes()).map(move |part| element.truncate(bits(part)))
}

/// The bits of a real element.
pub fn parse(element: Element, text: &str) -> Result<u64, String> {
    let bits = match element.float_format() {
        Some(_) if element == Element::F32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        Some(format) => text.parse().ok().map(|value| format.encode(value)),
        None if element == Element::I1 && matches!(text, "true" | "false") => Some(u64::from(text == "true")),
        None => {
            let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
            let magnitude =
                digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
            // A signless integer may be written with a sign or without.
            let least = if element.is_unsigned() { 0 } else { -1i128 << (element.bits() - 1) };
            let value = magnitude.ok().map(|magnitude| sign * i128::from(magnitude));
            value
                .filter(|value| (least..1 << element.bits()).contains(value))
                .map(|value| element.truncate(value as u64))
        }
    };
    bits.ok_or_else(|| format!("`{text:.40}` is not a value of {element}"))
}

/// The element with these bytes.
pub struct Text<'a>(pub Element, pub &'a [u8]);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Text(element, bytes) = *self;
        if element.is_complex() {
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            return write!(f, "({},{})", Text(element.part(), real), Text(element.part(), imaginary));
        }
        let bits = parts(element, bytes).sum();
        match element.float_format() {
            _ if element == Element::I1 => (bits != 0).fmt(f),
            None if element.is_unsigned() => Display::fmt(&bits, f),
            None => Display::fmt(&element.sign_extend(bits), f),
            Some(_) if element == Element::F32 => write_float(f32::from_bits(bits as u32), f),
            Some(format) if element == Element::F64 => write_float(format.decode(bits), f),
            Some(format) => {
                let exact = format.decode(bits);
                let mut roundings = (0..8).filter_map(|digits| format!("{exact:.digits$e}").parse().ok());
                write_float(roundings.find(|&short| format.encode(short) == bits).unwrap_or(exact), f)
            }
        }
    }
}

fn write_float<T: Copy + Into<f64> + Display + LowerExp>(value: T, f: &mut Formatter<'_>) -> fmt::Result {
    match value.into().abs() {
        magnitude if magnitude.is_nan() => f.write_str("nan"),
        0.0 | 1e-5..1e16 => write!(f, "{value}"),
        _ => write!(f, "{value:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_element_reads_back_from_its_text() {
        for &element in Element::ALL.iter().filter(|element| element.bits() <= 16) {
            for bits in (0..1u64 << element.bits()).step_by(element.bytes().pow(3) - element.bytes() + 1) {
                let text = Text(element, &bits.to_le_bytes()[..element.bytes()]).to_string();
                assert!(parse(element, &text) == Ok(bits) || text == "nan", "{element} {bits:#x} {text}");
            }
        }
    }

    #[test]
    fn floats_are_short() {
        let text = |element: Element, value: f64| {
            let bits = element.float_format().unwrap().encode(value);
            Text(element, &bits.to_le_bytes()[..element.bytes()]).to_string()
        };
        assert_eq!(
            [1.0, 0.1, -0.0, 1e30, f64::NEG_INFINITY].map(|it| text(Element::F32, it)),
            ["1", "0.1", "-0", "1e30", "-inf"]
        );
        assert_eq!([text(Element::F16, 0.1), text(Element::BF16, 3.1)], ["0.1", "3.1"]);
    }

    #[test]
    fn an_integer_must_fit() {
        assert_eq!(["-128", "255", "0x7f"].map(|text| parse(Element::I8, text)), [128, 255, 127].map(Ok));
        assert!(["-129", "256", "1.0", ""].iter().all(|text| parse(Element::I8, text).is_err()));
        assert!(parse(Element::U8, "-1").is_err());
    }
}
