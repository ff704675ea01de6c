func.func @exact(%x: f32) -> (f32, f32, f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %negative_zero = arith.constant -0.0 : f32
  %four = arith.constant 4.0 : f32
  %three = arith.constant 3.0 : f32
  %stays = arith.addf %x, %zero : f32
  %goes = arith.addf %x, %negative_zero : f32
  %flagged = arith.addf %x, %zero fastmath<nsz> : f32
  %quarter = arith.divf %x, %four : f32
  %third = arith.divf %x, %three : f32
  %power = math.exp %three : f32
  return %stays, %goes, %flagged, %quarter, %third, %power : f32, f32, f32, f32, f32, f32
}

func.func @toward_zero_and_flushing() -> (f32, f32) attributes {rounding = "toward_zero", denormals = "flush"} {
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3.0 : f32
  %tiny = arith.constant 1.0e-40 : f32
  %third = arith.divf %one, %three : f32
  %none = arith.mulf %tiny, %three : f32
  return %third, %none : f32, f32
}

// Only the exact sum is the same in every mode.
func.func @open() -> (f32, f32, f32, f32) attributes {rounding = "any", denormals = "any", special_values = "any"} {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3.0 : f32
  %tiny = arith.constant 1.0e-40 : f32
  %sum = arith.addf %one, %three : f32
  %third = arith.divf %one, %three : f32
  %denormal = arith.mulf %tiny, %one : f32
  %infinite = arith.divf %one, %zero : f32
  return %sum, %third, %denormal, %infinite : f32, f32, f32, f32
}
