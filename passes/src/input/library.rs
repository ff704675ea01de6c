//! Calls into the runtime's library: LAPACK's routines as JAX calls them, and the ops that are factorisations or
//! Fourier transforms.

use smallvec::smallvec;
use weir_dialects::views::{HloCholeskyOp, HloFftOp, HloTriangularSolveOp};
use weir_dialects::{Element, FftType, Key, Op, OpKind, Rewrite, Signature, Type, Value, Values};

use super::Lower;
use super::imports::split_shape_operands;
use super::settings::{OPERAND_LAYOUTS, RESULT_LAYOUTS, Settings, row_major};

/// An entry of a routine's configuration.
struct Mode {
    name: &'static str,
    /// The values that Weir obeys: letters, or 0 and 1.
    values: &'static [u8],
    /// Whether the library is told. If not, the mode only lets a result be left out, which the library always gives.
    is_passed: bool,
}

const fn passed(name: &'static str, values: &'static [u8]) -> Mode {
    Mode { name, values, is_passed: true }
}

const fn wants_vectors(name: &'static str) -> Mode {
    Mode { name, values: b"NV", is_passed: false }
}

const UPLO: Mode = passed("uplo", b"LU");
const BOOLEAN: &[u8] = &[0, 1];

pub(super) struct Routine {
    /// LAPACK's names for it, after the letter of the type. The first is the library's.
    names: &'static [&'static str],
    modes: &'static [Mode],
}

const ROUTINES: &[Routine] = &[
    Routine { names: &["potrf"], modes: &[UPLO] },
    Routine { names: &["getrf"], modes: &[] },
    Routine {
        names: &["trsm"],
        modes: &[passed("side", b"LR"), UPLO, passed("trans_x", b"NTC"), passed("diag", b"NU")],
    },
    Routine { names: &["gtsv"], modes: &[] },
    Routine { names: &["geqrf"], modes: &[] },
    Routine { names: &["geqp3"], modes: &[] },
    Routine { names: &["orgqr", "ungqr"], modes: &[] },
    Routine { names: &["ormqr", "unmqr"], modes: &[passed("left", BOOLEAN), passed("transpose", BOOLEAN)] },
    Routine { names: &["syevd", "heevd"], modes: &[UPLO, wants_vectors("mode")] },
    Routine { names: &["gesdd", "gesvd"], modes: &[passed("mode", b"ASN")] },
    Routine { names: &["geev"], modes: &[passed("compute_left", b"NV"), wants_vectors("compute_right")] },
    Routine {
        names: &["gees"],
        modes: &[wants_vectors("mode"), Mode { name: "sort", values: b"N", is_passed: false }],
    },
    Routine { names: &["gehrd"], modes: &[] },
    Routine { names: &["sytrd", "hetrd"], modes: &[UPLO] },
];

/// The routine that a target such as `lapack_dgetrf_ffi` names, and the type of its matrices.
pub(super) fn lapack_routine(target: &str) -> Option<(&'static Routine, Element)> {
    let (letter, name) = target.strip_prefix("lapack_")?.strip_suffix("_ffi")?.split_at_checked(1)?;
    let element = [Element::F32, Element::F64, Element::C64, Element::C128]["sdcz".find(letter)?];
    Some((ROUTINES.iter().find(|routine| routine.names.contains(&name))?, element))
}

impl Mode {
    /// Its value, if the library is to be given that.
    fn take(&self, settings: &mut Settings) -> Result<Option<i64>, String> {
        let name = self.name;
        let Some(value) = settings.take_integer(name)? else {
            return if self.is_passed { Err(format!("its configuration has no `{name}`")) } else { Ok(None) };
        };
        if !self.values.iter().any(|&known| i64::from(known) == value) {
            let show =
                |&value: &u8| if value < 2 { (value == 1).to_string() } else { format!("{value} ({})", value as char) };
            return Err(format!(
                "`{name}` must be one of {}",
                self.values.iter().map(show).collect::<Vec<_>>().join(", ")
            ));
        }
        Ok(self.is_passed.then_some(value))
    }
}

/// A tensor of the source's types, which may not be that of any value in the source.
struct Typed {
    planes: Values,
    ty: Type,
}

