//! Factorisations of small matrices as straight code, in place of calls to the library.
//!
//! Each entry of a matrix is a scalar, and the algorithm is written out for the size at hand, with selects where it would
//! branch. It becomes the body of a `flow.map_blocks` over the batch. So a vector holds one entry of several matrices,
//! a single matrix stays in registers beside its neighbours in a loop, and every device can run it.
//!
//! Each routine has the operands, results and options of the [library's](super::library).

mod factor;
mod householder;
mod jacobi;

use std::ops::{Index, IndexMut};

use weir_dialects::{DYNAMIC, Dims, Element, Op, OpKind, Signature, Type, Types, Value, Values};

use super::Lower;
use super::formula::{Formulas, Real};
use crate::emit::{Control, Hoisting};

/// The most rows or columns. The code grows with their cube, and past this a call to the library costs little beside it.
const MOST_FACTORED: usize = 8;
/// The same for eigenvalues and singular values, whose iteration does several times the work of the library's.
const MOST_ITERATED: usize = 4;

#[derive(Clone)]
struct Matrix<'f, 'e> {
    rows: usize,
    columns: usize,
    entries: Vec<Real<'f, 'e>>,
}

impl<'f, 'e> Matrix<'f, 'e> {
    fn new(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> Real<'f, 'e>) -> Self {
        Matrix { rows, columns, entries: (0..rows * columns).map(|at| entry(at / columns, at % columns)).collect() }
    }

    /// A constant of the type of the entries.
    fn constant(&self, value: f64) -> Real<'f, 'e> {
        self.entries[0].constant(value)
    }

    /// The identity, with entries of the type of this one's.
    fn identity(&self, rows: usize, columns: usize) -> Self {
        Matrix::new(rows, columns, |row, column| self.constant((row == column).into()))
    }

    fn transposed(&self) -> Self {
        Matrix::new(self.columns, self.rows, |row, column| self[(column, row)])
    }

    fn transposed_if(self, condition: bool) -> Self {
        if condition { self.transposed() } else { self }
    }

    /// The symmetric matrix of which one triangle is given.
    fn mirrored(self, is_lower: bool) -> Self {
        let lower = self.transposed_if(!is_lower);
        Matrix::new(lower.rows, lower.rows, |row, column| lower[(row.max(column), row.min(column))])
    }

    fn swap_columns_if(&mut self, condition: Real<'f, 'e>, a: usize, b: usize) {
        for row in 0..self.rows {
            let (first, second) = (self[(row, a)], self[(row, b)]);
            self[(row, a)] = condition.select(second, first);
            self[(row, b)] = condition.select(first, second);
        }
    }
}

impl<'f, 'e> Index<(usize, usize)> for Matrix<'f, 'e> {
    type Output = Real<'f, 'e>;

    fn index(&self, (row, column): (usize, usize)) -> &Real<'f, 'e> {
        &self.entries[row * self.columns + column]
    }
}

impl IndexMut<(usize, usize)> for Matrix<'_, '_> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
        &mut self.entries[row * self.columns + column]
    }
}

/// A power of two near the largest of `numbers`. It and its reciprocal are normal, so scaling by either rounds nothing.
fn scale_of<'f, 'e>(numbers: &[Real<'f, 'e>]) -> Real<'f, 'e> {
    let least = if numbers[0].element() == Element::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let larger = |most: Real<'f, 'e>, number: &Real<'f, 'e>| most.unless(number.abs().gt(most), number.abs());
    let largest = numbers.iter().fold(numbers[0].constant(least), larger);
    largest.unless(largest.gt(1.0 / least), 1.0 / least).without_fraction()
}

/// The sum of the products of `pairs`, of which there is at least one.
fn dot<'f, 'e>(pairs: impl Iterator<Item = (Real<'f, 'e>, Real<'f, 'e>)>) -> Real<'f, 'e> {
    pairs.map(|(a, b)| a * b).reduce(|sum, product| sum + product).expect("a term")
}

/// The entries of each result of a routine, in row-major order.
type Entries<'f, 'e> = Vec<Vec<Real<'f, 'e>>>;

fn is(option: i64, letter: u8) -> bool {
    option == i64::from(letter)
}

