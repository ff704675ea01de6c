//! A compiler from StableHLO and MLIR text to fast, exact modules.
