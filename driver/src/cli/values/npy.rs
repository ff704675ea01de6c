//! NumPy's `.npy` and `.npz` files, in either byte order and either axis order.

use std::io::{self, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeStr, WriteOptions, WriterBuilder};
use weir_runtime::{Element, Value, ValueType};

use super::owned;

/// NumPy's code for a type. Those that it lacks are opaque bytes, as `ml_dtypes` saves them.
fn code(element: Element) -> String {
    let kind = match element {
        Element::I1 => 'b',
        Element::F16 | Element::F32 | Element::F64 => 'f',
        _ if element.is_complex() => 'c',
        _ if element.is_float() || element.bits() < 8 => 'V',
        _ if element.is_unsigned() => 'u',
        _ => 'i',
    };
    format!("{kind}{}", element.bytes())
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK")
}

/// The name and the bytes of each array in an `.npz`, in its order.
pub fn archive_members(bytes: &[u8]) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut archive = zip::ZipArchive::new(io::Cursor::new(bytes))?;
    let count = archive.len();
    let member = |index| {
        let (mut member, mut bytes) = (archive.by_index(index)?, Vec::new());
        member.read_to_end(&mut bytes)?;
        Ok((String::from_utf8_lossy(member.name_raw()).into_owned(), bytes))
    };
    (0..count).map(member).collect()
}

/// The array in an `.npy`. Where the file cannot name the type of its elements, they have that of `ty`.
pub fn parse(mut bytes: Vec<u8>, ty: &ValueType) -> Result<Value<'static>, String> {
    // `ml_dtypes` gives one of its 8-bit floats a code that NumPy does not have.
    if let Some(start) = bytes.windows(14).take(16).position(|window| window == b"'descr': '<f1'") {
        bytes[start + 11] = b'V';
    }
    // The header's parser takes twice as long for each bracket that is open, and a tensor's header has two.
    let line = bytes.get(10..).unwrap_or_default().iter().take(header_bytes(&bytes));
    if bytes.starts_with(b"\x93NUMPY") && line.filter(|byte| b"{[(".contains(byte)).count() > 4 {
        return Err("its header describes records, or is damaged".into());
    }
    if bytes.starts_with(b"\x93NUMPY") && header_bytes(&bytes) > bytes.len() {
        return Err("the file is damaged: it ends within its header".into());
    }
    let mut rest = &bytes[..];
    let header = NpyHeader::from_reader(&mut rest);
    let header =
        header.map_err(|error| format!("not a NumPy file ({error}); bare bytes need a type, as in 4xf32=@x.bin"))?;
    let DType::Plain(stored) = header.dtype() else { return Err("an array of records is not a tensor".into()) };
    let stored_code = format!("{}{}", stored.type_char().to_str(), stored.size_field());
    let named = Element::ALL.iter().copied().filter(|&element| !code(element).starts_with('V'));
    let element = [ty.element].into_iter().chain(named).find(|&element| code(element) == stored_code);
    let element = element.ok_or_else(|| format!("expected {ty}, but the file's type is {stored}"))?;

    let shape: Vec<usize> = header.shape().iter().map(|&dim| dim as usize).collect();
    let start = bytes.len() - rest.len();
    let data = &mut bytes[start..];
    Value::from_bytes(element, &shape, data).map_err(|error| format!("the file is damaged: {error}"))?;
    if stored.endianness() == Endianness::Big {
        data.chunks_mut(element.part().bytes()).for_each(<[u8]>::reverse);
    }
    if element == Element::I1 {
        data.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    } else if element.bits() < 8 {
        data.iter_mut().for_each(|byte| *byte = element.truncate((*byte).into()) as u8);
    }
    match header.order() {
        Order::C => owned(element, &shape, data),
        Order::Fortran => owned(element, &shape, &row_major(data, element.bytes(), &shape, header.strides())),
    }
}

/// From the tenth byte to the end of the header, whose length takes two bytes in version 1 and four after that.
fn header_bytes(file: &[u8]) -> usize {
    match *file.get(6..12).unwrap_or_default() {
        [1, _, a, b, ..] => u16::from_le_bytes([a, b]).into(),
        [_, _, a, b, c, d] => u32::from_le_bytes([a, b, c, d]) as usize + 2,
        _ => 0,
    }
}

fn row_major(data: &[u8], size: usize, shape: &[usize], strides: &[u64]) -> Vec<u8> {
    let source = |position: usize| {
        let step =
            |(rest, source), (&dim, &stride): (&usize, &u64)| (rest / dim, source + rest % dim * stride as usize);
        shape.iter().zip(strides).rev().fold((position, 0), step).1
    };
    (0..data.len() / size).flat_map(|position| &data[source(position) * size..][..size]).copied().collect()
}

/// What comes before the elements in an `.npy`.
pub fn header(value: &Value) -> io::Result<Vec<u8>> {
    let code = code(value.element());
    let order = if value.element().bytes() == 1 || code.starts_with('V') { '|' } else { '<' };
    let stored: TypeStr = format!("{order}{code}").parse().map_err(io::Error::other)?;
    let shape: Vec<u64> = value.shape().iter().map(|&dim| dim as u64).collect();
    WriteOptions::new_header_only().dtype(DType::Plain(stored)).shape(&shape).writer(Vec::new()).write_header_only()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_element_type_survives_a_round_trip() {
        for &element in Element::ALL {
            let bytes: Vec<u8> = (0..6 * element.bytes()).map(|position| position as u8 % 2).collect();
            let value = Value::from_bytes(element, &[2, 3], &bytes).unwrap();
            let file = [header(&value).unwrap(), bytes.clone()].concat();
            assert_eq!(parse(file, &ValueType::scalar(element)).unwrap(), value);
        }
    }

    #[test]
    fn a_deeply_nested_header_is_refused_at_once() {
        let file = [&b"\x93NUMPY\x01\x00\x40\x00"[..], &[b'{'; 0x40]].concat();
        assert!(parse(file, &ValueType::scalar(Element::I8)).unwrap_err().contains("damaged"));
    }

    #[test]
    fn reads_big_endian_columns() {
        let text = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
        let columns = [1i16, 4, 2, 5, 3, 6].map(i16::to_be_bytes);
        let file =
            [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), columns.as_flattened()]
                .concat();
        let ty = ValueType::scalar(Element::I16);
        assert_eq!(parse(file.clone(), &ty).unwrap().as_slice::<i16>().unwrap(), [1, 2, 3, 4, 5, 6]);
        assert!(parse(file[..file.len() - 1].to_vec(), &ty).unwrap_err().contains("damaged"));
    }
}
