//! Loads, verifies and runs Weir modules.
