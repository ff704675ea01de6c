//! Four-byte ids into the arenas of one function.

use id_arena::ArenaBehavior;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            /// The position in a dense side table.
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            pub const fn from_index(index: usize) -> Self {
                $name(index as u32)
            }
        }

        // Every arena has the same number, so that equal functions compare equal.
        impl ArenaBehavior for $name {
            type Id = Self;

            fn new_id(_: u32, index: usize) -> Self {
                $name(index as u32)
            }

            fn index(id: Self) -> usize {
                id.0 as usize
            }

            fn arena_id(_: Self) -> u32 {
                0
            }

            fn new_arena_id() -> u32 {
                0
            }
        }
    )*};
}

ids! {
    /// An op's result or a block's argument.
    Value;
    /// An op.
    OpId;
    /// A block.
    BlockId;
    /// A region.
    RegionId;
}

/// Values with consecutive ids, such as the results of one op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ValueRange {
    first: u32,
    count: u32,
}

impl ValueRange {
    pub(crate) fn new(first: usize, count: usize) -> Self {
        ValueRange { first: first as u32, count: count as u32 }
    }

    pub fn len(self) -> usize {
        self.count as usize
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    pub fn get(self, position: usize) -> Value {
        assert!(position < self.len(), "no result {position}");
        Value(self.first + position as u32)
    }

    pub fn position(self, value: Value) -> Option<usize> {
        value.0.checked_sub(self.first).filter(|&offset| offset < self.count).map(|offset| offset as usize)
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        (self.first..self.first + self.count).map(Value)
    }

    pub fn to_vec(self) -> crate::Values {
        self.iter().collect()
    }
}
