//! Joins the rows of each dialect's file into one enum and one table.

use super::{Class::*, Effect::*, OpClass, OpInfo, Rule::*, Width, views};
use weir_format::Opcode;

#[macro_use]
#[path = "scalar.rs"]
mod scalar;
#[macro_use]
#[path = "structure.rs"]
mod structure;
#[macro_use]
#[path = "levels.rs"]
mod levels;
#[macro_use]
#[path = "machine.rs"]
mod machine;
#[macro_use]
#[path = "gpu.rs"]
mod gpu;
#[macro_use]
#[path = "stablehlo.rs"]
mod stablehlo;

const UNARY: &str = "% flags dict : r";
const BINARY: &str = "% , % flags dict : r";
const TERNARY: &str = "% , % , % flags dict : r";
const CAST: &str = "% flags dict : t0 to r";
const RETURN: &str = "dict (? %* : t* ?)";
/// The syntax of Weir's own ops.
pub(crate) const PLAIN: &str = "( %* ) successors dict arrow regions";
/// StableHLO's: one type if all are equal, else a function type.
const HLO: &str = "%* dict : same";
const BROADCAST: &str = "%* dict : fn";
const CHLO: &str = "%* dict : t* -> r*";
/// An op that has only the generic form.
const GENERIC: &str = "";

/// Each file's macro appends its rows and calls the next macro in the list.
macro_rules! define_ops {
    ([] $($variant:ident $name:literal $(| $alias:literal)*: $class:ident, [$($view:ident),*], $rule:expr,
        $effect:expr, $syntax:expr, $summary:literal;)*) => {
        /// Which op an [`crate::Op`] is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        // With a tag of its own, `index` is that tag and no table of jumps.
        #[repr(u16)]
        pub enum OpKind {
            $(#[doc = concat!("`", $name, "`: ", $summary)] $variant,)*
            /// An op of the VM dialect, which the opcode table declares.
            Vm(Opcode),
        }

        enum Ordinal { $($variant,)* }

        const KINDS: &[OpKind] = &[$(OpKind::$variant),*];

        static INFOS: [OpInfo; KINDS.len()] = [$(OpInfo {
            name: $name,
            aliases: &[$($alias),*],
            class: OpClass::$class,
            rule: $rule,
            effect: $effect,
            syntax: $syntax,
            views: &[$(views::$view::INFO),*],
            summary: $summary,
        }),*];

        impl OpKind {
            /// The position in a table with an entry for each op.
            #[inline]
            pub fn index(self) -> usize {
                match self {
                    $(OpKind::$variant => Ordinal::$variant as usize,)*
                    OpKind::Vm(opcode) => KINDS.len() + opcode.ordinal(),
                }
            }

            #[inline]
            pub fn info(self) -> &'static OpInfo {
                INFOS.get(self.index()).unwrap_or_else(|| &crate::vm::INFOS[self.index() - KINDS.len()])
            }

            /// Every op, in the order of [`OpKind::index`].
            pub fn all() -> impl Iterator<Item = OpKind> {
                KINDS.iter().copied().chain(Opcode::ALL.iter().copied().map(OpKind::Vm))
            }
        }
    };
}

scalar_ops!([structure_ops level_ops machine_ops gpu_ops stablehlo_ops define_ops]);
