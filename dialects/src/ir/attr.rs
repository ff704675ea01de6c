//! Attributes: the constant data of ops and functions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bytes::Bytes;
use smallvec::SmallVec;

use crate::{Signature, Type};

/// The name of a function, kernel or global, without its `@`.
pub type Symbol = Arc<str>;

macro_rules! keys {
    ($($variant:ident $name:literal)*) => {
        /// The name of an attribute that some op declares.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Key { $($variant,)* }

        impl Key {
            pub fn name(self) -> &'static str {
                match self { $(Key::$variant => $name,)* }
            }
        }
    };
}

keys! {
    // Functions and globals.
    Abi "abi" Donated "donated" Mutable "is_mutable" InitialValue "initial_value" NoInline "no_inline"
    Parameter "parameter" Scope "parameter_scope" PassesResultDims "passes_result_dims"
    ArgumentNames "argument_names" ArgumentDims "argument_dims" ResultNames "result_names" ResultDims "result_dims"
    Rounding "rounding" Denormals "denormals" SpecialValues "special_values"
    // Core.
    Value "value" Predicate "predicate" FastMath "fastmath" Callee "callee" Message "msg" Cases "cases"
    CaseValues "case_values" Name "name" Global "global" Position "static_position" Mask "mask" Kind "kind"
    Offsets "offsets" Sizes "sizes" Strides "strides" MaskDimSizes "mask_dim_sizes" Unsigned "unsignedCmp"
    OpName "op_name" Pos "pos" Memory "memory"
    // Flow and HAL.
    Kernel "kernel" Tied "tied" Serial "serial" Origins "origins" Reverse "reverse" Shared "shared" Block "block"
    // Devices and shaders.
    Vulkan "vulkan" ByAddress "by_address" Guarded "guarded" Overwritten "overwritten" Accesses "accesses" Buffers "buffers" Opcode "opcode"
    Layout "layout" Signed "signed" Volatile "volatile" ResultType "result_type" Decorations "decorations"
    ReadOnly "read_only" Uninitialized "uninitialized"
    Merge "merge" Continue "continue" Control "control" Pinned "pinned" Version "version"
    // VM.
    Numbers "numbers" Slots "slots" Pieces "pieces"
    // Machine code.
    Interpreted "interpreted" Lanes "lanes" Stride "stride" Writes "writes"
    // Checks.
    Tolerance "tolerance" MinUlps "min_ulp_difference" MaxUlps "max_ulp_difference"
    AbsoluteTolerance "atol" RelativeTolerance "rtol"
    // StableHLO.
    Dimension "dimension" Dimensions "dimensions" BroadcastDimensions "broadcast_dimensions"
    Permutation "permutation" IotaDimension "iota_dimension" Direction "comparison_direction"
    CompareType "compare_type" StartIndices "start_indices" LimitIndices "limit_indices" SliceSizes "slice_sizes"
    PaddingLow "edge_padding_low" PaddingHigh "edge_padding_high" PaddingInterior "interior_padding"
    LhsBatching "lhs_batching_dimensions" RhsBatching "rhs_batching_dimensions"
    LhsContracting "lhs_contracting_dimensions" RhsContracting "rhs_contracting_dimensions"
    WindowDimensions "window_dimensions" WindowStrides "window_strides" BaseDilations "base_dilations"
    WindowDilations "window_dilations" Padding "padding" LhsDilation "lhs_dilation" RhsDilation "rhs_dilation"
    SourceTargetPairs "source_target_pairs"
    WindowReversal "window_reversal" FeatureGroups "feature_group_count" BatchGroups "batch_group_count"
    InputBatch "input_batch_dimension" InputFeature "input_feature_dimension"
    InputSpatial "input_spatial_dimensions" KernelInput "kernel_input_feature_dimension"
    KernelOutput "kernel_output_feature_dimension" KernelSpatial "kernel_spatial_dimensions"
    OutputBatch "output_batch_dimension" OutputFeature "output_feature_dimension"
    OutputSpatial "output_spatial_dimensions" OffsetDims "offset_dims" CollapsedDims "collapsed_slice_dims"
    OperandBatching "operand_batching_dims" StartBatching "start_indices_batching_dims"
    StartIndexMap "start_index_map" IndexVectorDim "index_vector_dim" UpdateWindowDims "update_window_dims"
    InsertedDims "inserted_window_dims" InputBatching "input_batching_dims"
    ScatterBatching "scatter_indices_batching_dims" ScatterDimMap "scatter_dims_to_operand_dims"
    IsStable "is_stable" Index "index" K "k" ExponentBits "exponent_bits"
    MantissaBits "mantissa_bits" CallTarget "call_target_name" BackendConfig "backend_config"
    MhloBackendConfig "mhlo.backend_config" CalledComputations "called_computations" ErrorMessage "error_message"
    // The rest of a custom call's attributes, which stand beside the others in text.
    Undeclared "undeclared"
    Decomposition "decomposition" FftType "fft_type" FftLength "fft_length" Lower "lower" LeftSide "left_side"
    UnitDiagonal "unit_diagonal" TransposeA "transpose_a" RngAlgorithm "rng_algorithm" Epsilon "epsilon"
    FeatureIndex "feature_index" ShapeOperands "indices_of_shape_operands"
    Algorithm "algorithm" BroadcastSizes "broadcast_sizes" Distribution "rng_distribution"
    LhsRagged "lhs_ragged_dimensions" RhsGroup "rhs_group_dimensions" IsReverse "is_reverse"
    ScanLength "scan_dim_size" KnownExpanding "known_expanding_dimensions"
    KnownNonexpanding "known_nonexpanding_dimensions" Ulps "ulps" Accuracy "mode"
}

