//! The opcode table. The encoder, decoder, type checker, disassembler, VM dialect and manual all read it.
//!
//! A row is one operation. The prefix byte says which type it works on, so `add` is one row for every extension.

use crate::Type;

/// The class that a result or an operand must have, given the instruction's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The instruction's type.
    Same,
    /// The type in the instruction's `from` attribute.
    Source,
    /// The scalar that holds one lane of the instruction's type.
    Lane,
    /// A bit for each lane, in an `i32` or an `i64`; for a scalar type, it is true unless it is zero.
    Mask,
    /// An `i32`.
    Word,
    /// An unsigned `i32` or `i64`.
    Size,
    /// Any class as wide as the instruction's type.
    Bits,
    /// A reference.
    Ref,
    /// Any class.
    Any,
}

/// A number that is part of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// A plain number.
    Number,
    /// A comparison.
    Predicate,
    /// The type of the `Source` operands.
    From,
    /// An instruction of the same function.
    Target,
    /// A function, through the links of the caller.
    Function,
    /// A kernel, through the links of the function.
    Kernel,
    /// A global, through the links of the function.
    Global,
    /// A constant, through the links of the function.
    Constant,
    /// A string, through the links of the function.
    Message,
}

impl Attribute {
    /// Whether this names an item of the module by its place in the function's links.
    pub const fn is_link(self) -> bool {
        !matches!(self, Attribute::Number | Attribute::Predicate | Attribute::From | Attribute::Target)
    }
}

/// Some items, then perhaps any number of one more.
#[derive(Clone, Copy, Debug)]
pub struct List<T: 'static> {
    /// The items that are always there.
    pub fixed: &'static [T],
    /// The item that repeats.
    pub rest: Option<T>,
}

impl<T: Copy> List<T> {
    /// The item at `index`.
    pub fn get(&self, index: usize) -> Option<T> {
        self.fixed.get(index).copied().or(self.rest)
    }

    /// Whether the list can have `count` items.
    pub fn admits(&self, count: usize) -> bool {
        count == self.fixed.len() || count > self.fixed.len() && self.rest.is_some()
    }
}

/// The types that an operation has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    /// None: it belongs to the core and takes no prefix.
    Core,
    /// `i32`, `i64`, `f32` and `f64`.
    Scalars,
    /// `i64` and `f64`.
    Wide,
    /// Vectors of every lane type.
    Vectors,
    /// Integers and their vectors.
    Integers,
    /// Floats and their vectors.
    Floats,
    /// Every scalar and vector.
    All,
}

impl Types {
    /// Whether `ty` is one of these.
    pub fn contains(self, ty: Type) -> bool {
        Type::from_code(ty.code()).is_some()
            && match self {
                Types::Core => ty == Type::I32,
                Types::Scalars => ty.class.is_scalar(),
                Types::Wide => ty.class.slots() == 2,
                Types::Vectors => ty.class.is_vector(),
                Types::Integers => ty.lane.is_integer(),
                Types::Floats => ty.lane.is_float(),
                Types::All => true,
            }
    }
}

/// All that is known about an operation.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The spelling in disassembly.
    pub name: &'static str,
    /// The spelling in the VM dialect.
    pub dialect_name: &'static str,
    /// The types that it has.
    pub types: Types,
    /// The registers that it writes.
    pub results: List<Kind>,
    /// The registers or immediates that it reads.
    pub operands: List<Kind>,
    /// The numbers that it carries.
    pub attributes: List<Attribute>,
    /// What it does. The operands are `a`, `b`, `c` and so on.
    pub summary: &'static str,
}

macro_rules! list {
    ($of:ident: $($fixed:ident)*) => { List { fixed: &[$($of::$fixed),*], rest: None } };
    ($of:ident: $($fixed:ident)* .. $rest:ident) => { List { fixed: &[$($of::$fixed),*], rest: Some($of::$rest) } };
}

