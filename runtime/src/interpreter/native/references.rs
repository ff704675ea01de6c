//! The references that machine code holds. It knows each by the address of its object.

use crate::memory::{Object, Ref};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, LazyLock};

/// Stands for null. It is empty, so code needs no other check than that of the bounds.
static NULL: LazyLock<Ref> = LazyLock::new(|| Object::from_vec(Vec::<u8>::new()));

pub(super) fn address(object: Option<&Ref>) -> usize {
    Arc::as_ptr(object.unwrap_or(&NULL)).expose_provenance()
}

/// One more reference to the object at `address`.
///
/// # Safety
/// The address must come from [`address`], and its object must be alive.
pub(super) unsafe fn shared(address: usize) -> Option<Ref> {
    let object = std::ptr::with_exposed_provenance::<Object>(address);
    // SAFETY: the pointer is that of a living `Arc`, and the new one has a count of its own.
    (address != self::address(None)).then(|| unsafe {
        Arc::increment_strong_count(object);
        Arc::from_raw(object)
    })
}

/// Each object, with the number of references to it that the code has.
#[derive(Default)]
pub(super) struct Held(BTreeMap<usize, (Ref, u64)>);

impl Held {
    /// Hands a reference to the code.
    pub fn give(&mut self, object: Option<Ref>) -> usize {
        let address = address(object.as_ref());
        if let Some(object) = object {
            self.0.entry(address).or_insert((object, 0)).1 += 1;
        }
        address
    }

    /// Takes a reference back.
    pub fn take(&mut self, address: usize) -> Option<Ref> {
        let Entry::Occupied(mut entry) = self.0.entry(address) else { return None };
        entry.get_mut().1 -= 1;
        Some(if entry.get().1 == 0 { entry.remove().0 } else { entry.get().0.clone() })
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
