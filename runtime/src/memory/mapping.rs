//! Files that are read only as far as they are used.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Deref;

/// The bytes of a file, mapped into memory.
#[derive(Debug)]
pub struct Mapping(memmap2::Mmap);

impl Mapping {
    /// Maps the whole of `file`.
    ///
    /// # Safety
    /// Nothing may write to the file or shorten it while the mapping, or anything made from it, lives. Replacing
    /// it by a rename, as `weir compile` does, is safe.
    pub unsafe fn new(file: &File) -> io::Result<Mapping> {
        // SAFETY: the caller keeps the file as it is.
        unsafe { memmap2::Mmap::map(file) }.map(Mapping)
    }

    /// The mapping as text, if it is UTF-8.
    pub fn into_text(self) -> Result<MappedText, Mapping> {
        if std::str::from_utf8(&self).is_ok() { Ok(MappedText(self)) } else { Err(self) }
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// A [`Mapping`] that is known to be UTF-8.
#[derive(Debug)]
pub struct MappedText(Mapping);

impl AsRef<str> for MappedText {
    fn as_ref(&self) -> &str {
        // SAFETY: `into_text` checked the bytes, and they do not change.
        unsafe { std::str::from_utf8_unchecked(&self.0) }
    }
}
