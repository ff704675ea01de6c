//! The product of a matrix in compressed sparse rows and a dense one, which JAX calls as `cpu_csr_sparse_dense_ffi`.
//!
//! Row `i` has the entries from `starts[i]` up to `starts[i + 1]`. Each has a value and a column. So each element of the
//! result is one loop that gathers, multiplies and adds. A start or a column that is out of bounds is clamped.

use smallvec::smallvec;
use weir_dialects::{Op, OpKind, Type, Value, Values};

use super::Lower;
use crate::emit::Control;

/// Whether these are the values, the starts, the columns and the dense operand, and then the result, of such a product.
pub(super) fn is_sparse_product(inputs: &[Type], outputs: &[Type]) -> bool {
    let (&[values, starts, columns, dense], &[result]) = (inputs, outputs) else { return false };
    [values, starts, columns].iter().all(|list| list.rank() == 1)
        && [starts, columns].iter().all(|list| list.element().is_integer())
        && (1..=2).contains(&dense.rank())
        && result.rank() == dense.rank()
        && [values, dense].iter().all(|operand| operand.element() == result.element())
}

impl Lower<'_> {
    pub(super) fn sparse_product(&mut self, op: &Op) -> Values {
        let &[values, starts, columns, dense] = &op.operands[..] else { unreachable!("a sparse product") };
        let element = self.element(values);
        let [entries, bounds, listed] = [values, starts, columns].map(|list| self.operand(list).1[0]);
        let entries = self.same_dim(entries, listed);
        let (dense, mut dims) = self.operand(dense);
        let rows = self.affine(bounds, 1, -1);
        let width = std::mem::replace(&mut dims[0], self.checked_dim(rows));
        // Without any column, no entry can be read.
        let has_columns = self.at_most(width, 1);
        let entries = self.mul(entries, has_columns);
        let last_column = self.affine(width, 1, -1);
        let clamped = |this: &mut Self, list: Value, at: Value, most: Value| {
            let found = this.start_index(list, &[at]);
            let found = this.min(found, most);
            this.at_least(found, 0)
        };
        self.map(&dims, |this, index| {
            let rows = [index[0], this.affine(index[0], 1, 1)];
            let own_entries = rows.map(|row| clamped(this, starts, row, entries));
            let zero = this.constant(element.part().signless().into(), 0);
            let zeros: Values = smallvec![zero; dense.len()];
            this.fold_loop(own_entries, 1, &zeros, |this, entry, sum| {
                let column = clamped(this, columns, entry, last_column);
                let value = this.read_all(&this.planes(values), &[entry]);
                let factor = this.read_all(&dense, &[&[column], &index[1..]].concat());
                let product = this.arithmetic(OpKind::HloMultiply, element, &value, &factor);
                this.arithmetic(OpKind::HloAdd, element, sum, &product)
            })
        })
    }
}
