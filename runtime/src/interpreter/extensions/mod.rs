//! The extensions that this build has. Each is a Cargo feature and a file, which instantiates its handlers.

use super::fuse::{self, Group};
use super::scalar;
use super::translate::Translator;
use weir_format::{Class, Extension, Extensions, Instruction};

macro_rules! extensions {
    ($($feature:literal $module:ident $extension:ident;)*) => {
        $(
            #[cfg(feature = $feature)]
            mod $module;
        )*

        /// The extensions that this build of the runtime has.
        pub fn built_extensions() -> Extensions {
            [$(cfg!(feature = $feature).then_some(Extension::$extension)),*].into_iter().flatten().collect()
        }

        /// The pairs of steps that a module with these extensions may have.
        #[allow(unused_mut, unused_variables)]
        pub(super) fn fused_groups(used: Extensions) -> Vec<&'static Group> {
            let mut groups: Vec<_> = fuse::integer_groups::<i32>().iter().chain(fuse::MOVES).collect();
            $(
                #[cfg(feature = $feature)]
                groups.extend($module::fused_groups().iter().filter(|_| used.contains(Extension::$extension)));
            )*
            groups
        }

        /// Translates an instruction that has a type.
        pub(super) fn translate(translator: &mut Translator, instruction: &Instruction) {
            match instruction.ty.class {
                Class::I32 => scalar::translate::<i32>(translator, instruction),
                $(
                    #[cfg(feature = $feature)]
                    Class::$extension => $module::translate(translator, instruction),
                )*
                _ => unreachable!("the loader refuses an extension that is not built"),
            }
        }
    };
}

extensions! {
    "i64" int64 I64;
    "f32" float32 F32;
    "f64" float64 F64;
    "v128" v128 V128;
    "v256" v256 V256;
    "v512" v512 V512;
}
