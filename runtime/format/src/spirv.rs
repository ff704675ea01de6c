//! A kernel as compute shaders, and the device features that they may need.

use crate::Element;
use crate::wire::{Reader, Result, Wire, fail, wire_as, wire_record};
use std::fmt;
use std::str::FromStr;

/// The optional types of a Vulkan device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VulkanFeatures(u8);

wire_as!(VulkanFeatures, u8, "set of Vulkan features", |it| it.0, |it| (it < 32).then_some(VulkanFeatures(it)));

impl VulkanFeatures {
    /// Each type that a device may lack.
    pub const TYPES: [Element; 5] = [Element::I8, Element::I16, Element::I64, Element::F16, Element::F64];

    /// The types in the set.
    pub fn iter(self) -> impl Iterator<Item = Element> {
        (0..).zip(VulkanFeatures::TYPES).filter(move |(bit, _)| self.0 >> bit & 1 != 0).map(|(_, element)| element)
    }

    /// Whether the set has this type.
    pub fn contains(self, element: Element) -> bool {
        self.iter().any(|own| own == element)
    }

    /// The types that `other` lacks.
    pub fn without(self, other: VulkanFeatures) -> VulkanFeatures {
        VulkanFeatures(self.0 & !other.0)
    }
}

/// Keeps those of the types that are optional.
impl FromIterator<Element> for VulkanFeatures {
    fn from_iter<I: IntoIterator<Item = Element>>(elements: I) -> VulkanFeatures {
        let bits =
            elements.into_iter().filter_map(|element| VulkanFeatures::TYPES.iter().position(|&it| it == element));
        VulkanFeatures(bits.fold(0, |set, bit| set | 1 << bit))
    }
}

impl fmt::Display for VulkanFeatures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Element::name).collect();
        f.write_str(&if names.is_empty() { "none".into() } else { names.join(",") })
    }
}

impl FromStr for VulkanFeatures {
    type Err = String;

    fn from_str(list: &str) -> std::result::Result<VulkanFeatures, String> {
        let one = |name: &str| {
            let found = VulkanFeatures::TYPES.into_iter().find(|element| element.name() == name);
            found.ok_or_else(|| format!("`{name}` is not one of {}", VulkanFeatures::from_iter(VulkanFeatures::TYPES)))
        };
        list.split(',').filter(|_| list != "none").map(one).collect()
    }
}

/// What is done with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Access {
    /// They are only read.
    Read,
    /// Some may be written.
    Update,
    /// All are written, and what they held does not matter.
    Overwrite,
}

wire_as!(Access, u8, "access", |it| it as u8, |it| Access::ALL.get(usize::from(it)).copied());

impl Access {
    /// In the order of their codes.
    pub const ALL: [Access; 3] = [Access::Read, Access::Update, Access::Overwrite];
}

/// A count that follows from a kernel's scalars, in postfix order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula(pub Vec<Term>);

/// One step of a [`Formula`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// This number.
    Constant(i64),
    /// The kernel's scalar at this position.
    Scalar(u32),
    /// The sum of the last two.
    Add,
    /// Their product.
    Multiply,
    /// Their quotient.
    Divide,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// The leading zeros of the last, in 64 bits.
    LeadingZeros,
}

const OPERATORS: [Term; 6] = [Term::Add, Term::Multiply, Term::Divide, Term::Min, Term::Max, Term::LeadingZeros];

impl<'a> Wire<'a> for Term {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Term::Constant(value) => (0u8, value as u64).write(out),
            Term::Scalar(position) => (1u8, position).write(out),
            operator => out.push(2 + OPERATORS.iter().take_while(|&&other| other != operator).count() as u8),
        }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        match reader.read::<u8>()? {
            0 => reader.read().map(|bits: u64| Term::Constant(bits as i64)),
            1 => reader.read().map(Term::Scalar),
            code => {
                OPERATORS.get(usize::from(code) - 2).map_or_else(|| fail("a formula has an unknown term"), |&it| Ok(it))
            }
        }
    }
}

impl<'a> Wire<'a> for Formula {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        reader.read().map(Formula)
    }
}

impl Formula {
    /// `None` if it is malformed or overflows. A negative count is zero.
    pub fn evaluate(&self, scalars: &[u64]) -> Option<u64> {
        let mut stack: Vec<i64> = Vec::new();
        for term in &self.0 {
            let value = match *term {
                Term::Constant(value) => value,
                Term::Scalar(position) => *scalars.get(position as usize)? as i64,
                Term::LeadingZeros => stack.pop()?.leading_zeros().into(),
                operator => match (operator, stack.pop()?, stack.pop()?) {
                    (Term::Add, b, a) => a.checked_add(b)?,
                    (Term::Multiply, b, a) => a.checked_mul(b)?,
                    (Term::Divide, b, a) => a.checked_div(b)?,
                    (Term::Min, b, a) => a.min(b),
                    (_, b, a) => a.max(b),
                },
            };
            stack.push(value);
        }
        stack.pop().map(|count| count.max(0) as u64)
    }
}

/// A kernel for Vulkan: shaders that run one after another.
///
/// Each takes [`SpirvCode::HEADER_WORDS`] of push constants: the number of its first workgroup, its round, and a
/// tag below 2^31. The parameters follow those, or fill the buffer at binding 0 if the two do not fit in
/// [`SpirvCode::PUSH_WORDS`]: a word for each scalar, two if it has 64 bits. The buffers have the bindings from 1 on:
/// the kernel's own, then its scratch memory, then one word to which a shader writes its tag if the device has cut a
/// loop short. If `by_address`, the buffers have no bindings, and their addresses are more parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpirvCode {
    /// The optional types that the shaders use.
    pub features: VulkanFeatures,
    /// What they do with each of the kernel's buffers.
    pub accesses: Vec<Access>,
    /// The bytes of each piece of scratch memory.
    pub scratch: Vec<Formula>,
    /// Sizes that the shaders compute in 32 bits, and that must be at most [`SpirvCode::LARGEST_SIZE`].
    pub sizes: Vec<Formula>,
    /// Whether the buffers are too many or too large for descriptors.
    pub by_address: bool,
    /// The shaders.
    pub launches: Vec<Launch>,
}

wire_record!(SpirvCode { features, accesses, scratch, sizes, by_address, launches });

impl SpirvCode {
    /// The words of push constants before the parameters.
    pub const HEADER_WORDS: usize = 3;
    /// The words of push constants that every device has.
    pub const PUSH_WORDS: usize = 32;
    /// It leaves room to round a count up.
    pub const LARGEST_SIZE: u64 = (1 << 31) - (1 << 20);
    /// Every device accepts a binding at a multiple of this.
    pub const ALIGNMENT: u64 = 256;

    /// The size of all the shaders.
    pub fn code_bytes(&self) -> usize {
        self.launches.iter().map(|launch| 4 * launch.words.len()).sum()
    }
}

/// One shader of a kernel, and its grid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// How often it runs. Each round sees what the one before has written.
    pub rounds: Formula,
    /// The workgroups of a round.
    pub groups: Formula,
    /// Whether it checks that its loops ran to their ends.
    pub is_guarded: bool,
    /// A SPIR-V module whose entry point is `main`.
    pub words: Vec<u32>,
}

wire_record!(Launch { rounds, groups, is_guarded, words });
