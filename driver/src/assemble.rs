//! One build: warms the queries of all items in parallel, gathers their faults, and links.
//!
//! A thread that is forked inside a query records no dependencies, so all forking is done here, outside any.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use salsa::plumbing::{AsId, FromId};
use weir_dialects::{Function, FunctionKind, Key, Loc, Symbol};
use weir_format::Image;
use weir_targets::link;

use crate::Message;
use crate::database::{Database, Item, Source, header, items, layout, parsed, type_errors};
use crate::guard::INTERNAL_ERROR;
use crate::places::{Fault, Places, Positions, kernel_loc, origins};
use crate::stages::{HostCode, Kernel, flow, host_code, kernel_code};
use crate::threads::share_out;

/// How many jobs of each kind take longer than it does to start a thread.
const ITEMS_PER_HELPER: usize = 24;
const CODES_PER_HELPER: usize = 3;

/// Calls `query` on each of `items`, on all threads if they are many.
fn warm(db: &Database, items: &[Item], query: fn(&Database, &salsa::Id)) {
    share_out(db, items.iter().map(AsId::as_id).collect(), ITEMS_PER_HELPER, query);
}

/// The faults of syntax in the whole file, and of types in the items that are `wanted`.
pub(crate) fn check(db: &Database, source: Source, wanted: impl Fn(Item) -> bool) -> Vec<Message> {
    let (places, items, layout) = (Places::new(db, source), items(db, source), layout(db, source));
    warm(db, &items.list, |db, &id| _ = type_errors(db, Item::from_id(id)));
    let mut messages: Vec<_> =
        layout.errors.iter().map(|error| places.message(&error.message, error.span.clone())).collect();
    for (position, &item) in items.list.iter().enumerate() {
        for error in &parsed(db, item).errors {
            let start = layout.items[position].span.start;
            messages.push(places.message(&error.message, start + error.span.start..start + error.span.end));
        }
        let message = |text: &str, loc| Message {
            text: places.with_origin(text, position, loc),
            place: places.place_in(position, loc),
            calls: Vec::new(),
        };
        if items.positions[item.name(db)] != position && header(db, item).is_some() {
            messages.push(message(&format!("@{} is defined twice", item.name(db)), Loc(0)));
        }
        messages.extend(type_errors(db, item).iter().filter(|_| wanted(item)).map(|it| message(&it.message, it.loc)));
    }
    messages.extend(scope_conflicts(db, source));
    messages.sort_by_key(|message| message.place.span.start);
    messages
}

/// Parameters are found by their names alone, so one name under two scopes would give two globals the same tensor.
fn scope_conflicts(db: &Database, source: Source) -> Vec<Message> {
    let mut scopes = FxHashMap::default();
    let mut messages = Vec::new();
    for (position, &item) in items(db, source).list.iter().enumerate() {
        let Some(global) = header(db, item) else { continue };
        let Some(name) = global.attrs.text(Key::Parameter) else { continue };
        let scope = global.attrs.text(Key::Scope).cloned();
        if *scopes.entry(name.clone()).or_insert(scope.clone()) != scope {
            let text =
                format!("the parameter {name:?} is in two scopes, and Weir finds one by its name alone: rename one");
            messages.push(Message {
                text,
                place: Places::new(db, source).place_in(position, Loc(0)),
                calls: Vec::new(),
            });
        }
    }
    messages
}

/// Whether an item is in the module even if nothing names it. With an `entry`, no other function is.
pub(crate) fn is_root(header: &Function, entry: Option<&str>) -> bool {
    header.kind == FunctionKind::Initializer || entry.map_or(header.public, |entry| *header.name == *entry)
}

/// The items that the roots lead to, in the order of the text.
fn reachable<'db>(db: &'db Database, source: Source, entry: Option<&str>) -> Vec<Item<'db>> {
    let all = &items(db, source).list;
    let mut wave: Vec<_> =
        all.iter().copied().filter(|&item| header(db, item).is_some_and(|header| is_root(&header, entry))).collect();
    let mut seen: FxHashSet<_> = wave.iter().copied().collect();
    while !wave.is_empty() {
        warm(db, &wave, |db, &id| _ = flow(db, Item::from_id(id)));
        let named = wave.iter().filter_map(|&item| flow(db, item).as_ref().ok()).flat_map(|unit| &unit.references);
        wave = named.copied().filter(|&item| seen.insert(item)).collect();
    }
    all.iter().copied().filter(|item| seen.contains(item)).collect()
}

/// The warnings of all that the module holds, one for each place, in the order of the text.
pub(crate) fn warnings(db: &Database, source: Source) -> Vec<Message> {
    let places = Places::new(db, source);
    let units = reachable(db, source, None).into_iter().filter_map(|item| flow(db, item).as_ref().ok());
    let mut messages: Vec<_> = units.flat_map(|unit| &unit.warnings).map(|warning| places.fault(warning)).collect();
    messages.sort_by_key(|message| message.place.span.start);
    messages.dedup_by(|a, b| (&a.place, &a.text) == (&b.place, &b.text));
    messages
}

