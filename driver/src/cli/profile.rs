//! `--profile`: where the time of a call goes, as a table and as a Chrome trace.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use weir_runtime::{KernelTime, Work};

use super::Outcome;

/// The place in the source, and the first in any other file, which is the program that was exported.
fn place(time: &KernelTime) -> String {
    let mut places = time.frames.iter().filter_map(|frame| frame.place.as_ref());
    let Some(own) = places.next() else { return "?".into() };
    let shown = [own].into_iter().chain(places.find(|place| place.file != own.file));
    shown.map(|place| format!("{}:{}:{}", place.file, place.line, place.column)).collect::<Vec<_>>().join(" from ")
}

fn name(time: &KernelTime) -> String {
    match time.work {
        Work::Kernel => time.kernel.clone(),
        Work::Import => format!("import {}", time.kernel),
        Work::Host => format!("host code of @{}", time.kernel),
    }
}

pub fn report(mut times: Vec<KernelTime>, source: Option<&str>, trace: Option<&Path>) -> Outcome {
    times.sort_by_key(|time| std::cmp::Reverse(time.total));
    let total: f64 = times.iter().map(|time| time.total.as_secs_f64()).sum();
    let lines: Vec<&str> = source.map_or_else(Vec::new, |text| text.lines().collect());
    let width = times.iter().map(|time| name(time).len()).max().unwrap_or(0);
    let mut table = format!("{:>6} {:>10} {:>8} {:>10}  {:width$}  source\n", "share", "total", "runs", "mean", "work");
    for time in &times {
        let line = time.frames[0].place.as_ref().and_then(|place| lines.get((place.line as usize).checked_sub(1)?));
        let (share, mean) = (100.0 * time.total.as_secs_f64() / total.max(1e-12), time.total.div_f64(time.runs as f64));
        let row = format!(
            "{share:5.1}% {:>10.2?} {:>8} {mean:>10.2?}  {:width$}  {}",
            time.total,
            time.runs,
            name(time),
            place(time)
        );
        table += format!("{row}  {:.60}", line.unwrap_or(&"").trim()).trim_end();
        table.push('\n');
    }
    let dispatches: u64 = times.iter().filter(|time| time.work == Work::Kernel).map(|time| time.runs).sum();
    let calls: u64 = times.iter().filter(|time| time.work == Work::Host).map(|time| time.runs).sum();
    table += &format!("in all: {:.2?}; calls: {calls}; dispatches: {dispatches}\n", Duration::from_secs_f64(total));
    io::stderr().write_all(table.as_bytes())?;

    let Some(path) = trace else { return Ok(()) };
    let write = |file: &mut dyn Write| {
        write!(
            file,
            r#"{{"traceEvents": [{}"#,
            json!({"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "weir"}})
        )?;
        for (time, &(start, length)) in times.iter().flat_map(|time| time.spans.iter().map(move |span| (time, span))) {
            let [start, length] = [start, length].map(|time| time.as_secs_f64() * 1e6);
            let args = json!({"source": place(time)});
            let category = if time.work == Work::Kernel { "kernel" } else { "import" };
            let event = json!({"name": time.kernel, "cat": category, "ph": "X", "pid": 1, "tid": 1, "ts": start, "dur": length, "args": args});
            write!(file, ",\n{event}")?;
        }
        writeln!(file, "]}}")
    };
    Ok(weir::write_atomically(path, write).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}