macro_rules! opcodes {
    ($($code:literal $variant:ident $name:literal $types:ident
        [$($result:tt)*] [$($operand:tt)*] [$($attribute:tt)*] $summary:literal;)*) => {
        /// An operation. The discriminants are stored in modules and never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = $summary] $variant = $code,)*
        }

        impl Opcode {
            /// Every operation, in the order of the codes.
            pub const ALL: &[Opcode] = &[$(Opcode::$variant),*];

            /// The position in `ALL`.
            pub const fn ordinal(self) -> usize {
                enum Ordinal { $($variant),* }
                match self { $(Opcode::$variant => Ordinal::$variant as usize,)* }
            }

            /// The operation that `code` stands for.
            pub const fn from_code(code: u8) -> Option<Opcode> {
                match code { $($code => Some(Opcode::$variant),)* _ => None }
            }

            /// This operation's row of the table.
            pub const fn row(self) -> &'static Row {
                match self {
                    $(Opcode::$variant => &Row {
                        name: $name,
                        dialect_name: concat!("vm.", $name),
                        types: Types::$types,
                        results: list!(Kind: $($result)*),
                        operands: list!(Kind: $($operand)*),
                        attributes: list!(Attribute: $($attribute)*),
                        summary: $summary,
                    },)*
                }
            }
        }
    };
}

