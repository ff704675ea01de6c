//! StableHLO and CHLO.

macro_rules! stablehlo_ops {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        HloConstant "stablehlo.constant" | "chlo.constant" | "sdy.constant": StableHlo, [ConstantOp], Special, Pure,
            "dict constant", "A constant tensor.";
        HloAdd "stablehlo.add": StableHlo, [BinaryOp], Same(2, Any), Pure, HLO, "The sum; or, for booleans.";
        HloSubtract "stablehlo.subtract": StableHlo, [BinaryOp], Same(2, Number), Pure, HLO, "The difference.";
        HloMultiply "stablehlo.multiply": StableHlo, [BinaryOp], Same(2, Any), Pure, HLO,
            "The product; and, for booleans.";
        HloDivide "stablehlo.divide": StableHlo, [BinaryOp], Same(2, Number), Pure, HLO, "The quotient.";
        HloRemainder "stablehlo.remainder": StableHlo, [BinaryOp], Same(2, Number), Pure, HLO,
            "The remainder, with the dividend's sign.";
        HloMaximum "stablehlo.maximum": StableHlo, [BinaryOp], Same(2, Any), Pure, HLO,
            "The maximum; NaN if either is.";
        HloMinimum "stablehlo.minimum": StableHlo, [BinaryOp], Same(2, Any), Pure, HLO,
            "The minimum; NaN if either is.";
        HloPower "stablehlo.power": StableHlo, [BinaryOp], Same(2, Number), Pure, HLO, "lhs to the power rhs.";
        HloAtan2 "stablehlo.atan2": StableHlo, [BinaryOp], Same(2, Inexact), Pure, HLO,
            "The angle of the point (rhs, lhs).";
        HloAnd "stablehlo.and": StableHlo, [BinaryOp], Same(2, Int), Pure, HLO, "Bitwise and.";
        HloOr "stablehlo.or": StableHlo, [BinaryOp], Same(2, Int), Pure, HLO, "Bitwise or.";
        HloXor "stablehlo.xor": StableHlo, [BinaryOp], Same(2, Int), Pure, HLO, "Bitwise exclusive or.";
        HloShiftLeft "stablehlo.shift_left": StableHlo, [BinaryOp], Same(2, Int), Pure, HLO, "A left shift.";
        HloShiftRightArithmetic "stablehlo.shift_right_arithmetic": StableHlo, [BinaryOp], Same(2, Int), Pure, HLO,
            "A right shift with the sign.";
        HloShiftRightLogical "stablehlo.shift_right_logical": StableHlo, [BinaryOp], Same(2, Int), Pure, HLO,
            "A right shift with zeros.";
        HloNegate "stablehlo.negate": StableHlo, [UnaryOp], Same(1, Number), Pure, HLO, "The negation.";
        HloSign "stablehlo.sign": StableHlo, [UnaryOp], Same(1, Number), Pure, HLO,
            "-1, 0 or 1; a complex number of modulus 1.";
        HloNot "stablehlo.not": StableHlo, [UnaryOp], Same(1, Int), Pure, HLO, "Bitwise not.";
        HloPopcnt "stablehlo.popcnt": StableHlo, [UnaryOp], Same(1, Int), Pure, HLO, "Counts ones.";
        HloCountLeadingZeros "stablehlo.count_leading_zeros": StableHlo, [UnaryOp], Same(1, Int), Pure, HLO,
            "Counts leading zeros.";
        HloCeil "stablehlo.ceil": StableHlo, [UnaryOp], Same(1, Float), Pure, HLO, "Rounds up.";
        HloFloor "stablehlo.floor": StableHlo, [UnaryOp], Same(1, Float), Pure, HLO, "Rounds down.";
        HloRoundNearestAfz "stablehlo.round_nearest_afz": StableHlo, [UnaryOp], Same(1, Float), Pure, HLO,
            "Rounds, ties away from zero.";
        HloRoundNearestEven "stablehlo.round_nearest_even": StableHlo, [UnaryOp], Same(1, Float), Pure, HLO,
            "Rounds, ties to even.";
        HloSqrt "stablehlo.sqrt": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO, "The square root.";
        HloRsqrt "stablehlo.rsqrt": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO,
            "One over the square root.";
        HloCbrt "stablehlo.cbrt": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO, "The cube root.";
        HloExponential "stablehlo.exponential": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO,
            "e to a power.";
        HloExponentialMinusOne "stablehlo.exponential_minus_one": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact),
            Pure, HLO, "e to a power, less one.";
        HloLog "stablehlo.log": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO,
            "The natural logarithm.";
        HloLogPlusOne "stablehlo.log_plus_one": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO,
            "The natural logarithm of one more.";
        HloLogistic "stablehlo.logistic": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO,
            "1 / (1 + exp(-x)).";
        HloSine "stablehlo.sine": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO, "The sine.";
        HloCosine "stablehlo.cosine": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO, "The cosine.";
        HloTan "stablehlo.tan": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO, "The tangent.";
        HloTanh "stablehlo.tanh": StableHlo, [UnaryOp, HloAccuracyOp], Same(1, Inexact), Pure, HLO,
            "The hyperbolic tangent.";
        HloIsFinite "stablehlo.is_finite": StableHlo, [UnaryOp], Test(Float), Pure, HLO,
            "Whether it is neither infinite nor NaN.";
        HloConvert "stablehlo.convert": StableHlo, [UnaryOp], Cast(Any, Any, Width::Any), Pure, HLO,
            "The nearest value of another type.";
        HloAbs "stablehlo.abs": StableHlo, [UnaryOp], Cast(Number, Number, Width::Any), Pure, HLO,
            "The absolute value or modulus.";
        HloReal "stablehlo.real": StableHlo, [UnaryOp], Cast(Inexact, Float, Width::Any), Pure, HLO, "The real part.";
        HloImag "stablehlo.imag": StableHlo, [UnaryOp], Cast(Inexact, Float, Width::Any), Pure, HLO,
            "The imaginary part.";
        HloAcos "chlo.acos": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The inverse cosine.";
        HloAcosh "chlo.acosh": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The inverse hyperbolic cosine.";
        HloAsin "chlo.asin": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The inverse sine.";
        HloAsinh "chlo.asinh": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The inverse hyperbolic sine.";
        HloAtan "chlo.atan": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The inverse tangent.";
        HloAtanh "chlo.atanh": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The inverse hyperbolic tangent.";
        HloCosh "chlo.cosh": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The hyperbolic cosine.";
        HloSinh "chlo.sinh": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The hyperbolic sine.";
        HloConj "chlo.conj": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The complex conjugate.";
        HloSquare "chlo.square": StableHlo, [UnaryOp], Same(1, Number), Pure, CHLO, "The square.";
        HloErf "chlo.erf": StableHlo, [UnaryOp], Same(1, Float), Pure, CHLO, "The error function.";
        HloErfc "chlo.erfc": StableHlo, [UnaryOp], Same(1, Float), Pure, CHLO, "One less the error function.";
        HloErfInv "chlo.erf_inv": StableHlo, [UnaryOp], Same(1, Float), Pure, CHLO, "The inverse error function.";
        HloLgamma "chlo.lgamma": StableHlo, [UnaryOp], Same(1, Float), Pure, CHLO,
            "The logarithm of the gamma function.";
        HloDigamma "chlo.digamma": StableHlo, [UnaryOp], Same(1, Float), Pure, CHLO, "The derivative of lgamma.";
        HloBesselI1e "chlo.bessel_i1e": StableHlo, [UnaryOp], Same(1, Float), Pure, CHLO,
            "The scaled modified Bessel function of order 1.";
        HloChloTan "chlo.tan": StableHlo, [UnaryOp], Same(1, Inexact), Pure, CHLO, "The tangent.";
        HloNextAfter "chlo.next_after": StableHlo, [BinaryOp], Same(2, Float), Pure, CHLO,
            "The next float from lhs toward rhs.";
        HloPolygamma "chlo.polygamma": StableHlo, [BinaryOp], Same(2, Float), Pure, CHLO, "A derivative of digamma.";
        HloZeta "chlo.zeta": StableHlo, [BinaryOp], Same(2, Float), Pure, CHLO, "The Hurwitz zeta function.";
        HloIsInf "chlo.is_inf": StableHlo, [UnaryOp], Test(Float), Pure, CHLO, "Whether it is infinite.";
        HloIsPosInf "chlo.is_pos_inf": StableHlo, [UnaryOp], Test(Float), Pure, CHLO, "Whether it is plus infinity.";
        HloIsNegInf "chlo.is_neg_inf": StableHlo, [UnaryOp], Test(Float), Pure, CHLO, "Whether it is minus infinity.";
        HloCompare "stablehlo.compare": StableHlo, [BinaryOp, HloCompareOp], Compare(Any), Pure,
            "@comparison_direction , % , % (? , @compare_type ?) dict : fn", "Compares.";
        HloReducePrecision "stablehlo.reduce_precision": StableHlo, [UnaryOp, HloReducePrecisionOp], Same(1, Float),
            Pure, "% , format = precision dict : same", "Rounds to fewer bits.";
        HloComplex "stablehlo.complex": StableHlo, [BinaryOp], Special, Pure, "% , % dict : result",
            "A complex number from its parts.";
        HloSelect "stablehlo.select": StableHlo, [SelectOp], Special, Pure, "% , % , % dict : select",
            "Picks each element by a condition.";
        HloClamp "stablehlo.clamp": StableHlo, [HloClampOp], Special, Pure, HLO,
            "The second operand, kept between the first and the third.";
        HloBitcastConvert "stablehlo.bitcast_convert": StableHlo, [UnaryOp], Special, Pure, HLO,
            "The same bits as another type.";
        HloMap "stablehlo.map": StableHlo, [HloMapOp, HloAxesOp], Special, Pure, GENERIC,
            "Applies a region to each element.";

        HloBroadcastAdd "chlo.broadcast_add": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloAdd), Pure,
            BROADCAST, "`add`, after broadcasting.";
        HloBroadcastAtan2 "chlo.broadcast_atan2": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloAtan2),
            Pure, BROADCAST, "`atan2`, after broadcasting.";
        HloBroadcastDivide "chlo.broadcast_divide": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloDivide),
            Pure, BROADCAST, "`divide`, after broadcasting.";
        HloBroadcastMaximum "chlo.broadcast_maximum": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloMaximum), Pure, BROADCAST, "`maximum`, after broadcasting.";
        HloBroadcastMinimum "chlo.broadcast_minimum": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloMinimum), Pure, BROADCAST, "`minimum`, after broadcasting.";
        HloBroadcastMultiply "chlo.broadcast_multiply": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloMultiply), Pure, BROADCAST, "`multiply`, after broadcasting.";
        HloBroadcastNextAfter "chlo.broadcast_next_after": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloNextAfter), Pure, BROADCAST, "`next_after`, after broadcasting.";
        HloBroadcastPolygamma "chlo.broadcast_polygamma": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloPolygamma), Pure, BROADCAST, "`polygamma`, after broadcasting.";
        HloBroadcastPower "chlo.broadcast_power": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloPower),
            Pure, BROADCAST, "`power`, after broadcasting.";
        HloBroadcastRemainder "chlo.broadcast_remainder": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloRemainder), Pure, BROADCAST, "`remainder`, after broadcasting.";
        HloBroadcastShiftLeft "chlo.broadcast_shift_left": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloShiftLeft), Pure, BROADCAST, "`shift_left`, after broadcasting.";
        HloBroadcastShiftRightArithmetic "chlo.broadcast_shift_right_arithmetic": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloShiftRightArithmetic), Pure, BROADCAST,
            "`shift_right_arithmetic`, after broadcasting.";
        HloBroadcastShiftRightLogical "chlo.broadcast_shift_right_logical": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloShiftRightLogical), Pure, BROADCAST, "`shift_right_logical`, after broadcasting.";
        HloBroadcastSubtract "chlo.broadcast_subtract": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloSubtract), Pure, BROADCAST, "`subtract`, after broadcasting.";
        HloBroadcastZeta "chlo.broadcast_zeta": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloZeta), Pure,
            BROADCAST, "`zeta`, after broadcasting.";
        HloBroadcastAnd "chlo.broadcast_and": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloAnd), Pure,
            BROADCAST, "`and`, after broadcasting.";
        HloBroadcastOr "chlo.broadcast_or": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloOr), Pure,
            BROADCAST, "`or`, after broadcasting.";
        HloBroadcastXor "chlo.broadcast_xor": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloXor), Pure,
            BROADCAST, "`xor`, after broadcasting.";
        HloBroadcastComplex "chlo.broadcast_complex": StableHlo, [HloImplicitBroadcastOp],
            Broadcasts(OpKind::HloComplex), Pure, BROADCAST, "`complex`, after broadcasting.";
        HloBroadcastSelect "chlo.broadcast_select": StableHlo, [HloImplicitBroadcastOp], Broadcasts(OpKind::HloSelect),
            Pure, BROADCAST, "`select`, after broadcasting.";
        HloBroadcastCompare "chlo.broadcast_compare": StableHlo, [HloImplicitBroadcastOp, HloCompareOp],
            Broadcasts(OpKind::HloCompare), Pure, BROADCAST, "`compare`, after broadcasting.";
        HloMulhi "chlo.mulhi": StableHlo, [BinaryOp], Same(2, Int), Pure, CHLO, "The high half of the product.";
        HloConstantLike "chlo.constant_like": StableHlo, [UnaryOp, ConstantOp], Special, Pure, GENERIC,
            "A constant of its operand's shape.";

        HloIota "stablehlo.iota": StableHlo, [HloIotaOp], Special, Pure, "dim = @iota_dimension dict : r",
            "Each element's index along a dimension.";
        HloBroadcastInDim "stablehlo.broadcast_in_dim": StableHlo, [HloReshapeOp, HloBroadcastInDimOp], Special, Pure,
            "% , dims = @broadcast_dimensions dict : fn", "Repeats a tensor along new or unit dimensions.";
        HloBroadcast "stablehlo.broadcast": StableHlo, [UnaryOp, HloBroadcastOp], Special, Pure,
            "% , sizes = @broadcast_sizes dict : fn", "Repeats a tensor along new leading dimensions.";
        HloReshape "stablehlo.reshape": StableHlo, [HloReshapeOp], Special, Pure, "% dict : fn",
            "The same elements in another shape.";
        HloTranspose "stablehlo.transpose": StableHlo, [UnaryOp, HloTransposeOp], Special, Pure,
            "% , dims = @permutation dict : fn", "Permutes the dimensions.";
        HloReverse "stablehlo.reverse": StableHlo, [UnaryOp, HloAxesOp], Special, Pure,
            "% , dims = @dimensions dict : same", "Reverses some dimensions.";
        HloSlice "stablehlo.slice": StableHlo, [UnaryOp, HloSliceOp], Special, Pure, "% ranges dict : fn",
            "A strided box at fixed bounds.";
        HloDynamicSlice "stablehlo.dynamic_slice": StableHlo, [HloDynamicSliceOp, HloSliceSizesOp], Special, Pure,
            "%* , sizes = @slice_sizes dict : fn", "A box at a start that is clamped to fit.";
        HloDynamicUpdateSlice "stablehlo.dynamic_update_slice": StableHlo, [HloDynamicUpdateSliceOp], Special, Pure,
            "%* dict : fn", "The tensor with a box replaced, at a start that is clamped to fit.";
        HloConcatenate "stablehlo.concatenate": StableHlo, [HloAxisOp], Special, Pure,
            "%* , dim = @dimension dict : fn", "Joins tensors along a dimension.";
        HloPad "stablehlo.pad": StableHlo, [HloPadOp, HloPadAmountsOp], Special, Pure,
            "% , % , low = @edge_padding_low , high = @edge_padding_high , interior = @interior_padding dict : fn",
            "Adds a value around and between elements.";
        HloGather "stablehlo.gather": StableHlo, [HloGatherOp, HloSliceSizesOp], Special, Pure, GENERIC,
            "Boxes at starts that a tensor gives.";
        HloScatter "stablehlo.scatter": StableHlo, [HloScatterOp], Special, Pure, GENERIC,
            "Combines updates into boxes at starts that a tensor gives. A box that is not wholly inside is dropped.";

        HloGetDimensionSize "stablehlo.get_dimension_size": StableHlo, [UnaryOp, HloAxisOp], Special, Pure,
            "% , dim = @dimension dict : fn", "The size of a dimension.";
        HloDynamicIota "stablehlo.dynamic_iota": StableHlo, [HloIotaOp], Special, Pure,
            "% , dim = @iota_dimension dict : fn", "An iota whose shape is an operand.";
        HloDynamicBroadcastInDim "stablehlo.dynamic_broadcast_in_dim": StableHlo,
            [HloReshapeOp, HloBroadcastInDimOp, HloExpansionOp], Special, Pure,
            "% , % , dims = @broadcast_dimensions dict : fn", "A broadcast whose shape is an operand.";
        HloDynamicReshape "stablehlo.dynamic_reshape": StableHlo, [HloReshapeOp], Special, Pure, "%* dict : fn",
            "A reshape whose shape is an operand.";
        HloRealDynamicSlice "stablehlo.real_dynamic_slice": StableHlo, [HloRealDynamicSliceOp], Special, Pure,
            "%* dict : fn", "A slice whose starts, limits and strides are operands.";
        HloDynamicPad "stablehlo.dynamic_pad": StableHlo, [HloPadOp], Special, Pure, "%* dict : fn",
            "A pad whose amounts are operands.";
        HloDynamicGather "stablehlo.dynamic_gather": StableHlo, [HloGatherOp], Special, Pure, GENERIC,
            "A gather whose slice sizes are an operand.";

        HloReduce "stablehlo.reduce": StableHlo, [HloReduceOp, HloAxesOp], Special, Pure, "hlo-reduce",
            "Combines the elements along some dimensions.";
        HloReduceWindow "stablehlo.reduce_window": StableHlo, [HloReduceOp, HloPoolingOp, HloPaddingOp], Special, Pure,
            GENERIC, "Combines the elements of each window.";
        HloSelectAndScatter "stablehlo.select_and_scatter": StableHlo, [HloSelectAndScatterOp, HloPaddingOp], Special,
            Pure, GENERIC, "Picks one element of each window, and combines a value into its place.";
        HloDotGeneral "stablehlo.dot_general": StableHlo, [HloDotOp, HloAlgorithmOp], Special, Pure,
            "% , % dot-dimensions dict : fn", "A batched product over any dimensions.";
        HloDot "stablehlo.dot": StableHlo, [BinaryOp], Special, Pure, "% , % dot-dimensions dict : fn",
            "A product of vectors or matrices.";
        HloRaggedDot "chlo.ragged_dot": StableHlo, [HloDotOp, HloRaggedOp], Special, Pure, GENERIC,
            "A product whose rows or terms fall into groups of given sizes.";
        HloConvolution "stablehlo.convolution": StableHlo, [HloConvolutionOp, HloPaddingOp], Special, Pure,
            "( % , % ) convolution dict : fn", "The product of each window with a kernel.";
        HloDynamicConv "stablehlo.dynamic_conv": StableHlo, [HloConvolutionOp], Special, Pure, GENERIC,
            "A convolution whose padding is an operand.";
        HloSort "stablehlo.sort": StableHlo, [HloSortOp], Special, Pure, GENERIC,
            "Sorts tensors together along a dimension, stably whatever `is_stable` says.";
        HloTopK "chlo.top_k": StableHlo, [UnaryOp, HloTopKOp], Special, Pure,
            "( % , k = @k (? , is_stable = @is_stable ?) ) dict : t0 arrow",
            "The largest elements of each row, and their indices. Of equal ones the first comes first.";
        HloFft "stablehlo.fft": StableHlo, [UnaryOp, HloFftOp], Special, Pure,
            "% , type = @fft_type , length = @fft_length dict : fn", "A Fourier transform.";
        HloCholesky "stablehlo.cholesky": StableHlo, [UnaryOp, HloCholeskyOp], Special, Pure,
            "% (? , lower = @lower ?) dict : same", "The Cholesky factor.";
        HloTriangularSolve "stablehlo.triangular_solve": StableHlo, [HloTriangularSolveOp], Special, Pure, GENERIC,
            "Solves a triangular system.";
        HloBatchNormInference "stablehlo.batch_norm_inference": StableHlo, [HloBatchNormOp], Special, Pure, GENERIC,
            "Normalizes each feature by a given mean and variance.";
        HloBatchNormTraining "stablehlo.batch_norm_training": StableHlo, [HloBatchNormOp], Special, Pure, GENERIC,
            "Normalizes each feature by its own mean and variance, and gives those too.";
        HloBatchNormGrad "stablehlo.batch_norm_grad": StableHlo, [HloBatchNormOp], Special, Pure, GENERIC,
            "The gradients of `batch_norm_training`.";
        HloRng "stablehlo.rng": StableHlo, [HloRngOp], Special, Unknown,
            "%* , distribution = @rng_distribution dict : fn", "Random numbers that differ from run to run.";
        HloRngBitGenerator "stablehlo.rng_bit_generator": StableHlo, [HloRngBitGeneratorOp], Special, Pure,
            "% , algorithm = @rng_algorithm dict : fn", "Random bits from a state, and the next state.";

        HloWhile "stablehlo.while": StableHlo, [WhileOp], Special, Pure, "hlo-while",
            "Repeats a body while a condition holds.";
        HloScan "chlo.scan": StableHlo, [HloScanOp, HloAxisOp], Special, Pure,
            "( %* ) inits ( %* ) dimension = @dimension scan-body : fn",
            "Runs a region on each slice along a dimension, with values that it carries.";
        HloIf "stablehlo.if": StableHlo, [IfOp], Special, Pure, GENERIC,
            "Runs the first region if true, else the second.";
        HloCase "stablehlo.case": StableHlo, [HloCaseOp], Special, Pure, GENERIC,
            "Runs the region at an index; the last if it is out of range.";
        HloReturn "stablehlo.return": StableHlo, [], Special, Terminates, "%* dict (? : t* ?)",
            "Ends a region with its values.";
        HloTuple "stablehlo.tuple": StableHlo, [], Special, Pure, "%* dict : result", "A tuple.";
        HloGetTupleElement "stablehlo.get_tuple_element": StableHlo, [HloGetTupleElementOp], Special, Pure,
            "% [ @index ] dict : fn", "A member of a tuple.";
        HloAfterAll "stablehlo.after_all" | "stablehlo.create_token": StableHlo, [], Special, Pure, HLO,
            "A token that follows others.";
        HloOptimizationBarrier "stablehlo.optimization_barrier": StableHlo, [], Special, Pure,
            "dict (? %* : t* ?) (? ( ) ?) =all", "Its operands, which nothing is fused across.";
        HloSharding "sdy.sharding_constraint" | "sdy.reshard": StableHlo, [UnaryOp], Same(1, Any), Pure,
            "% sharding dict : r", "Its operand: there is one device.";
        HloPropagationBarrier "sdy.propagation_barrier": StableHlo, [UnaryOp], Same(1, Any), Pure,
            "% allowed_direction = hint dict : r", "Its operand: there is one device.";
        HloShardingGroup "sdy.sharding_group": StableHlo, [UnaryOp], Letters("H->"), Pure,
            "% group_id = hint dict : t0", "Nothing: there is one device.";
        HloAllReduce "stablehlo.all_reduce": StableHlo, [HloAllReduceOp], Special, Pure, GENERIC,
            "Its operands, in the types of its region: there is one process.";
        HloReduceScatter "stablehlo.reduce_scatter": StableHlo, [HloAllReduceOp], Special, Pure, GENERIC,
            "Its operand, in the type of its region: there is one process.";
        HloAllGather "stablehlo.all_gather": StableHlo, [], Special, Pure, GENERIC,
            "Its operands: there is one process.";
        HloAllToAll "stablehlo.all_to_all": StableHlo, [], Special, Pure, GENERIC,
            "Its operands: there is one process.";
        HloCollectiveBroadcast "stablehlo.collective_broadcast": StableHlo, [UnaryOp], Special, Pure, GENERIC,
            "Its operand: there is one process.";
        HloCollectivePermute "stablehlo.collective_permute": StableHlo, [UnaryOp, HloPermuteOp], Special, Pure, GENERIC,
            "Its operand if the one process sends it to itself, and otherwise zeros.";
        HloPartitionId "stablehlo.partition_id": StableHlo, [], Special, Pure, "dict : r",
            "Zero: there is one process.";
        HloReplicaId "stablehlo.replica_id": StableHlo, [], Special, Pure, "dict : r", "Zero: there is one process.";
        HloComposite "stablehlo.composite": StableHlo, [HloCompositeOp], Special, Unknown, "@name %* regions dict : fn",
            "A call to its decomposition, which stands for its regions too.";
        HloCustomCall "stablehlo.custom_call": StableHlo, [HloCustomCallOp], Special, Unknown,
            "@call_target_name ( %* ) dict : fn", "An op that the implementation defines.";
    } };
}
