//! Explains, on the user's tokens, why some threads might miss a collective.

use kernel_ir::{IdMap, Module, Scope, SourceId};
use proc_macro2::Span;

use crate::front::Error;
use crate::passes::{self, Absence, Divergence};

/// Refuses an optimised module that has such a collective.
pub(crate) fn check(module: &Module, spans: &IdMap<SourceId, Span>) -> Result<(), Error> {
    let Some(Divergence { scope, collective, condition, absence }) = passes::divergence(module)
    else {
        return Ok(());
    };
    let (at, name) = (&module.sources[collective], scope.name());
    let place = match condition.map(|id| &module.sources[id].file) {
        Some(file) if *file != at.file => format!("at {}:{}", at.file, at.line),
        _ => format!("on line {}", at.line),
    };
    let what = match scope {
        Scope::Group => "the barrier or group collective",
        Scope::Subgroup => "the subgroup collective",
    };
    let (effect, advice) = match absence {
        Absence::Branch => ("take a branch that skips", "move the call out of the branch"),
        Absence::Return => {
            ("finish without reaching", "put only the other work under the condition")
        }
        Absence::Jump => (
            "leave or skip past",
            "have every thread make every pass, and guard the other work with `if`",
        ),
    };
    let message = format!(
        "this condition can differ between the threads of a {name}, so some might {effect} {what} {place}\n\
         help: {advice}, or make the condition the same for all with `{name}::any`, `{name}::all` or `{name}::broadcast`\n\
         note: a value can differ if it depends on the thread's position, or is read from memory that the kernel can write"
    );
    let span = spans.get(condition.unwrap_or(collective)).copied();
    Err(Error::unsupported(span.unwrap_or_else(Span::call_site), message))
}
