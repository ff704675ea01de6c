//! JSON-RPC messages, each after a `Content-Length` header. Bytes that are no message are skipped, not fatal.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Value, json};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const NOT_INITIALIZED: i32 = -32002;
pub const REQUEST_FAILED: i32 = -32803;

/// The code and the message of an error response.
pub struct Refusal(pub i32, pub String);

/// The next message, or why its body is not JSON. `None` at the end of the input.
pub fn receive(input: &mut impl BufRead) -> Option<serde_json::Result<Value>> {
    let mut length: Option<u64> = None;
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, value)), _) => length = value.trim().parse().ok(),
            (None, Some(length)) if line.is_empty() => {
                let mut body = Vec::new();
                input.take(length).read_to_end(&mut body).ok()?;
                return Some(serde_json::from_slice(&body));
            }
            _ => {}
        }
    }
}

/// If the editor has gone, the end of the input stops the server.
fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let (body, mut out) = (message.to_string(), io::stdout().lock());
    _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}

pub fn respond(id: &Value, outcome: Result<Value, Refusal>) {
    send(match outcome {
        Ok(result) => json!({"id": id, "result": result}),
        Err(Refusal(code, message)) => json!({"id": id, "error": {"code": code, "message": message}}),
    });
}

pub fn notify(method: &str, params: Value) {
    send(json!({"method": method, "params": params}));
}
