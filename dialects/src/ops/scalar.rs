//! The `arith` and `math` dialects. Each op works on scalars, and lane by lane on vectors.

macro_rules! scalar_ops {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Constant "arith.constant": Special, Pure, "dict constant", [VALUE], "A constant scalar, vector or tensor.";
        AddI "arith.addi": Same(2, Int), Pure, BINARY, [], "The wrapping sum.";
        SubI "arith.subi": Same(2, Int), Pure, BINARY, [], "The wrapping difference.";
        MulI "arith.muli": Same(2, Int), Pure, BINARY, [], "The wrapping product.";
        AndI "arith.andi": Same(2, Int), Pure, BINARY, [], "Bitwise and.";
        OrI "arith.ori": Same(2, Int), Pure, BINARY, [], "Bitwise or.";
        XOrI "arith.xori": Same(2, Int), Pure, BINARY, [], "Bitwise exclusive or.";
        ShLI "arith.shli": Same(2, Int), Pure, BINARY, [], "A left shift; the count wraps at the width.";
        ShRSI "arith.shrsi": Same(2, Int), Pure, BINARY, [], "An arithmetic right shift; the count wraps.";
        ShRUI "arith.shrui": Same(2, Int), Pure, BINARY, [], "A logical right shift; the count wraps.";
        MinSI "arith.minsi": Same(2, Int), Pure, BINARY, [], "The signed minimum.";
        MinUI "arith.minui": Same(2, Int), Pure, BINARY, [], "The unsigned minimum.";
        MaxSI "arith.maxsi": Same(2, Int), Pure, BINARY, [], "The signed maximum.";
        MaxUI "arith.maxui": Same(2, Int), Pure, BINARY, [], "The unsigned maximum.";
        DivSI "arith.divsi": Same(2, Int), Traps, BINARY, [], "The signed quotient, rounded toward zero.";
        DivUI "arith.divui": Same(2, Int), Traps, BINARY, [], "The unsigned quotient.";
        RemSI "arith.remsi": Same(2, Int), Traps, BINARY, [], "The remainder, with the dividend's sign.";
        RemUI "arith.remui": Same(2, Int), Traps, BINARY, [], "The unsigned remainder.";
        CeilDivSI "arith.ceildivsi": Same(2, Int), Traps, BINARY, [], "The signed quotient, rounded up.";
        CeilDivUI "arith.ceildivui": Same(2, Int), Traps, BINARY, [], "The unsigned quotient, rounded up.";
        FloorDivSI "arith.floordivsi": Same(2, Int), Traps, BINARY, [], "The signed quotient, rounded down.";
        AddUIExtended "arith.addui_extended": Special, Pure, "% , % dict : r , r", [], "The sum and its carry.";
        MulSIExtended "arith.mulsi_extended": Special, Pure, "% , % dict : r =t0", [],
            "The low and high halves of the signed product.";
        MulUIExtended "arith.mului_extended": Special, Pure, "% , % dict : r =t0", [],
            "The low and high halves of the unsigned product.";
        AddF "arith.addf": Same(2, Float), Pure, BINARY, [FAST], "The sum.";
        SubF "arith.subf": Same(2, Float), Pure, BINARY, [FAST], "The difference.";
        MulF "arith.mulf": Same(2, Float), Pure, BINARY, [FAST], "The product.";
        DivF "arith.divf": Same(2, Float), Pure, BINARY, [FAST], "The quotient.";
        RemF "arith.remf": Same(2, Float), Pure, BINARY, [FAST], "The remainder, with the dividend's sign.";
        MinimumF "arith.minimumf" | "arith.minf": Same(2, Float), Pure, BINARY, [FAST], "The minimum; NaN if either is.";
        MaximumF "arith.maximumf" | "arith.maxf": Same(2, Float), Pure, BINARY, [FAST], "The maximum; NaN if either is.";
        MinNumF "arith.minnumf": Same(2, Float), Pure, BINARY, [FAST], "The minimum; the other if one is NaN.";
        MaxNumF "arith.maxnumf": Same(2, Float), Pure, BINARY, [FAST], "The maximum; the other if one is NaN.";
        NegF "arith.negf": Same(1, Float), Pure, UNARY, [FAST], "Flips the sign.";
        CmpI "arith.cmpi": Compare(Int), Pure, "@predicate , % , % dict : t0 =bool",
            [keyword::<IntPredicate>(Key::Predicate)], "Compares integers.";
        CmpF "arith.cmpf": Compare(Float), Pure, "@predicate , % , % flags dict : t0 =bool",
            [keyword::<FloatPredicate>(Key::Predicate), FAST], "Compares floats.";
        Select "arith.select": Special, Pure, "% , % , % dict : select", [], "One of two values, whole or lane by lane.";
        ExtSI "arith.extsi": Cast(Int, Int, Width::Wider), Pure, CAST, [], "Widens with the sign.";
        ExtUI "arith.extui": Cast(Int, Int, Width::Wider), Pure, CAST, [], "Widens with zeros.";
        TruncI "arith.trunci": Cast(Int, Int, Width::Narrower), Pure, CAST, [], "Keeps the low bits.";
        ExtF "arith.extf": Cast(Float, Float, Width::Wider), Pure, CAST, [], "Widens exactly.";
        TruncF "arith.truncf": Cast(Float, Float, Width::Narrower), Pure, CAST, [], "Rounds to nearest, ties to even.";
        SIToFP "arith.sitofp": Cast(Int, Float, Width::Any), Pure, CAST, [], "The nearest float to a signed integer.";
        UIToFP "arith.uitofp": Cast(Int, Float, Width::Any), Pure, CAST, [],
            "The nearest float to an unsigned integer.";
        FPToSI "arith.fptosi": Cast(Float, Int, Width::Any), Pure, CAST, [],
            "Rounds toward zero and saturates; NaN gives 0.";
        FPToUI "arith.fptoui": Cast(Float, Int, Width::Any), Pure, CAST, [],
            "Rounds toward zero and saturates; NaN gives 0.";
        Bitcast "arith.bitcast": Cast(Any, Any, Width::Same), Pure, CAST, [], "The same bits as another type.";
        IndexCast "arith.index_cast" | "index.casts": Cast(Int, Int, Width::Any), Pure, CAST, [],
            "To or from `index`, with the sign.";
        IndexCastUI "arith.index_castui" | "index.castu": Cast(Int, Int, Width::Any), Pure, CAST, [],
            "To or from `index`, with zeros.";

        AbsI "math.absi": Same(1, Int), Pure, UNARY, [], "The wrapping absolute value.";
        Ctlz "math.ctlz": Same(1, Int), Pure, UNARY, [], "Counts leading zeros.";
        Cttz "math.cttz": Same(1, Int), Pure, UNARY, [], "Counts trailing zeros.";
        Ctpop "math.ctpop": Same(1, Int), Pure, UNARY, [], "Counts ones.";
        IPowI "math.ipowi": Same(2, Int), Pure, BINARY, [], "An integer to an integer power.";
        AbsF "math.absf" | "math.abs": Same(1, Float), Pure, UNARY, [FAST], "Clears the sign.";
        Sqrt "math.sqrt": Same(1, Float), Pure, UNARY, [FAST], "The square root.";
        Rsqrt "math.rsqrt": Same(1, Float), Pure, UNARY, [FAST], "One over the square root.";
        Cbrt "math.cbrt": Same(1, Float), Pure, UNARY, [FAST], "The cube root.";
        Ceil "math.ceil": Same(1, Float), Pure, UNARY, [FAST], "Rounds up.";
        Floor "math.floor": Same(1, Float), Pure, UNARY, [FAST], "Rounds down.";
        Round "math.round": Same(1, Float), Pure, UNARY, [FAST], "Rounds to nearest, ties away from zero.";
        RoundEven "math.roundeven": Same(1, Float), Pure, UNARY, [FAST], "Rounds to nearest, ties to even.";
        Trunc "math.trunc": Same(1, Float), Pure, UNARY, [FAST], "Rounds toward zero.";
        Exp "math.exp": Same(1, Float), Pure, UNARY, [FAST], "e to a power.";
        Exp2 "math.exp2": Same(1, Float), Pure, UNARY, [FAST], "2 to a power.";
        ExpM1 "math.expm1": Same(1, Float), Pure, UNARY, [FAST], "e to a power, less one.";
        Log "math.log": Same(1, Float), Pure, UNARY, [FAST], "The natural logarithm.";
        Log2 "math.log2": Same(1, Float), Pure, UNARY, [FAST], "The logarithm to base 2.";
        Log10 "math.log10": Same(1, Float), Pure, UNARY, [FAST], "The logarithm to base 10.";
        Log1p "math.log1p": Same(1, Float), Pure, UNARY, [FAST], "The natural logarithm of one more.";
        Sin "math.sin": Same(1, Float), Pure, UNARY, [FAST], "The sine.";
        Cos "math.cos": Same(1, Float), Pure, UNARY, [FAST], "The cosine.";
        Tan "math.tan": Same(1, Float), Pure, UNARY, [FAST], "The tangent.";
        Asin "math.asin": Same(1, Float), Pure, UNARY, [FAST], "The inverse sine.";
        Acos "math.acos": Same(1, Float), Pure, UNARY, [FAST], "The inverse cosine.";
        Atan "math.atan": Same(1, Float), Pure, UNARY, [FAST], "The inverse tangent.";
        Sinh "math.sinh": Same(1, Float), Pure, UNARY, [FAST], "The hyperbolic sine.";
        Cosh "math.cosh": Same(1, Float), Pure, UNARY, [FAST], "The hyperbolic cosine.";
        Tanh "math.tanh": Same(1, Float), Pure, UNARY, [FAST], "The hyperbolic tangent.";
        Asinh "math.asinh": Same(1, Float), Pure, UNARY, [FAST], "The inverse hyperbolic sine.";
        Acosh "math.acosh": Same(1, Float), Pure, UNARY, [FAST], "The inverse hyperbolic cosine.";
        Atanh "math.atanh": Same(1, Float), Pure, UNARY, [FAST], "The inverse hyperbolic tangent.";
        Erf "math.erf": Same(1, Float), Pure, UNARY, [FAST], "The error function.";
        Erfc "math.erfc": Same(1, Float), Pure, UNARY, [FAST], "One less the error function.";
        Atan2 "math.atan2": Same(2, Float), Pure, BINARY, [FAST], "The angle of the point (rhs, lhs).";
        PowF "math.powf": Same(2, Float), Pure, BINARY, [FAST], "A float to a float power.";
        CopySign "math.copysign": Same(2, Float), Pure, BINARY, [FAST], "The magnitude of lhs with the sign of rhs.";
        Fma "math.fma" | "vector.fma": Same(3, Float), Pure, TERNARY, [FAST], "a * b + c, rounded once.";
        FPowI "math.fpowi": Special, Pure, "% , % flags dict : r , t1", [FAST], "A float to an integer power.";
        IsNan "math.isnan": Test(Float), Pure, "% flags dict : t0 =bool", [FAST], "Whether it is NaN.";
        IsInf "math.isinf": Test(Float), Pure, "% flags dict : t0 =bool", [FAST], "Whether it is infinite.";
        IsFinite "math.isfinite": Test(Float), Pure, "% flags dict : t0 =bool", [FAST],
            "Whether it is neither infinite nor NaN.";
        IsNormal "math.isnormal": Test(Float), Pure, "% flags dict : t0 =bool", [FAST],
            "Whether it is finite, and neither zero nor denormal.";
    } };
}
