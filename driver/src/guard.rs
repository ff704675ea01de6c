//! Turns a bug in a pass into a fault that names the pass and the function.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use weir_dialects::{Diagnostic, Function, Loc, Result};

/// How the message of every internal error begins.
pub(crate) const INTERNAL_ERROR: &str = "internal error";

pub(crate) fn internal_error(step: &str, function: &Function, loc: Loc, cause: &str) -> Diagnostic {
    Diagnostic::new(loc, format!("{INTERNAL_ERROR} in the pass `{step}`, on @{}: {cause}", function.name))
}

pub(crate) fn guarded<T>(step: &str, function: &Function, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        match cause {
            Some(cause) => Err(internal_error(step, function, Loc(0), cause)),
            // Cancellation unwinds too.
            None => resume_unwind(payload),
        }
    })
}

#[cfg(test)]
mod tests {
    use weir_dialects::FunctionKind;

    use super::*;

    #[test]
    fn a_panic_names_the_pass_and_the_function() {
        let function = Function::new("f".into(), FunctionKind::Func, Default::default());
        let error = guarded("fuse", &function, || -> Result { panic!("no {}", "luck") }).unwrap_err();
        assert_eq!(error.message, "internal error in the pass `fuse`, on @f: no luck");
    }
}
