//! Collects source by calling the macros that device items export.
//!
//! Each macro takes `[(next) (after that)..] job answers..`, adds its own answer, and calls the next. An
//! answer is a [`Bundle`] that starts with the item asked for. The last call is to `link!`, which is
//! [`finish`].

use std::collections::HashSet;

use kernel_compiler::front;
use kernel_compiler::front::link::{Export, Request, Unit, UnitId, UnitKind};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use crate::wire::{self, Bundle, Reader, Wire};
use crate::{identity, kernel, report, source};

/// The most calls in one chain. Each counts towards rustc's recursion limit, so more are split up.
const BATCH: usize = 24;

/// Names that rustc's own macros and attributes have. A device item of such a name exports its macro under
/// another, which `use` does not bring along.
const RESERVED: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "allow",
    "assert",
    "assert_eq",
    "assert_ne",
    "bench",
    "cfg",
    "cfg_attr",
    "cold",
    "column",
    "concat",
    "coverage",
    "dbg",
    "debug_assert",
    "deny",
    "deprecated",
    "derive",
    "device",
    "doc",
    "env",
    "eprint",
    "eprintln",
    "expect",
    "feature",
    "file",
    "forbid",
    "format",
    "format_args",
    "ignore",
    "include",
    "inline",
    "kernel",
    "lang",
    "line",
    "link",
    "linkage",
    "marker",
    "matches",
    "naked",
    "optimize",
    "panic",
    "path",
    "print",
    "println",
    "repr",
    "sanitize",
    "stable",
    "stringify",
    "test",
    "todo",
    "try",
    "unimplemented",
    "unreachable",
    "unstable",
    "used",
    "vec",
    "warn",
    "write",
    "writeln",
];

/// The name under which an item's macro is exported.
pub fn macro_name(item: &Ident) -> Ident {
    match RESERVED.contains(&item.unraw().to_string().as_str()) {
        true => format_ident!("__write_the_full_path_of_{}", item, span = item.span()),
        false => item.clone(),
    }
}

/// What to do with the answers.
pub enum Goal {
    /// Define a macro of this name that carries them, and make it visible so.
    Export { name: TokenStream, visibility: TokenStream },
    /// The same for a lone item, and then `Verify` it.
    ExportAndVerify { name: TokenStream, visibility: TokenStream },
    /// Have rustc confirm what the names and methods in a module's items mean.
    Verify,
    /// Compile the kernel, or the instance of one, that has this path.
    Compile { path: TokenStream },
    /// Define a macro of this name that repeats them as they are.
    Batch { name: TokenStream },
}

struct Job {
    goal: Goal,
    /// Unique to this job.
    id: UnitId,
    units: Vec<Unit>,
    /// Each request's module and key, its path, and the guard to emit if nothing answers.
    requests: Vec<((UnitId, String), (TokenStream, TokenStream))>,
}

impl Wire for Job {
    fn write(&self) -> TokenTree {
        let (kind, parts) = match &self.goal {
            Goal::Export { name, visibility } => ("export", vec![name.clone(), visibility.clone()]),
            Goal::ExportAndVerify { name, visibility } => {
                ("both", vec![name.clone(), visibility.clone()])
            }
            Goal::Verify => ("verify", Vec::new()),
            Goal::Compile { path } => ("compile", vec![path.clone()]),
            Goal::Batch { name } => ("batch", vec![name.clone()]),
        };
        wire::list([
            kind.to_owned().write(),
            parts.write(),
            self.id.write(),
            self.units.write(),
            self.requests.write(),
        ])
    }

    fn read(token: TokenTree) -> Option<Self> {
        let mut reader = Reader::open(token)?;
        let (kind, parts): (String, Vec<TokenStream>) = (reader.read()?, reader.read()?);
        let goal = match (kind.as_str(), &parts[..]) {
            ("export", [name, visibility]) => {
                Goal::Export { name: name.clone(), visibility: visibility.clone() }
            }
            ("both", [name, visibility]) => {
                Goal::ExportAndVerify { name: name.clone(), visibility: visibility.clone() }
            }
            ("verify", []) => Goal::Verify,
            ("compile", [path]) => Goal::Compile { path: path.clone() },
            ("batch", [name]) => Goal::Batch { name: name.clone() },
            _ => return None,
        };
        Some(Job { goal, id: reader.read()?, units: reader.read()?, requests: reader.read()? })
    }
}