/// The type of each result for one matrix of the batch, if the routine is generated for `operands` of these dimensions.
fn result_types(name: &str, operands: &[Dims], options: &[i64], declared: &[Type]) -> Option<Types> {
    let &[rows, columns] = &operands[0][..] else { return None };
    let least = rows.min(columns);
    let most = if matches!(name, "syevd" | "gesdd") { MOST_ITERATED } else { MOST_FACTORED };
    (least > 0 && rows.max(columns) as usize <= most).then_some(())?;
    let floats = |dims: &[i64]| Type::tensor(declared[0].element(), dims);
    let (same, status) = (floats(&[rows, columns]), Type::tensor(Element::I32, &[]));
    let types: &[Type] = match (name, &operands[1..]) {
        ("potrf", []) if rows == columns => &[same, status],
        ("getrf", []) => &[same, Type::tensor(Element::I32, &[least]), status],
        ("geqrf", []) => &[same, floats(&[least])],
        ("orgqr", [taus]) if columns <= rows && matches!(taus[..], [count] if (1..=columns).contains(&count)) => {
            &[same]
        }
        ("syevd", []) if rows == columns => &[same, floats(&[rows]), status],
        ("gesdd", []) => {
            // Without vectors, JAX states either shape for them.
            let states_thin =
                declared.get(2)?.dims().last() != Some(&rows) || declared.get(3)?.dims().ends_with(&[rows, columns]);
            let is_thin = is(options[0], b'S') || is(options[0], b'N') && states_thin;
            let [left, right] = if is_thin { [least; 2] } else { [rows, columns] };
            &[same, floats(&[least]), floats(&[rows, left]), floats(&[right, columns]), status]
        }
        _ => return None,
    };
    Some(types.into())
}