impl Lower<'_> {
    pub(super) fn lapack_call(
        &mut self,
        op: &Op,
        (routine, element): (&Routine, Element),
        settings: &mut Settings,
    ) -> Result<Values, String> {
        let source = self.source();
        let inputs = source.types(op.operands.iter().copied());
        let operands = &inputs[..split_shape_operands(source, op)?.0.len()];
        if !operands.first().is_some_and(|ty| ty.is_tensor() && ty.element() == element) {
            return Err(format!("`{}` works on tensors of {element}", op.attrs.symbol(Key::CallTarget)));
        }
        // Under any other layout LAPACK itself would see other matrices than the tensors are.
        let matrix_rank = operands.iter().map(|ty| ty.dims().len()).max().unwrap_or(0).max(2);
        let fortran = |ty: Type| {
            let mut axes = row_major(ty);
            if axes.len() == matrix_rank {
                axes.swap(0, 1);
            }
            axes
        };
        let outputs = source.types(op.results.iter());
        if !settings.has_layouts(OPERAND_LAYOUTS, &inputs, fortran)
            || !settings.has_layouts(RESULT_LAYOUTS, &outputs, fortran)
        {
            return Err("a LAPACK routine needs column-major matrices, and all else row-major".into());
        }
        let options = routine.modes.iter().filter_map(|mode| mode.take(settings).transpose());
        let options = options.collect::<Result<Vec<i64>, _>>()?;
        let name = routine.names[0];
        if name == "gehrd" {
            let whole = [Some(1), operands[0].dims().last().copied()];
            let stated = [settings.take_integer("low")?, settings.take_integer("high")?];
            if stated != [None; 2] && stated != whole {
                return Err("`low` and `high` must span the whole matrix".into());
            }
        }
        // Without vectors, JAX states square shapes for them, and nothing reads them.
        let left_out: &[usize] = if name == "gesdd" && options == [i64::from(b'N')] { &[2, 3] } else { &[] };
        self.call_outside(op, left_out, |this, signature, args, _| this.call_routine(name, signature, args, &options))
    }

    /// The results of a routine of the library, from code that stands in for it if its matrices are small.
    fn call_routine(&mut self, name: &str, signature: Signature, args: Values, options: &[i64]) -> Values {
        let generated = self.small_routine(name, &signature, &args, options);
        generated.unwrap_or_else(|| self.call_import(&format!("weir.{name}"), signature, args, options))
    }

    /// An operand with a type that the library has: small floats are widened.
    fn for_library(&mut self, old: Value) -> Typed {
        let ty = self.source().ty(old);
        let element = if ty.element().bits() < 32 { Element::F32 } else { ty.element() };
        Typed { planes: self.converted(old, element), ty: ty.with_element(element) }
    }

    /// The planes of the first result of a routine of the library.
    fn library(&mut self, name: &str, operands: &[Typed], options: &[i64], outputs: Vec<Type>) -> Values {
        let args = operands.iter().map(|operand| self.abi_value(&operand.planes, operand.ty)).collect();
        let (is_complex, inputs) =
            (outputs[0].element().is_complex(), operands.iter().map(|operand| operand.ty).collect());
        let result = self.call_routine(name, Signature { inputs, outputs }, args, options)[0];
        if is_complex { self.split_complex(result) } else { smallvec![result] }
    }

    pub(super) fn library_op(&mut self, op: &Op) -> Values {
        let (operands, result): (Vec<_>, _) =
            (op.operands.iter().map(|&old| self.for_library(old)).collect(), self.source().ty(op.result()));
        let letter = |flag: bool, letters: &[u8; 2]| i64::from(letters[usize::from(flag)]);
        let wide = if op.kind == OpKind::HloFft { result } else { result.with_element(operands[0].ty.element()) };
        let planes = match op.kind {
            OpKind::HloFft => {
                let kind = HloFftOp::new(op).transform();
                let flags =
                    [matches!(kind, FftType::Ifft | FftType::Irfft), matches!(kind, FftType::Rfft | FftType::Irfft)];
                self.library(
                    "fft",
                    &operands,
                    &[&flags.map(i64::from), HloFftOp::new(op).lengths()].concat(),
                    vec![wide],
                )
            }
            OpKind::HloCholesky => {
                let status = Type::tensor(Element::I32, &wide.dims()[..wide.rank() - 2]);
                self.library(
                    "potrf",
                    &operands,
                    &[letter(HloCholeskyOp::new(op).is_lower(), b"UL")],
                    vec![wide, status],
                )
            }
            _ => {
                let solve = HloTriangularSolveOp::new(op);
                let transposition = i64::from(b"NTC"[solve.transpose() as usize]);
                let options = [
                    letter(solve.is_left_side(), b"RL"),
                    letter(solve.is_lower(), b"UL"),
                    transposition,
                    letter(solve.has_unit_diagonal(), b"NU"),
                ];
                self.library("trsm", &operands, &options, vec![wide])
            }
        };
        self.convert_planes(&planes, wide.element(), result.element())
    }
}
