//! Formatting. It changes only the space between tokens, so it keeps comments and names, and works despite errors.

use super::tokens::{Kind, Token, tokens};

pub fn format(text: &str) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (mut out, mut follows_blank) = (String::new(), false);
    // For each open bracket, the indentation of the line that opened it.
    let mut open: Vec<usize> = Vec::new();
    for line in text.lines() {
        let tokens: Vec<Token> = tokens(line, 0..line.len()).collect();
        let Some(first) = tokens.first() else {
            follows_blank = !out.is_empty();
            continue;
        };
        let inside = open.last().map_or(0, |indent| indent + 2);
        let mut indent = match (first.kind, first.text) {
            (Kind::Label, _) | (_, "}" | ")" | "]") => inside.saturating_sub(2),
            // These go on with the op of the line before.
            (_, ":" | "-" | "," | "=" | "iter_args" | "attributes") => inside + 4,
            _ => inside,
        };
        out += if std::mem::take(&mut follows_blank) { newline } else { "" };
        out += &" ".repeat(indent);
        if indent > inside {
            indent = inside;
        }
        for (position, token) in tokens.iter().enumerate() {
            if position > 0 && has_space(&tokens[position - 1], token) {
                out.push(' ');
            }
            out += token.text.trim_end();
            match token.text {
                "{" | "(" | "[" => open.push(indent),
                "}" | ")" | "]" => indent = open.pop().unwrap_or(0),
                _ => {}
            }
        }
        out += newline;
    }
    out
}

fn has_space(before: &Token, after: &Token) -> bool {
    let had_space = before.span.end != after.span.start;
    match (before.text, after.text) {
        _ if after.kind == Kind::Comment => before.text != "\u{feff}",
        (_, "," | ")" | "]") | ("(" | "[", _) => false,
        ("=" | "<" | ">", "=") => had_space,
        ("," | "=", _) | (_, "=") => true,
        _ => had_space,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn indents_and_spaces_but_keeps_comments_and_strings() {
        let messy = "\nfunc.func  @f( %größe: i1 ,%b: i1)\n-> i1 {// one,two\n%c=arith.andi %b,%b : i1  \n\n\n      ^next:\n\tcf.assert %c, \"a,  {b\"\n }";
        let neat = "func.func @f(%größe: i1, %b: i1)\n    -> i1 { // one,two\n  %c = arith.andi %b, %b : i1\n\n^next:\n  cf.assert %c, \"a,  {b\"\n}\n";
        assert_eq!([messy, neat].map(super::format), [neat; 2]);
    }
}
