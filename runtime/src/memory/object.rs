//! What a reference points to: a buffer of bytes, or a list.
//!
//! Programs reach a buffer's bytes only through raw pointers, since the parts of a kernel may race on them.

use super::{Allocator, Block, Lease, List, Ref, lock};
use crate::error::bail;
use crate::{Error, ErrorKind, Result};
use std::any::Any;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use weir_format::Access;

/// A buffer's copy in the memory of a GPU, which may have newer bytes than the host.
pub(crate) trait Mirror: Any + Send + Sync {
    /// Readies some bytes of `buffer` for an access by the host.
    fn to_host(&self, buffer: &Object, offset: u64, bytes: u64, access: Access) -> Result<()>;

    /// Fills `copy`, which is new and as long as `buffer`, on the side that has each byte.
    fn duplicate(&self, buffer: &Object, copy: &Object) -> Result<()>;
}

/// `start` always points to `length` initialised bytes. A list is also an empty buffer, so a load needs no other check.
#[repr(C)]
pub(crate) struct Object {
    start: AtomicPtr<u8>,
    length: AtomicUsize,
    writable: bool,
    owner: Owner,
    pub mirror: OnceLock<Box<dyn Mirror>>,
}

// Machine code reads these fields.
#[cfg(target_arch = "x86_64")]
const _: () = {
    use {std::mem::offset_of, weir_format::object};
    assert!(
        offset_of!(Object, start) == object::START as usize && offset_of!(Object, length) == object::LENGTH as usize
    );
    assert!(offset_of!(Object, writable) == object::WRITABLE as usize);
};

pub(crate) fn out_of_bounds(length: u64, offset: u64, bytes: u64) -> Error {
    let message = format!("out of bounds: {bytes} bytes at offset {} of a buffer of {length}", offset as i64);
    Error::new(ErrorKind::Access, message)
}

/// What keeps the bytes alive.
enum Owner {
    /// There are no bytes.
    Nothing,
    Pool {
        _lease: Lease,
    },
    Other {
        _owner: Box<dyn Send + Sync>,
    },
    /// The buffer that holds these bytes. It is neither a view nor an alias, so owners never form a long chain.
    View(Ref),
    /// A buffer that starts with these bytes, and whose copy on a device serves for both. It is no alias.
    Alias(Ref),
    /// The caller, until its call ends; after that, a copy.
    Caller(OnceLock<Ref>),
    List(Mutex<List>),
}

impl Object {
    fn counted(start: *const u8, length: usize, writable: bool, owner: Owner) -> Ref {
        Ref::new(Object {
            start: AtomicPtr::new(start.cast_mut()),
            length: AtomicUsize::new(length),
            writable,
            owner,
            mirror: OnceLock::new(),
        })
    }

    /// Drops all that the object owns, and leaves it without bytes.
    #[inline]
    pub(super) fn clear(&mut self) {
        *self.length.get_mut() = 0;
        self.owner = Owner::Nothing;
        self.mirror.take();
    }

    /// A writable buffer. Unless `zeroed`, it may hold what an earlier buffer held.
    pub fn allocate(allocator: &Arc<Allocator>, bytes: u64, zeroed: bool) -> Result<Ref> {
        let lease = allocator.lease(bytes, zeroed)?;
        Ok(Object::counted(lease.start(), bytes as usize, true, Owner::Pool { _lease: lease }))
    }

    /// A writable buffer whose bytes `fill` writes. Until then they may hold what an earlier buffer held.
    #[cfg(feature = "linalg")]
    pub fn filled(allocator: &Arc<Allocator>, bytes: usize, fill: impl FnOnce(&mut [u8])) -> Result<Ref> {
        let lease = allocator.lease(bytes as u64, false)?;
        // SAFETY: the lease has this many bytes, which began as zeros, and nothing else refers to it.
        fill(unsafe { std::slice::from_raw_parts_mut(lease.start(), bytes) });
        Ok(Object::counted(lease.start(), bytes, true, Owner::Pool { _lease: lease }))
    }