// code, variant, name, types, [results], [operands], [attributes], summary
opcodes! {
    0x01 Jump "jump" Core [] [] [Target] "Continues at the target.";
    0x02 Branch "branch" Scalars [] [Same Same] [Predicate Target] "Continues at the target if the comparison holds.";
    0x03 Call "call" Core [..Any] [..Any] [Function] "Calls a function or an import. Takes its references.";
    0x04 Return "return" Core [] [..Any] [] "Leaves the function. Takes its references and releases all others.";
    0x05 Assert "assert" Core [] [Word] [Message] "Traps with the message if `a` is zero.";
    0x06 CheckIndex "check_index" Core [] [Size Size] [] "Traps unless `a < b`.";
    0x07 Dispatch "dispatch" Core [] [Size ..Any] [Kernel]
        "Runs a kernel in at most `a` parts. Its scalars follow, then a buffer, offset and length for each binding.";

    0x10 Retain "retain" Core [Ref] [Ref] [] "One more reference to `a`.";
    0x11 Take "take" Core [Ref] [Ref] [] "Moves a reference, leaving null in `a`.";
    0x12 Release "release" Core [] [Ref] [] "Drops a reference, leaving null in `a`.";
    0x13 GlobalGet "global_get" Core [Ref] [] [Global] "One more reference to what a global holds.";
    0x14 GlobalSet "global_set" Core [] [Ref] [Global] "Takes `a` and stores it in a mutable global.";
    0x15 Constant "constant" Core [Ref] [] [Constant] "A read-only buffer of the module.";
    0x16 Alloc "alloc" Core [Ref] [Size] [] "A buffer of `a` bytes, which may hold this context's earlier data.";
    0x17 AllocZeroed "alloc_zeroed" Core [Ref] [..Size] [] "A buffer of zeros whose size is the operands' product.";
    0x18 Own "own" Core [Ref] [Ref] [] "Takes `a`. Gives it back if it is writable and unshared, else gives a copy.";
    0x19 Copy "copy" Core [] [Ref Size Ref Size Size] []
        "Copies `e` bytes from offset `b` of `a` to offset `d` of `c`. The ranges may overlap.";
    0x1A Length "length" Core [Size] [Ref] [] "The bytes in a buffer, or the items in a list. Traps if that does not fit.";
    0x1B ListNew "list_new" Core [Ref] [] [] "An empty list. Its items are scalars or buffers.";
    0x1C ListResize "list_resize" Core [] [Ref Size] [] "Gives list `a` `b` items. New items are zero, or null.";
    0x1D ListGet "list_get" Core [Any] [Ref Size] [] "Item `b` of list `a`.";
    0x1E ListSet "list_set" Core [] [Ref Size Any] [] "Stores `c` as item `b` of list `a`. Takes a reference.";
    0x1F ToHost "to_host" Core [] [Ref Size Size Word] []
        "Readies `c` bytes at offset `b` of `a`, which a GPU may hold, to be read (`d` is 0), updated (1) or overwritten (2).";

    0x20 Load "load" All [Same] [Ref Size] [Number] "Reads buffer `a` at byte `b` times the number.";
    0x21 Store "store" All [] [Ref Size Same] [Number] "Writes `c` to buffer `a` at byte `b` times the number.";
    0x22 Load8 "load8" Core [Word] [Ref Size] [Number] "As `load`, for one byte, with zeros above it.";
    0x23 Load16 "load16" Core [Word] [Ref Size] [Number] "As `load`, for two bytes, with zeros above them.";
    0x24 Store8 "store8" Core [] [Ref Size Word] [Number] "As `store`, for the low byte of `c`.";
    0x25 Store16 "store16" Core [] [Ref Size Word] [Number] "As `store`, for the low two bytes of `c`.";
    0x26 LoadMasked "load_masked" Vectors [Same] [Ref Size Mask Same] []
        "Reads the lanes in `c` from element `b` onward; the others come from `d`.";
    0x27 StoreMasked "store_masked" Vectors [] [Ref Size Mask Same] []
        "Writes the lanes of `d` that are in `c`, from element `b` onward.";
    0x28 Gather "gather" Vectors [Same] [Ref Size Mask Same Source] [From]
        "As `load_masked`, with each lane at element `b` plus that signed lane of `e`.";
    0x29 Scatter "scatter" Vectors [] [Ref Size Mask Same Source] [From]
        "As `store_masked`, with each lane at element `b` plus that signed lane of `e`. The last lane wins.";

    0x30 Move "move" All [Same] [Bits] [] "The bits of `a`.";
    0x31 Select "select" All [Same] [Mask Same Same] [] "`b` where `a` is true, else `c`.";
    0x32 Compare "compare" All [Mask] [Same Same] [Predicate] "1 where the comparison holds, else 0.";
    0x33 ConvertS "convert_s" All [Same] [Source] [From]
        "Converts by value, with signed integers. Integers truncate. Float to integer saturates, and NaN gives 0.";
    0x34 ConvertU "convert_u" All [Same] [Source] [From] "As `convert_s`, with unsigned integers.";
    0x35 Add "add" All [Same] [Same Same] [] "`a + b`. Integers wrap.";
    0x36 Sub "sub" All [Same] [Same Same] [] "`a - b`. Integers wrap.";
    0x37 Mul "mul" All [Same] [Same Same] [] "`a * b`. Integers wrap.";
    0x38 Div "div" All [Same] [Same Same] [] "`a / b`. Integers are signed, and trap on zero and on overflow.";
    0x39 Rem "rem" All [Same] [Same Same] [] "The remainder, with the sign of `a`. Integers trap on zero.";
    0x3A Min "min" All [Same] [Same Same] [] "The lesser. Integers are signed. NaN wins, and -0 is below +0.";
    0x3B Max "max" All [Same] [Same Same] [] "The greater. Integers are signed. NaN wins, and -0 is below +0.";
    0x3C Abs "abs" All [Same] [Same] [] "The magnitude. The least integer stays as it is.";
    0x3D Split "split" Wide [Word Word] [Same] [] "The low and the high 32 bits of `a`.";
    0x3E Join "join" Wide [Same] [Word Word] [] "The value whose low 32 bits are `a` and whose high ones are `b`.";

    0x40 DivU "div_u" Integers [Same] [Same Same] [] "The unsigned quotient. Traps on zero.";
    0x41 RemU "rem_u" Integers [Same] [Same Same] [] "The unsigned remainder. Traps on zero.";
    0x42 MinU "min_u" Integers [Same] [Same Same] [] "The lesser, unsigned.";
    0x43 MaxU "max_u" Integers [Same] [Same Same] [] "The greater, unsigned.";
    0x44 And "and" Integers [Same] [Same Same] [] "Bitwise and.";
    0x45 Or "or" Integers [Same] [Same Same] [] "Bitwise or.";
    0x46 Xor "xor" Integers [Same] [Same Same] [] "Bitwise exclusive or.";
    0x47 Shl "shl" Integers [Same] [Same Same] [] "Shifts left. The count wraps at the width.";
    0x48 ShrS "shr_s" Integers [Same] [Same Same] [] "Shifts right, copying the sign. The count wraps at the width.";
    0x49 ShrU "shr_u" Integers [Same] [Same Same] [] "Shifts right, with zeros. The count wraps at the width.";
    0x4A MulHighS "mul_high_s" Integers [Same] [Same Same] [] "The high half of the signed product.";
    0x4B MulHighU "mul_high_u" Integers [Same] [Same Same] [] "The high half of the unsigned product.";
    0x4C Clz "clz" Integers [Same] [Same] [] "The count of leading zeros.";
    0x4D Ctz "ctz" Integers [Same] [Same] [] "The count of trailing zeros.";
    0x4E Popcount "popcount" Integers [Same] [Same] [] "The count of ones.";

    0x50 MinNum "min_num" Floats [Same] [Same Same] [] "As `min`, but NaN loses.";
    0x51 MaxNum "max_num" Floats [Same] [Same Same] [] "As `max`, but NaN loses.";
    0x52 CopySign "copy_sign" Floats [Same] [Same Same] [] "The magnitude of `a` with the sign of `b`.";
    0x53 Fma "fma" Floats [Same] [Same Same Same] [] "`a * b + c`, rounded once.";
    0x54 Neg "neg" Floats [Same] [Same] [] "Flips the sign bit.";
    0x55 Sqrt "sqrt" Floats [Same] [Same] [] "The square root.";
    0x56 Floor "floor" Floats [Same] [Same] [] "Rounds down to a whole number.";
    0x57 Ceil "ceil" Floats [Same] [Same] [] "Rounds up to a whole number.";
    0x58 Trunc "trunc" Floats [Same] [Same] [] "Rounds toward zero to a whole number.";
    0x59 Round "round" Floats [Same] [Same] [] "The nearest whole number, ties away from zero.";
    0x5A RoundEven "round_even" Floats [Same] [Same] [] "The nearest whole number, ties to even.";

    0x60 Literal "literal" Vectors [Same] [] [..Number] "The vector whose 32-bit words are the numbers, then zeros.";
    0x61 Splat "splat" Vectors [Same] [Lane] [] "`a` in every lane.";
    0x62 Extract "extract" Vectors [Lane] [Same Size] [] "Lane `b` of `a`. The index wraps at the lane count.";
    0x63 Insert "insert" Vectors [Same] [Same Size Lane] [] "`a` with `c` in lane `b`. The index wraps.";
    0x64 Shuffle "shuffle" Vectors [Same] [Source Source] [From ..Number]
        "The lanes that the numbers pick from `a` followed by `b`, then zeros.";
}

impl Opcode {
    /// Whether the next instruction never follows this one.
    pub const fn ends_block(self) -> bool {
        matches!(self, Opcode::Jump | Opcode::Return)
    }

    /// Whether this leaves null in reference operand `index`.
    pub const fn takes(self, index: usize) -> bool {
        use Opcode::*;
        matches!((self, index), (Call | Return | Take | Release | GlobalSet | Own, _) | (ListSet, 2))
    }

    /// Whether a kernel may use this. Kernels see only their bindings and what they allocate.
    pub const fn allowed_in_kernels(self) -> bool {
        use Opcode::*;
        !matches!(self, Call | Dispatch | ToHost | GlobalGet | GlobalSet | ListNew | ListResize | ListGet | ListSet)
    }
}