/// Compiles and links, and hands the module to `finish`.
pub(crate) fn build<T>(
    db: &Database,
    source: Source,
    file: &Arc<str>,
    entry: Option<&str>,
    finish: impl FnOnce(&Image) -> T,
) -> Result<T, Vec<Message>> {
    let mut messages = if entry.is_none() { check(db, source, |_| true) } else { Vec::new() };
    if !messages.is_empty() {
        return Err(messages);
    }
    let (places, needed) = (Places::new(db, source), reachable(db, source, entry));
    // A failed export leaves an empty file, which must not replace a good module.
    if items(db, source).list.is_empty() {
        return Err(vec![places.message("this file has no functions", 0..0)]);
    }
    let units = || needed.iter().filter_map(|&item| flow(db, item).as_ref().ok());
    let mut hosts_of = FxHashMap::<&Symbol, &Function>::default();
    let mut by_name = FxHashMap::<&Symbol, Kernel>::default();
    let mut kernels = Vec::new();
    for (unit, &kernel) in units().flat_map(|unit| unit.kernels.iter().map(move |kernel| (unit, kernel))) {
        let name = &kernel.function(db).name;
        match by_name.insert(name, kernel) {
            None => {
                hosts_of.insert(name, &unit.function);
                kernels.push(kernel);
            }
            // Kernels are interned by their content, so this compares more than the hash in their names.
            Some(other) if other == kernel => {}
            Some(_) => {
                return Err(vec![places.message(&format!("{INTERNAL_ERROR}: two kernels are called @{name}"), 0..0)]);
            }
        }
    }
    let hosts: Vec<_> = needed
        .iter()
        .copied()
        .filter(|&item| header(db, item).is_some_and(|header| !header.kind.is_kernel()))
        .collect();
    let op_count = |&item: &Item| flow(db, item).as_ref().map_or(0, |unit| unit.function.op_count());
    let host_jobs = hosts.iter().map(|item| (op_count(item), true, item.as_id()));
    let kernel_jobs = kernels.iter().map(|kernel| (kernel.function(db).op_count(), false, kernel.as_id()));
    let mut jobs: Vec<_> = host_jobs.chain(kernel_jobs).collect();
    // The longest come first, so that no thread is left with one of them when the others have ended.
    jobs.sort_by_key(|&(ops, ..)| std::cmp::Reverse(ops));
    share_out(db, jobs, CODES_PER_HELPER, |db, &(_, is_host, id)| {
        if is_host { _ = host_code(db, Item::from_id(id)) } else { _ = kernel_code(db, Kernel::from_id(id)) }
    });

    let (mut linked, mut names) = (Vec::new(), FxHashSet::default());
    for &item in &hosts {
        match host_code(db, item) {
            Ok(codes) => linked.extend(codes.iter().filter_map(|code| match code {
                HostCode::Function(function) => names.insert(&function.name).then_some(link::Item::Function(function)),
                HostCode::Native(code) => (!names.contains(&code.name)).then_some(link::Item::HostCode(code)),
                HostCode::Global(global) => Some(link::Item::Global(global)),
            })),
            Err(Some(fault)) => messages.push(places.fault(fault)),
            Err(None) => return Err(check(db, source, |other| other.as_id() == item.as_id())),
        }
    }
    for &kernel in &kernels {
        match kernel_code(db, kernel) {
            Ok(code) => linked.push(link::Item::Kernel(code)),
            Err(fault) => {
                messages.push(places.fault(&fault.clone().in_host([hosts_of[&kernel.function(db).name]].into_iter())))
            }
        }
    }
    if !messages.is_empty() {
        messages.sort_by_key(|message| message.place.span.start);
        messages.dedup();
        return Err(messages);
    }

    let functions: FxHashMap<_, _> = units().map(|unit| (&unit.function.name, &*unit.function)).collect();
    let origins_of = |name: &Symbol, loc| match functions.get(name) {
        Some(function) => origins(function, loc),
        None if let Some(host) = hosts_of.get(name) => origins(host, kernel_loc(host, name, loc).unwrap_or_default()),
        None => vec![(name.clone(), loc)],
    };
    match link::link(&linked, &mut Positions::new(db, source, file, functions.clone())) {
        Ok(image) => Ok(finish(&Image { checks_races: source.check_races(db), ..image })),
        Err((name, diagnostic)) => {
            Err(vec![places.fault(&Fault { message: diagnostic.message, origins: origins_of(&name, diagnostic.loc) })])
        }
    }
}
