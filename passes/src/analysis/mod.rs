//! What passes want to know of a function. An analysis reads IR, and builds none.

pub(crate) mod cost;
pub(crate) mod float;
pub(crate) mod flows;
pub(crate) mod integer;
pub(crate) mod liveness;
pub(crate) mod loops;
pub(crate) mod range;
pub(crate) mod reduction;
pub(crate) mod sizes;
pub(crate) mod stage;
pub(crate) mod storage;