/// The elements of a constant vector or tensor, laid out as in memory.
#[derive(Clone, Debug, Eq)]
pub struct Dense {
    pub ty: Type,
    /// Every element, or one that stands for all. Clones share them, and [`Bytes::from_owner`] refers to a front end's own.
    pub bytes: Bytes,
}

impl PartialEq for Dense {
    fn eq(&self, other: &Dense) -> bool {
        // Weights that are the same memory need not be read.
        self.ty == other.ty && (std::ptr::eq(&self.bytes[..], &other.bytes[..]) || self.bytes == other.bytes)
    }
}

impl Dense {
    pub fn new(ty: Type, bytes: impl Into<Bytes>) -> Dense {
        Dense { ty, bytes: bytes.into() }
    }

    /// From the bits of each element, or of each part of a complex one.
    pub fn from_bits(ty: Type, bits: impl IntoIterator<Item = u64>) -> Dense {
        let width = ty.element().part().bytes();
        Dense { ty, bytes: bits.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect() }
    }

    /// Whether one element stands for all.
    pub fn is_splat(&self) -> bool {
        self.bytes.len() == self.ty.element().bytes()
    }

    /// The bits of an element, in row-major order. A complex element counts as two.
    pub fn bits(&self, position: usize) -> u64 {
        let width = self.ty.element().part().bytes();
        let mut bytes = [0; 8];
        bytes[..width].copy_from_slice(&self.bytes[position * width % self.bytes.len()..][..width]);
        u64::from_le_bytes(bytes)
    }

    /// The bits of every element, with a splat repeated.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        let parts = if self.ty.element().is_complex() { 2 } else { 1 };
        (0..self.ty.count().unwrap_or(0) as usize * parts).map(|position| self.bits(position))
    }
}

// Weights may be hundreds of megabytes, so only their ends are hashed.
impl Hash for Dense {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (length, sample) = (self.bytes.len(), self.bytes.len().min(256));
        (self.ty.element(), length, &self.bytes[..sample], &self.bytes[length - sample..]).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// An integer, a flag (0 or 1), the ordinal of a keyword, or a set of flags.
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    /// A scalar constant, or every lane of a vector: its bits, with zeros above its width.
    Bits(u64),
    Ints(Arc<[i64]>),
    Dense(Arc<Dense>),
    Text(Arc<str>),
    Symbol(Symbol),
    Signature(Arc<Signature>),
    Type(Arc<Type>),
    Array(Arc<[Attr]>),
    Dict(Arc<[(Symbol, Attr)]>),
}

/// The attributes of one op or function, ordered by key.
///
/// The verifier checks them against the op's declaration, so the typed getters do not fail on verified IR.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(SmallVec<[(Key, Attr); 1]>);

impl Attrs {
    pub fn new() -> Self {
        Attrs::default()
    }

    pub fn one(key: Key, attr: Attr) -> Self {
        Attrs(SmallVec::from_buf([(key, attr)]))
    }

    pub fn with(mut self, key: Key, attr: Attr) -> Self {
        self.set(key, attr);
        self
    }

    pub fn set(&mut self, key: Key, attr: Attr) {
        match self.0.binary_search_by_key(&key, |entry| entry.0) {
            Ok(position) => self.0[position].1 = attr,
            Err(position) => self.0.insert(position, (key, attr)),
        }
    }

    pub fn remove(&mut self, key: Key) {
        self.0.retain(|entry| entry.0 != key);
    }

    pub fn get(&self, key: Key) -> Option<&Attr> {
        self.0.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &Attr)> {
        self.0.iter().map(|(key, attr)| (*key, attr))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn integer(&self, key: Key) -> Option<i64> {
        if let Some(Attr::Int(value)) = self.get(key) { Some(*value) } else { None }
    }

    pub fn int_or(&self, key: Key, default: i64) -> i64 {
        self.integer(key).unwrap_or(default)
    }

    /// False if it is absent.
    pub fn flag(&self, key: Key) -> bool {
        self.integer(key).is_some_and(|value| value != 0)
    }

    pub fn keyword_or<K: crate::Keyword>(&self, key: Key, default: K) -> K {
        self.integer(key).map_or(default, |ordinal| K::ALL[ordinal as usize])
    }

    pub fn float(&self, key: Key) -> Option<f64> {
        if let Some(Attr::Float(bits)) = self.get(key) { Some(f64::from_bits(*bits)) } else { None }
    }

    /// A list of integers; empty if it is absent.
    pub fn ints(&self, key: Key) -> &[i64] {
        if let Some(Attr::Ints(values)) = self.get(key) { values } else { &[] }
    }

    /// A string or a symbol.
    pub fn text(&self, key: Key) -> Option<&Arc<str>> {
        if let Some(Attr::Text(text) | Attr::Symbol(text)) = self.get(key) { Some(text) } else { None }
    }

    #[track_caller]
    pub fn symbol(&self, key: Key) -> &Symbol {
        self.text(key).expect("a declared symbol")
    }

    pub fn dense(&self, key: Key) -> Option<&Arc<Dense>> {
        if let Some(Attr::Dense(dense)) = self.get(key) { Some(dense) } else { None }
    }
}
