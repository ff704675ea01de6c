//! `rng_bit_generator`: the Threefry and Philox generators of Salmon and others, laid out as XLA lays them out.

use smallvec::smallvec;
use weir_dialects::{Element, IntPredicate, Key, Op, OpKind, RngAlgorithm, Type, Value, Values};

use super::Lower;
use super::elementwise::integer_like;

impl Lower<'_> {
    /// The next state, then random elements of type `element` in a tensor of `dims`.
    pub(super) fn random_bits(&mut self, op: &Op, dims: &[Value], element: Element) -> Result<Values, String> {
        let (state, is_threefry) = (
            self.planes(op.operands[0])[0],
            op.attrs.keyword::<RngAlgorithm>(Key::RngAlgorithm) == RngAlgorithm::ThreeFry,
        );
        let (Element::I64, &[length @ (2 | 3)]) = (self.ty(state).element(), self.ty(state).dims()) else {
            return Err("its state must be two or three 64-bit words".into());
        };
        let words = |this: &mut Self| {
            [0, 1, if length == 3 { 2 } else { 0 }].map(|at| {
                let at = this.index(at);
                this.read(state, &[at])
            })
        };
        // Each block of the cipher gives this many elements.
        let per_block = if is_threefry { 2 } else { 4 } / if element.bits() == 64 { 2 } else { 1 };
        let (mut blocks, mut axis) = (Values::from(dims), 0);
        if is_threefry && !dims.is_empty() {
            // Threefry's pairs lie along the first even dimension, or else the largest.
            let size = |at: &usize| self.constant_int(dims[*at]).unwrap_or(1);
            axis = (0..dims.len()).find(|at| size(at) % 2 == 0).or((0..dims.len()).rev().max_by_key(size)).unwrap_or(0);
        } else {
            blocks = smallvec![self.product(dims)];
        }
        blocks[axis] = self.div_ceil_by(blocks[axis], per_block);

        let bits = self.map(dims, |this, index| {
            let mut index =
                if blocks.len() == dims.len() { Values::from(index) } else { smallvec![this.flatten(index, dims)] };
            let divisor = this.index(per_block);
            let lane = this.rem(index[axis], divisor);
            index[axis] = this.div(index[axis], divisor);
            let ([key, low, high], block) = (words(this), this.flatten(&index, &blocks));
            let [low, high] = this.advanced([low, high], block);
            let mut output = if is_threefry { this.threefry(key, low) } else { this.philox(key, [low, high]) };
            if element.bits() == 64 {
                output = output.chunks(2).map(|halves| this.joined(halves[0], halves[1])).collect();
            }
            let chosen = (0..).zip(&output).fold(output[0], |chosen, (at, &word)| {
                let at = this.index(at);
                let is_this = this.cmpi(IntPredicate::Eq, lane, at);
                this.select(is_this, word, chosen)
            });
            let bits = this.resize(chosen, integer_like(element), false);
            smallvec![this.cast(OpKind::Bitcast, bits, element.signless())]
        });
        let (extent, used) = (self.index(length), self.product(&blocks));
        let [key, low, high] = words(self);
        let [low, high] = self.advanced([low, high], used);
        Ok(smallvec![self.tensor_of(&[key, low, high][..length as usize], &[extent]), bits[0]])
    }

    /// A 128-bit counter, the low word first, plus `steps`.
    fn advanced(&mut self, [low, high]: [Value; 2], steps: Value) -> [Value; 2] {
        let steps = self.resize(steps, Element::I64, true);
        let sum = self.op(OpKind::AddI, &[low, steps]);
        let carry = self.cmpi(IntPredicate::Ult, sum, low);
        let carry = self.resize(carry, Element::I64, false);
        [sum, self.op(OpKind::AddI, &[high, carry])]
    }

    fn halves(&mut self, word: Value) -> [Value; 2] {
        [word, self.with_constant(OpKind::ShRUI, word, 32)].map(|half| self.resize(half, Element::I32, false))
    }

    fn joined(&mut self, low: Value, high: Value) -> Value {
        let [low, high] = [low, high].map(|half| self.resize(half, Element::I64, false));
        let high = self.with_constant(OpKind::ShLI, high, 32);
        self.op(OpKind::OrI, &[low, high])
    }

    /// Threefry 2x32, twenty rounds.
    fn threefry(&mut self, key: Value, counter: Value) -> Values {
        use OpKind::{AddI, OrI, ShLI, ShRUI, XOrI};
        let ([first, second], mut x) = (self.halves(key), self.halves(counter));
        let both = self.op(XOrI, &[first, second]);
        let keys = [first, second, self.with_constant(XOrI, both, 0x1BD1_1BDA)];
        for group in 0..=5 {
            x = [0, 1].map(|at| self.op(AddI, &[x[at], keys[(group + at) % 3]]));
            x[1] = self.with_constant(AddI, x[1], group as i64);
            for distance in [[13, 15, 26, 6], [17, 29, 16, 24]][group % 2].into_iter().filter(|_| group < 5) {
                x[0] = self.op(AddI, &x);
                let ends = [self.with_constant(ShLI, x[1], distance), self.with_constant(ShRUI, x[1], 32 - distance)];
                let rotated = self.op(OrI, &ends);
                x[1] = self.op(XOrI, &[x[0], rotated]);
            }
        }
        x[..].into()
    }

    /// Philox 4x32, ten rounds.
    fn philox(&mut self, key: Value, counter: [Value; 2]) -> Values {
        let (mut key, mut x) = (self.halves(key), counter.map(|word| self.halves(word)).concat());
        for _ in 0..10 {
            let [first, second] = [(0, 0xD251_1F53), (2, 0xCD9E_8D57)].map(|(at, factor)| {
                let wide = self.typed(OpKind::ExtUI, &[x[at]], Type::I64);
                let product = self.with_constant(OpKind::MulI, wide, factor);
                self.halves(product)
            });
            let [a, b] = [[second[1], x[1], key[0]], [first[1], x[3], key[1]]].map(|terms| {
                let pair = self.op(OpKind::XOrI, &terms[..2]);
                self.op(OpKind::XOrI, &[pair, terms[2]])
            });
            x = vec![a, second[0], b, first[0]];
            key =
                [(0, 0x9E37_79B9), (1, 0xBB67_AE85)].map(|(at, step)| self.with_constant(OpKind::AddI, key[at], step));
        }
        x.into()
    }
}