impl Lower<'_> {
    /// The results of the routine `name` of the library, if its matrices are small, real, and of the shapes that it needs.
    pub(super) fn small_routine(
        &mut self,
        name: &str,
        signature: &Signature,
        args: &[Value],
        options: &[i64],
    ) -> Option<Values> {
        let Signature { inputs, outputs } = signature;
        let element = inputs.first()?.element();
        let batch_rank = inputs[0].rank().checked_sub(2)?;
        let is_operand = |ty: &Type| ty.is_tensor() && ty.element() == element && ty.rank() > batch_rank;
        let are_tensors = inputs.iter().all(is_operand) && outputs.iter().all(|ty| ty.is_tensor());
        (are_tensors && outputs.first()?.element() == element && !element.is_complex()).then_some(())?;
        let operands: Vec<Dims> = inputs.iter().map(|ty| ty.dims()[batch_rank..].into()).collect();
        let results = if name == "trsm" {
            Values::from_elem(self.solve_triangular(args, outputs, &operands, options)?, 1)
        } else {
            let types = result_types(name, &operands, options, outputs)?;
            let is_declared = |(ty, declared): (&Type, &Type)| fits(*declared, batch_rank, *ty);
            (types.len() == outputs.len() && types.iter().zip(outputs).all(is_declared)).then_some(())?;
            self.for_each_matrix(name, args, &operands, options, &types)
        };
        Some(results.into_iter().zip(outputs).map(|(result, &ty)| self.retype(result, ty)).collect())
    }

    /// The leading dimensions that `args` must all have.
    fn batch_of(&mut self, args: &[Value], rank: usize) -> Values {
        let mut batch = Values::from(&self.dims(args[0])[..rank]);
        for &arg in &args[1..] {
            batch = batch.into_iter().zip(self.dims(arg)).map(|(a, b)| self.same_dim(a, b)).collect();
        }
        batch
    }

    /// The elements of `tensor`, in row-major order, along the `dims` that follow `member`.
    fn read_block(&mut self, tensor: Value, member: &[Value], dims: &[i64]) -> Values {
        self.every_index(dims).iter().map(|index| self.read(tensor, &[member, index].concat())).collect()
    }

    /// Tensors of `blocks` and then `extents`. At each index of those, `body` gives the elements of every block.
    fn map_blocks(
        &mut self,
        extents: &[Value],
        blocks: &[Type],
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let (region, _) = self.nested(|this| this.over(extents, Hoisting::Constants, body));
        let whole = |block: &Type| {
            let dims: Values = self.indices(&block.dims()).into_iter().chain(extents.iter().copied()).collect();
            self.tensor_type(block.element(), &dims)
        };
        let types: Types = blocks.iter().map(whole).collect();
        self.push(Op::new(OpKind::MapBlocks, extents).with_regions(&[region]), &types)
    }

    fn for_each_matrix(
        &mut self,
        name: &str,
        args: &[Value],
        dims: &[Dims],
        options: &[i64],
        types: &[Type],
    ) -> Values {
        let batch = self.batch_of(args, self.ty(args[0]).rank() - 2);
        let blocks = self.map_blocks(&batch, types, |this, member| {
            let operands: Vec<_> =
                args.iter().zip(dims).map(|(&arg, dims)| this.read_block(arg, member, dims)).collect();
            let formulas = Formulas::new(&mut this.out);
            let entries = |operand: usize| formulas.all(&operands[operand]);
            let a = Matrix { rows: dims[0][0] as usize, columns: dims[0][1] as usize, entries: entries(0) };
            let results = match name {
                "potrf" => factor::cholesky(a, is(options[0], b'L')),
                "getrf" => factor::lu(a),
                "geqrf" => householder::qr(a),
                "orgqr" => vec![householder::form_q(&a, &entries(1), a.columns).entries],
                "syevd" => jacobi::symmetric(a.mirrored(is(options[0], b'L'))),
                "gesdd" => jacobi::singular(a, types[2].dim(1) as usize, types[3].dim(0) as usize),
                _ => unreachable!("`result_types` knows no other routine"),
            };
            results.into_iter().flatten().map(Real::value).collect()
        });
        // The batch comes first in a result. Whatever reads that mostly reads through this view.
        let batch_first = |(&tensor, ty): (&Value, &Type)| {
            let dims: Values = batch.iter().copied().chain(self.indices(&ty.dims())).collect();
            self.view(&[tensor], &dims, |_, index| [&index[batch.len()..], &index[..batch.len()]].concat().into())[0]
        };
        blocks.iter().zip(types).map(batch_first).collect()
    }

    /// Each right-hand side is a member of the batch, so there may be any number of them.
    fn solve_triangular(&mut self, args: &[Value], declared: &[Type], dims: &[Dims], options: &[i64]) -> Option<Value> {
        let (&[a, b], [matrix, sides], &[result]) = (args, dims, declared) else { return None };
        let is_left = is(options[0], b'L');
        let (size, along) = (matrix[0], usize::from(!is_left));
        let is_system = matrix[..] == [size, size] && sides.len() == 2 && sides[along] == size;
        let batch_rank = self.ty(a).rank() - 2;
        let solution = Type::tensor(result.element(), sides);
        (is_system && (1..=MOST_FACTORED as i64).contains(&size) && fits(result, batch_rank, solution)).then_some(())?;
        let mut extents = self.batch_of(args, batch_rank);
        let mut result_dims = extents.clone();
        result_dims.extend_from_slice(&self.dims(b)[batch_rank..]);
        extents.push(result_dims[batch_rank + 1 - along]);
        let solutions = self.map_blocks(&extents, &[Type::tensor(result.element(), &[size])], |this, index| {
            let entries = this.read_block(a, &index[..batch_rank], matrix);
            let entry_of_side = |at: i64| {
                let mut index = Values::from(index);
                index.insert(batch_rank + along, this.index(at));
                this.read(b, &index)
            };
            let side: Values = (0..size).map(entry_of_side).collect();
            let formulas = Formulas::new(&mut this.out);
            let a = Matrix { rows: size as usize, columns: size as usize, entries: formulas.all(&entries) };
            // From the right, x a = b is the transpose of a system from the left.
            let transposes = is(options[2], b'N') != is_left;
            let (is_lower, is_unit) = (is(options[1], b'L') != transposes, is(options[3], b'U'));
            let x = factor::substitute(&a.transposed_if(transposes), formulas.all(&side), is_lower, is_unit);
            x.into_iter().map(Real::value).collect()
        });
        let in_solutions = |_: &mut Self, index: &[Value]| {
            let mut index = Values::from(index);
            let row = index.remove(batch_rank + along);
            index.insert(0, row);
            index
        };
        Some(self.view(&solutions, &result_dims, in_solutions)[0])
    }
}

/// Whether `declared` is a batch of `member`.
fn fits(declared: Type, batch_rank: usize, member: Type) -> bool {
    let fits_dim = |(&declared, own): (&i64, i64)| declared == own || declared == DYNAMIC;
    declared.element() == member.element()
        && declared.rank() == batch_rank + member.rank()
        && declared.dims()[batch_rank..].iter().zip(member.dims()).all(fits_dim)
}
