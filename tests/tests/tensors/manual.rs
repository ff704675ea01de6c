//! `docs/ops.md` is the op tables, written out.

use std::fmt::Write;

use weir_dialects::OpKind;

#[test]
fn the_table_of_ops_is_current() {
    let mut text = "# Ops\n\nEvery op that Weir reads, from the tables in `dialects/src/ops`. The VM's own are in \
                    [bytecode.md](bytecode.md).\nAfter a change to a table, `UPDATE_DOCS=1 cargo test` writes this page again.\n"
        .to_owned();
    let dialect = |kind: &OpKind| kind.name().split('.').next().unwrap();
    let mut kinds: Vec<_> = OpKind::all().filter(|kind| dialect(kind) != "vm").collect();
    kinds.sort_by_key(|kind| kind.name());
    for ops in kinds.chunk_by(|a, b| dialect(a) == dialect(b)) {
        write!(text, "\n## {}\n\n| Op | Meaning |\n| --- | --- |\n", dialect(&ops[0])).unwrap();
        for info in ops.iter().map(|kind| kind.info()) {
            writeln!(text, "| `{}` | {} |", [&[info.name], info.aliases].concat().join("`, `"), info.summary).unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/ops.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "docs/ops.md is out of date: set UPDATE_DOCS=1");
}