    /// A writable copy of a scalar or a vector. It is small, and counts against no limit.
    pub fn from_numbers(allocator: &Arc<Allocator>, bytes: &[u8]) -> Result<Ref> {
        let lease = allocator.lease_uncounted(bytes.len() as u64)?;
        // SAFETY: the lease is as long as the source, and nothing else refers to it.
        unsafe { lease.start().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(Object::counted(lease.start(), bytes.len(), true, Owner::Pool { _lease: lease }))
    }

    /// A copy of `bytes` that belongs to no pool.
    pub fn from_bytes(bytes: &[u8], writable: bool) -> Result<Ref> {
        let block = Block::dense(bytes.len())?;
        // SAFETY: the block is new, and as long as the source.
        unsafe { block.start().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(Object::counted(block.start(), bytes.len(), writable, Owner::Other { _owner: Box::new(block) }))
    }

    /// A writable buffer over the vector's own storage.
    pub fn from_vec<T: bytemuck::NoUninit + Send + Sync>(mut items: Vec<T>) -> Ref {
        let (start, length) = (items.as_mut_ptr().cast::<u8>(), size_of_val(&items[..]));
        Object::counted(start, length, true, Owner::Other { _owner: Box::new(items) })
    }

    /// A read-only buffer over the caller's bytes.
    ///
    /// # Safety
    /// Before `bytes` ends, every other reference must be dropped or `end_borrow` called.
    pub unsafe fn borrow(bytes: &[u8]) -> Ref {
        Object::counted(bytes.as_ptr(), bytes.len(), false, Owner::Caller(OnceLock::new()))
    }

    /// A writable buffer over the caller's bytes.
    ///
    /// # Safety
    /// As for [`Object::borrow`]; and until then nothing else may use the bytes.
    pub unsafe fn borrow_mut(bytes: &mut [u8]) -> Ref {
        Object::counted(bytes.as_mut_ptr(), bytes.len(), true, Owner::Caller(OnceLock::new()))
    }

    /// Moves a borrowed buffer to memory of its own. If there is none, the buffer becomes empty.
    /// No other thread may be using the buffer.
    pub fn end_borrow(&self, allocator: &Arc<Allocator>) -> Result<()> {
        let Owner::Caller(copy) = &self.owner else { return Ok(()) };
        if copy.get().is_none() {
            let own = Object::allocate(allocator, self.len(), false)
                .and_then(|own| self.copy_to(0, &own, 0, self.len()).map(|()| own));
            let own = own.inspect_err(|_| self.length.store(0, Relaxed))?;
            self.start.store(copy.get_or_init(|| own).start.load(Relaxed), Relaxed);
        }
        Ok(())
    }

    /// The buffer that this is an alias of, or else itself.
    pub fn whole(&self) -> &Object {
        if let Owner::Alias(whole) = &self.owner { whole } else { self }
    }

    /// Readies some bytes for an access by the host. Without a mirror, the host has every byte.
    pub fn to_host(&self, offset: u64, bytes: u64, access: Access) -> Result<()> {
        self.whole().mirror.get().map_or(Ok(()), |mirror| mirror.to_host(self, offset, bytes, access))
    }

    /// A read-only buffer of the whole file.
    pub fn from_mapping(mapping: Arc<super::Mapping>) -> Ref {
        Object::counted(mapping.as_ptr(), mapping.len(), false, Owner::Other { _owner: Box::new(mapping) })
    }

    pub fn new_list(allocator: &Arc<Allocator>) -> Ref {
        Object::counted(std::ptr::dangling(), 0, false, Owner::List(Mutex::new(List::new(allocator))))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.owner, Owner::List(_))
    }

    pub fn list(&self) -> Result<MutexGuard<'_, List>> {
        let Owner::List(list) = &self.owner else { bail!(Access, "a buffer is used as a list") };
        Ok(lock(list))
    }

    pub fn len(&self) -> u64 {
        self.length.load(Relaxed) as u64
    }

