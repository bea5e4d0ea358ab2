//! Finds how often a thread that does not panic tests each site.

use kernel_ir::{Exit, Function, IdMap, Inst, Region, SiteId, Upkeep};

/// The dearest place of each site in a function whose slow paths are still
/// [marked](kernel_ir::Note::is_fallback).
pub(super) fn upkeep(f: &Function) -> IdMap<SiteId, Upkeep> {
    let mut found = IdMap::default();
    region(f, &f.body, Upkeep::Once, &mut found);
    found
}

fn region(f: &Function, body: &Region, here: Upkeep, found: &mut IdMap<SiteId, Upkeep>) {
    for inst in &body.insts {
        let note = inst.label().and_then(|label| f.notes.get(label));
        let is_fallback = note.is_some_and(|note| note.is_fallback);
        match inst {
            Inst::Check { fault, .. } | Inst::Report(fault) => raise(found, fault.site, here),
            Inst::If { then, otherwise, .. } if is_fallback => {
                region(f, then, here, found);
                region(f, otherwise, Upkeep::Shared, found);
            }
            Inst::Loop { body, .. } => {
                let is_slow = is_fallback || here == Upkeep::Shared;
                region(f, body, if is_slow { Upkeep::Shared } else { Upkeep::InLoop }, found);
            }
            _ => inst.regions(|inner| region(f, inner, here, found)),
        }
    }
    if let Exit::Fault(fault) = &body.exit {
        raise(found, fault.site, here);
    }
}

fn raise(found: &mut IdMap<SiteId, Upkeep>, site: SiteId, upkeep: Upkeep) {
    let known = found.entry(site).get_or_insert(upkeep);
    *known = upkeep.max(*known);
}
