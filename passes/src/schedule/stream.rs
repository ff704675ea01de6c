//! The streaming form of the contract schedule, for a vector times a matrix that is read once.

use weir_dialects::{Op, OpKind, Value};

use super::Schedule;
use super::contract::Product;
use super::nest::Stepping;
use crate::emit::{Control, Translate};

const STREAMED_COLUMNS: i64 = 4096;
/// The rows of a streamed matrix that are read side by side.
const STREAMED_ROWS: i64 = 8;

impl<'a> Schedule<'a> {
    pub(super) fn stream(&mut self, product: &Product<'a>, op: &'a Op, share: Option<[Value; 2]>) {
        let stepping = Stepping { lanes: product.lanes, unroll: 4, may_overlap: false };
        let (sums, along) = (self.scratch(product.element, STREAMED_COLUMNS), &product.reduced[0]);
        let (zero, terms) = (self.index(0), self.extent(along));
        let prelude: Vec<_> = self
            .source()
            .ops(self.source()[product.nest.regions[0]].blocks[0])
            .take_while(|other| other.kind != OpKind::Contract)
            .collect();
        self.share_out(&product.outer, Some((&product.columns, stepping.width())), share, |this, [begin, end]| {
            this.for_each([begin, end], STREAMED_COLUMNS, |this, first| {
                let columns = this.span(first, STREAMED_COLUMNS, end);
                let count = this.sub(columns[1], first);
                this.clear(sums, count, product.lanes);
                this.for_each([zero, terms], STREAMED_ROWS, |this, term| {
                    let rows = this.span(term, STREAMED_ROWS, terms);
                    this.lane_loop(&product.columns, columns, stepping, |this, column| {
                        this.translate_ops(prelude.iter().copied());
                        let start = this.identities(op, true);
                        let sum = this.fold_loop(rows, 1, &start, |this, row, so_far| {
                            this.set(along.counter, &[row]);
                            this.add_term(op, so_far)
                        });
                        let position = this.sub(column, first);
                        this.add_into(sums, position, sum[0]);
                    });
                });
                this.epilogue(product, columns, sums, zero);
            });
        });
    }
}
