//! Views of StableHLO and CHLO. An op and its dynamic form share a view, in which what is an operand of only one of
//! them is optional.

use crate::ir::ops::view::*;
use crate::{Accuracy, CompareType, Direction, Distribution, FftType, RngAlgorithm, Transpose};

views! {
    /// The fields of `result_accuracy`.
    HloAccuracyOp {
        absolute: Float = AbsoluteTolerance or 0.0,
        relative: Float = RelativeTolerance or 0.0,
        ulps: Int = Ulps or 0,
        mode: Maybe<Accuracy> = Accuracy,
    };
    HloCompareOp { direction: Direction = Direction, compare_type: CompareType = CompareType or CompareType::NoType };
    HloReducePrecisionOp { exponent_bits: Int = ExponentBits, mantissa_bits: Int = MantissaBits };
    HloClampOp(least, operand, greatest);
    HloMapOp(inputs: Many) [body];
    HloImplicitBroadcastOp { stated_axes: List = BroadcastDimensions };

    HloAxisOp { axis: Int = Dimension };
    HloAxesOp { axes: Ints = Dimensions };
    HloIotaOp(shape: Optional) { axis: Int = IotaDimension };
    /// An op that gives its operand another shape.
    HloReshapeOp(operand, shape: Optional);
    HloBroadcastInDimOp { axes: Ints = BroadcastDimensions };
    HloExpansionOp { expanding: List = KnownExpanding, nonexpanding: List = KnownNonexpanding };
    HloBroadcastOp { sizes: Ints = BroadcastSizes };
    HloTransposeOp { permutation: Ints = Permutation };
    HloSliceOp { starts: List = StartIndices, limits: List = LimitIndices, strides: List = Strides };
    HloRealDynamicSliceOp(operand, starts, limits, strides);
    HloSliceSizesOp { sizes: Ints = SliceSizes };
    HloDynamicSliceOp(operand, starts: Many);
    HloDynamicUpdateSliceOp(operand, update, starts: Many);
    /// The dynamic form has three `amounts`: low, high and interior.
    HloPadOp(operand, value, amounts: Many);
    HloPadAmountsOp { low: Ints = PaddingLow, high: Ints = PaddingHigh, interior: Ints = PaddingInterior };

    // Inside a struct of dimension numbers, the text leaves out a field that is zero or empty.
    HloGatherOp(operand, indices, slice_sizes: Optional) {
        offset_axes: List = OffsetDims,
        collapsed_axes: List = CollapsedDims,
        operand_batching: List = OperandBatching,
        indices_batching: List = StartBatching,
        index_map: List = StartIndexMap,
        index_vector_axis: Int = IndexVectorDim or 0,
    };
    HloScatterOp(inputs: PerResult, indices, updates: PerResult) [combiner] {
        window_axes: List = UpdateWindowDims,
        inserted_axes: List = InsertedDims,
        input_batching: List = InputBatching,
        indices_batching: List = ScatterBatching,
        index_map: List = ScatterDimMap,
        index_vector_axis: Int = IndexVectorDim or 0,
    };
    HloDotOp(lhs, rhs, group_sizes: Optional) {
        lhs_batching: List = LhsBatching,
        rhs_batching: List = RhsBatching,
        lhs_contracting: List = LhsContracting,
        rhs_contracting: List = RhsContracting,
    };
    HloAlgorithmOp { algorithm: Maybe<Text> = Algorithm };
    HloRaggedOp { lhs_ragged: Ints = LhsRagged, rhs_group: List = RhsGroup };
    /// An empty list of strides or dilations means ones.
    HloConvolutionOp(input, kernel, padding: Optional) {
        strides: List = WindowStrides,
        input_dilations: List = LhsDilation,
        kernel_dilations: List = RhsDilation,
        reversal: List = WindowReversal,
        feature_groups: Int = FeatureGroups or 1,
        batch_groups: Int = BatchGroups or 1,
        input_batch_axis: Int = InputBatch or 0,
        input_feature_axis: Int = InputFeature or 0,
        input_spatial_axes: List = InputSpatial,
        kernel_input_axis: Int = KernelInput or 0,
        kernel_output_axis: Int = KernelOutput or 0,
        kernel_spatial_axes: List = KernelSpatial,
        output_batch_axis: Int = OutputBatch or 0,
        output_feature_axis: Int = OutputFeature or 0,
        output_spatial_axes: List = OutputSpatial,
    };
    HloPaddingOp { padding: Pairs = Padding };

    HloReduceOp(inputs: PerResult, initial: PerResult) [combiner];
    HloPoolingOp {
        sizes: Ints = WindowDimensions,
        strides: List = WindowStrides,
        base_dilations: List = BaseDilations,
        window_dilations: List = WindowDilations,
    };
    HloSelectAndScatterOp(operand, source, initial) [select, scatter] {
        sizes: List = WindowDimensions,
        strides: List = WindowStrides,
    };
    /// A negative axis counts from the end.
    HloSortOp(inputs: Many) [comparator] { axis: Int = Dimension or -1, is_stable: Flag = IsStable };
    HloAllReduceOp(inputs: Many) [combiner];
    HloPermuteOp { pairs: Pairs = SourceTargetPairs };
    HloTopKOp { k: Int = K, is_stable: Flag = IsStable };
    HloFftOp { transform: FftType = FftType, lengths: Ints = FftLength };
    HloCholeskyOp { is_lower: Flag = Lower };
    HloTriangularSolveOp(matrix, right_sides) {
        is_left_side: Bool = LeftSide,
        is_lower: Bool = Lower,
        has_unit_diagonal: Bool = UnitDiagonal,
        transpose: Transpose = TransposeA,
    };
    /// `rest` is the offset and any statistics, or for the gradient the statistics and the result's gradient.
    HloBatchNormOp(operand, scale, rest: Many) { epsilon: Float = Epsilon, feature_axis: Int = FeatureIndex };
    HloRngOp(a, b, shape) { distribution: Distribution = Distribution };
    HloRngBitGeneratorOp(state) { algorithm: RngAlgorithm = RngAlgorithm };

    HloScanOp [body] { is_reverse: Flag = IsReverse, length: Maybe<Int> = ScanLength };
    HloCaseOp(selector) [arms: Many];
    HloGetTupleElementOp(tuple) { position: Int = Index };
    HloCompositeOp { name: Text = Name, decomposition: Symbol = Decomposition };
    HloCustomCallOp {
        target: Symbol = CallTarget,
        backend_config: Maybe<Any> = BackendConfig,
        mhlo_backend_config: Maybe<Any> = MhloBackendConfig,
        called_computations: Maybe<Any> = CalledComputations,
        error_message: Maybe<Text> = ErrorMessage,
        shape_operands: List = ShapeOperands,
        rng_algorithm: Maybe<RngAlgorithm> = RngAlgorithm,
    };
}
