//! The extensions that this build has. Each is a Cargo feature and a file, which instantiates its handlers.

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