    pub fn is_writable(&self) -> bool {
        self.writable
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.owner, Owner::Caller(_))
    }

    /// The address of `bytes` bytes at `offset`, if the access is allowed.
    #[inline(always)]
    pub fn try_range(&self, offset: u64, bytes: u64, write: bool) -> Option<*mut u8> {
        let inside = offset.checked_add(bytes)? <= self.len() && (self.writable || !write);
        inside.then(|| self.start.load(Relaxed).wrapping_add(offset as usize))
    }

    /// As `try_range`, with the reason for a refusal.
    #[inline(always)]
    pub fn range(&self, offset: u64, bytes: u64, write: bool) -> Result<*mut u8> {
        self.try_range(offset, bytes, write).ok_or_else(|| self.refusal(offset, bytes))
    }

    /// Why an access was refused.
    #[cold]
    pub fn refusal(&self, offset: u64, bytes: u64) -> Error {
        let message = match self.try_range(offset, bytes, false) {
            _ if self.is_list() => "a list is used as a buffer",
            Some(_) => "a write to a read-only buffer",
            None => return out_of_bounds(self.len(), offset, bytes),
        };
        Error::new(ErrorKind::Access, message)
    }

    /// Copies a range, which may overlap its destination.
    pub fn copy_to(&self, offset: u64, target: &Object, target_offset: u64, bytes: u64) -> Result<()> {
        let (from, to) = (self.range(offset, bytes, false)?, target.range(target_offset, bytes, bytes != 0)?);
        // SAFETY: both ranges were just checked.
        unsafe { to.copy_from(from, bytes as usize) };
        Ok(())
    }

    /// A writable copy.
    pub fn duplicate(&self, allocator: &Arc<Allocator>) -> Result<Ref> {
        let copy = Object::allocate(allocator, self.len(), false)?;
        match self.whole().mirror.get() {
            Some(mirror) => mirror.duplicate(self, &copy)?,
            None => self.copy_to(0, &copy, 0, self.len())?,
        }
        Ok(copy)
    }

    /// # Safety
    /// Nothing may write to the buffer, or end its borrow, while the slice lives.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: the range is initialised and lives as long as the object; the caller rules out writes.
        unsafe { std::slice::from_raw_parts(self.start.load(Relaxed), self.len() as usize) }
    }
}

impl Ref {
    /// A buffer over a range of this one, whose bytes it keeps alive. It must not outlast a borrow.
    pub fn view(&self, offset: u64, bytes: u64, writable: bool) -> Result<Ref> {
        let mut holder = self;
        while let Owner::View(inner) | Owner::Alias(inner) = &holder.owner {
            holder = inner;
        }
        Ok(Object::counted(self.range(offset, bytes, writable)?, bytes as usize, writable, Owner::View(holder.clone())))
    }

    /// A read-only buffer of the first `bytes` of this one.
    pub fn alias(self, bytes: u64) -> Result<Ref> {
        let start = self.range(0, bytes, false)?;
        let whole = if let Owner::Alias(whole) = &self.owner { whole.clone() } else { self };
        Ok(Object::counted(start, bytes as usize, false, Owner::Alias(whole)))
    }

    /// This buffer if it is writable and unshared, else a copy.
    pub fn into_unique(mut self, allocator: &Arc<Allocator>) -> Result<Ref> {
        if self.writable && self.is_unique() { Ok(self) } else { self.duplicate(allocator) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_and_aliases_of_each_other_form_no_chain() {
        let first = Object::from_vec(vec![1u8, 2, 3]);
        let mut latest = first.clone();
        for step in 0..24 {
            latest = if step % 5 < 2 { latest.view(0, 3, false) } else { latest.alias(3) }.unwrap();
            let mut owners = std::iter::successors(Some(&latest), |object| match &object.owner {
                Owner::View(owner) | Owner::Alias(owner) => Some(owner),
                _ => None,
            });
            assert!(owners.position(|owner| owner.as_ptr() == first.as_ptr()).unwrap() <= 2);
        }
    }
}