/// Starts the chain that collects what an export needs.
pub fn start(goal: Goal, id: UnitId, export: Export) -> TokenStream {
    // A kernel's chain can stand in blocks of its own, where a name without a macro falls back on one that
    // answers with nothing. A device item's cannot, since its result must be defined outside.
    let (is_kernel, has_fallback) =
        (matches!(goal, Goal::Compile { .. }), matches!(goal, Goal::Compile { .. } | Goal::Verify));
    let can_ask = |request: &Request| {
        is_kernel && request.is_bare() && macro_name(request.ident()) == *request.ident()
    };
    let (asked, guessed): (Vec<_>, Vec<_>) = export
        .requests
        .into_iter()
        .partition(|request| request.guess.is_none() || can_ask(request));
    let requests = asked.iter().map(|request| {
        let (prefix, name) = (request.prefix(), request.ident());
        let guard = request.guess.clone().or_else(|| request.last_resort.clone());
        ((request.module, request.key.clone()), (quote!(#prefix #name), guard.unwrap_or_default()))
    });
    let target = if let Goal::Compile { path } = &goal { path.to_string() } else { String::new() };
    let owner = match &goal {
        Goal::Export { name, .. } | Goal::ExportAndVerify { name, .. } => name.to_string(),
        _ => target.clone(),
    };
    let job = Job { goal, id, units: export.units, requests: requests.collect() };
    let guesses = guessed.into_iter().filter_map(|request| request.guess).filter(|_| is_kernel);
    if asked.is_empty() {
        return guesses.chain([run(job, Vec::new())]).collect();
    }
    // rustc's "cannot find macro" is all that a device item can say, so the alias is the message.
    let alias = |(index, request): (usize, &Request)| {
        let complaint = match request.last_resort {
            Some(_) => "is_not_device_or_imported_from_kernel_runtime_glam",
            None => "is_not_device_or_is_recursive",
        };
        format_ident!(
            "{}_{complaint}_{:x}",
            request.ident(),
            source::site_hash(request.ident().span(), (&owner, index)),
            span = request.ident().span()
        )
    };
    let aliases: Vec<Ident> = asked.iter().enumerate().map(alias).collect();
    let (prefixes, names) = (
        asked.iter().map(Request::prefix),
        asked.iter().map(|request| macro_name(request.ident())),
    );
    let imports = quote!(#(#[allow(unused_imports)] use #prefixes #names as #aliases;)*);
    let calls = calls(aliases.clone(), &job);
    if !has_fallback {
        return quote!(#imports #calls);
    }
    // A misspelt variable should give rustc's usual error, and none about an import.
    let is_type = |name: &Ident| {
        target.contains(&name.to_string())
            || asked.iter().any(|request| request.key.starts_with(&format!("{name}::")))
    };
    let values =
        asked.iter().filter(|request| request.is_bare_value() && !is_type(request.ident()));
    let stand_ins = values
        .map(|request| macro_name(request.ident()))
        .filter(|name| !name.to_string().starts_with("__"));
    quote! {
        #(#guesses)*
        const _: () = {
            #(#[allow(dead_code, non_camel_case_types)] enum #stand_ins {})*
            #(#[allow(unused_imports)] use ::kernel_runtime::__private::absent as #aliases;)*
            { #imports { #calls } }
        };
    }
}

fn calls(mut macros: Vec<Ident>, job: &Job) -> TokenStream {
    let call = |macros: &[Ident], job: &Job| {
        let (first, rest, job) = (&macros[0], &macros[1..], job.write());
        quote!(#first! { [#((#rest))* (::kernel_runtime::__private::link)] #job })
    };
    let (mut code, mut count) = (TokenStream::new(), 0);
    while macros.len() > BATCH {
        let batch = |members| {
            count += 1;
            let name = format_ident!("__device_batch_{:x}_{count}", job.id.0);
            code.extend(call(
                members,
                &Job {
                    goal: Goal::Batch { name: quote!(#name) },
                    id: job.id,
                    units: Vec::new(),
                    requests: Vec::new(),
                },
            ));
            name
        };
        macros = macros.chunks(BATCH).map(batch).collect();
    }
    code.extend(call(&macros, job));
    code
}

pub fn finish(input: TokenStream) -> syn::Result<TokenStream> {
    let mut reader = Reader::new(input);
    let parts = (|| Some((reader.read::<TokenStream>()?, reader.read()?, reader.rest()?)))();
    let (_, job, answers) = parts.ok_or_else(|| {
        syn::Error::new(Span::call_site(), "this macro is internal to `kernel_runtime`")
    })?;
    Ok(run(job, answers))
}

fn run(Job { goal, id, mut units, requests }: Job, answers: Vec<Bundle>) -> TokenStream {
    if let Goal::Batch { name } = &goal {
        return define(name, &quote!(), id, answers.iter().map(Wire::write).collect());
    }
    let (mut code, mut uses) = (TokenStream::new(), Vec::new());
    for (((module, key), (path, guess)), answer) in requests.into_iter().zip(&answers) {
        match answer.first().and_then(|(_, packed)| wire::unpack(packed)) {
            Some(target) => {
                let askers = units.iter_mut().filter(|unit| unit.id.module() == module);
                askers.for_each(|unit| unit.links.push((key.clone(), target.id)));
                uses.push((key, path, target));
            }
            None => code.extend(guess),
        }
    }
    // Without this, diamonds would grow exponentially.
    let mut seen: HashSet<UnitId> = units.iter().map(|unit| unit.id).collect();
    let fetched: Bundle =
        answers.into_iter().flatten().filter(|(id, _)| seen.insert(*id)).collect();
    if let Goal::Export { name, visibility } | Goal::ExportAndVerify { name, visibility } = &goal {
        let bundle: Bundle = units.iter().map(wire::pack).chain(fetched.iter().cloned()).collect();
        code.extend(define(name, visibility, id, bundle.write().into()));
        if matches!(goal, Goal::Export { .. }) {
            return code;
        }
    }
    code.extend(
        units.first().and_then(|unit| unit.checked_by).map(|module| identity::check(module, &uses)),
    );
    let own = units.iter().take_while(|unit| unit.id.module() == units[0].id.module()).count();
    units.extend(fetched.iter().filter_map(|(_, packed)| wire::unpack(packed)));
    code.extend(match goal {
        Goal::Compile { path } => kernel::compile(path, &units),
        _ => front::method_guards(&units, own, &report::locate),
    });
    code
}

/// Gives each of a library module's items a macro, as if it were a device item, so that rustc finds what
/// its name means and no guess is needed. The input is the module and then the items.
pub fn export_library(input: TokenStream) -> TokenStream {
    let mut names = input.into_iter().filter(|token| matches!(token, TokenTree::Ident(_)));
    let module = names.next();
    let export = |name: TokenTree| {
        let id = source::fresh_id(&name.to_string());
        let source = Group::new(Delimiter::Brace, quote!(use #module::#name;));
        let unit = Unit {
            id,
            source,
            links: Vec::new(),
            kind: UnitKind::Other,
            checked_by: None,
            krate: source::crate_id(),
        };
        define(&name.into(), &quote!(pub), id, vec![wire::pack(&unit)].write().into())
    };
    names.map(export).collect()
}

/// Defines a macro that adds `answers` to a chain.
fn define(
    name: &TokenStream,
    visibility: &TokenStream,
    id: UnitId,
    answers: TokenStream,
) -> TokenStream {
    let own = format_ident!("__device_{}_{:x}", name.to_string().trim_start_matches("r#"), id.0);
    let export = (visibility.to_string() == "pub").then(|| quote!(#[macro_export]));
    quote! {
        #export
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions, clippy::crate_in_macro_def)]
        macro_rules! #own {
            ([($($next:tt)*) $($rest:tt)*] $($collected:tt)*) => { $($next)*! { [$($rest)*] $($collected)* #answers } };
        }
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        #visibility use #own as #name;
    }
}
