//! Weir's IR: its dialects, parser, printer and verifier.
