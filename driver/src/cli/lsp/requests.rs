//! The answer to each request about a document, and the list of them that the editor is given.

use std::ops::Range;

use serde_json::{Value, json};
use weir::Compiler;

use super::explain::{LEVELS, function_at, hover};
use super::names::{Cursor, document_symbols};
use super::text::Lines;
use super::tokens::{LEGEND, semantic_tokens};
use super::transport::{INVALID_PARAMS, METHOD_NOT_FOUND, REQUEST_FAILED, Refusal};

/// Its arguments are a document's URI, a position and a level. Its result is text.
pub const SHOW_IR: &str = "weir.showIr";

pub fn capabilities(client: &Value) -> Value {
    let prepares = client["textDocument"]["rename"]["prepareSupport"] == true;
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": 2},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": if prepares { json!({"prepareProvider": true}) } else { json!(true) },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "completionProvider": {"triggerCharacters": ["%", "@", "^", "."]},
        "semanticTokensProvider": {"legend": {"tokenTypes": LEGEND, "tokenModifiers": []}, "full": true, "range": true},
        "executeCommandProvider": {"commands": [SHOW_IR]},
    })
}

fn invalid(what: &str) -> Refusal {
    Refusal(INVALID_PARAMS, format!("the request lacks {what}"))
}

/// `document` is the compiler for the URI that the request names, if that is open.
pub fn answer(method: &str, params: &Value, uri: &str, document: Option<&Compiler>) -> Result<Value, Refusal> {
    let compiler = || document.ok_or_else(|| invalid("an open document"));
    let text = document.map_or("", Compiler::text);
    let lines = Lines::new(text);
    let cursor_at =
        |position: &Value| Ok(Cursor::new(compiler()?, lines.offset(position).ok_or_else(|| invalid("a position"))?));
    let edit = |(span, new): (Range<usize>, String)| json!({"range": lines.range(&span), "newText": new});
    let name = method.strip_prefix("textDocument/").unwrap_or(method);
    Ok(match name {
        "documentSymbol" => document_symbols(compiler()?, &lines),
        "semanticTokens/full" => semantic_tokens(compiler()?.text(), 0..text.len()),
        "semanticTokens/range" => {
            semantic_tokens(compiler()?.text(), lines.span(&params["range"]).ok_or_else(|| invalid("a range"))?)
        }
        "formatting" => {
            let changed = Some(super::format::format(compiler()?.text())).filter(|formatted| formatted != text);
            changed.map(|formatted| edit((0..text.len(), formatted))).into_iter().collect()
        }
        "completion" => cursor_at(&params["position"])?.completions(&lines),
        "workspace/executeCommand" if params["command"] == SHOW_IR => {
            let level = params["arguments"][2].as_str().unwrap_or(LEVELS[0]);
            function_at(&cursor_at(&params["arguments"][1])?, level)
                .map_err(|cause| Refusal(REQUEST_FAILED, cause))?
                .into()
        }
        "hover" | "definition" | "references" | "documentHighlight" | "prepareRename" | "rename" => {
            let cursor = cursor_at(&params["position"])?;
            let Some(token) = cursor.token() else { return Ok(Value::Null) };
            let mentions = || cursor.mentions(&token).into_iter();
            let location = |(span, _): (Range<usize>, bool)| json!({"uri": uri, "range": lines.range(&span)});
            match name {
                "hover" => hover(&cursor, &token).map_or(
                    Value::Null,
                    |text| json!({"contents": {"kind": "markdown", "value": text}, "range": lines.range(&token.span)}),
                ),
                "definition" => mentions().filter(|mention| mention.1).map(location).collect(),
                "references" => mentions()
                    .filter(|mention| !mention.1 || params["context"]["includeDeclaration"] != false)
                    .map(location)
                    .collect(),
                "documentHighlight" => mentions()
                    .map(|(span, defines)| json!({"range": lines.range(&span), "kind": 2 + u8::from(defines)}))
                    .collect(),
                "prepareRename" => mentions().next().map_or(Value::Null, |_| lines.range(&token.span)),
                _ => {
                    let edits =
                        cursor.rename(&token, params["newName"].as_str().ok_or_else(|| invalid("a new name"))?)?;
                    json!({"changes": {uri: edits.into_iter().map(edit).collect::<Value>()}})
                }
            }
        }
        _ => return Err(Refusal(METHOD_NOT_FOUND, format!("unknown request `{method}`"))),
    })
}
