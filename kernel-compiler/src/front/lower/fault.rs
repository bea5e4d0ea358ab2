//! Checks, and the table of places that can panic.

use kernel_ir::{
    Arena, Exit, Fault, IdMap, Inst, Module, Piece, Primitive, Site, SiteId, Source, SourceId,
    Value,
};
use proc_macro2::Span;
use rustc_hash::FxHashMap;

use super::{Flow, Lowerer};
use crate::front::tree::Format;

/// The places in the user's code that the IR names. All of a kernel's variants share them.
pub struct Sites<'a> {
    locate: &'a dyn Fn(Span) -> Source,
    /// Where we are, and its id once something has needed it.
    pub position: (Span, Option<SourceId>),
    pub spans: IdMap<SourceId, Span>,
    sources: Arena<SourceId, Source>,
    source_ids: FxHashMap<Source, SourceId>,
    sites: Arena<SiteId, Site>,
    site_ids: FxHashMap<Site, SiteId>,
}

impl<'a> Sites<'a> {
    pub fn new(locate: &'a dyn Fn(Span) -> Source, span: Span) -> Self {
        let (spans, sources, source_ids, sites, site_ids) = Default::default();
        Sites { locate, position: (span, None), spans, sources, source_ids, sites, site_ids }
    }

    pub fn span(&self) -> Span {
        self.position.0
    }

    /// The current position.
    pub fn source(&mut self) -> SourceId {
        let (span, source) = &mut self.position;
        *source.get_or_insert_with(|| {
            let entry = self.source_ids.entry((self.locate)(*span));
            let id = *entry.or_insert_with_key(|source| self.sources.push(source.clone()));
            self.spans.entry(id).get_or_insert(*span);
            id
        })
    }

    /// Some position, which costs less to find than the current one.
    pub fn any_source(&mut self) -> SourceId {
        let last = self.sources.ids().next_back();
        last.unwrap_or_else(|| self.source())
    }

    /// A panic at the current position.
    pub fn fault(&mut self, message: Vec<Piece>, values: Vec<Value>) -> Fault {
        let source = self.source();
        let entry = self.site_ids.entry(Site { message, source });
        let site = *entry.or_insert_with_key(|site| self.sites.push(site.clone()));
        Fault { site, values, thread: None }
    }

    pub fn copy_to(&self, module: &mut Module) {
        (module.sources, module.sites) = (self.sources.clone(), self.sites.clone());
    }
}

impl Lowerer<'_> {
    /// A panic at the current position, or at the call that it is tracked to.
    pub(super) fn fault(&mut self, message: Vec<Piece>, values: Vec<Value>) -> Fault {
        let Some(caller) = self.frame.caller else { return self.sites.fault(message, values) };
        let position = std::mem::replace(&mut self.sites.position, (caller, None));
        let fault = self.sites.fault(message, values);
        self.sites.position = position;
        fault
    }

    /// Panics unless a condition holds. The template has a `{}` for each value.
    pub(super) fn check(
        &mut self,
        condition: Value,
        template: &str,
        values: &[(Primitive, Value)],
    ) -> Flow<()> {
        let known = self.ir.function.as_constant(condition);
        if known == Some(1) {
            return Ok(());
        }
        let mut holes =
            values.iter().map(|&(primitive, _)| Piece::Hole(Format::plain().hole(primitive)));
        let texts = template.split_terminator("{}").map(|text| Piece::Text(text.into()));
        let message = texts.flat_map(|text| [Some(text), holes.next()]).flatten().collect();
        let fault = self.fault(message, values.iter().map(|value| value.1).collect());
        if known.is_some() {
            return Err(Exit::Fault(fault).into());
        }
        self.ir.insts.push(Inst::Check { condition, fault });
        Ok(())
    }
}
