//! Finds why a kernel was not fused, and why each of its checks stayed.

use kernel_ir::{
    Def, Exit, Function, IdMap, Inst, Label, Module, Obstacles, Region, SiteId, Value, WhyChecked,
    WhyUnfused,
};

use super::plan;

/// `of_host` tells of a check that needs no loaded data.
pub(super) fn find(module: &Module, of_host: impl Fn(SiteId) -> WhyChecked) -> Obstacles {
    let mut taint = Taint::default();
    // A loop's parameter may turn out to be loaded only after it has been used.
    while !std::mem::replace(&mut taint.is_settled, true) {
        taint.region(&module.entry, &module.entry.body, false);
    }
    let why = |site| if taint.sites.get(site).is_some() { WhyChecked::Data } else { of_host(site) };
    let fusion = match module.group {
        Some(group) if group.lanes.is_some() => WhyUnfused::Reduction,
        Some(_) => WhyUnfused::Group,
        None => plan::obstacle(&module.entry).unwrap_or(WhyUnfused::Scattered),
    };
    Obstacles {
        fusion: Some(fusion),
        checks: module.sites.ids().map(|site| (site, why(site))).collect(),
    }
}

/// What depends on loaded data.
#[derive(Default)]
struct Taint {
    values: IdMap<Value, ()>,
    sites: IdMap<SiteId, ()>,
    /// What a break to each label gives its values to, and then a continue.
    receivers: IdMap<Label, [Vec<Value>; 2]>,
    is_settled: bool,
}

impl Taint {
    fn has(&self, value: Value) -> bool {
        self.values.get(value).is_some()
    }

    fn mark(&mut self, value: Value, is_loaded: bool) {
        if is_loaded && !self.has(value) {
            self.values.insert(value, ());
            self.is_settled = false;
        }
    }

    /// `is_chosen` says whether loaded data decides the branch that it is an arm of.
    fn region(&mut self, f: &Function, region: &Region, is_chosen: bool) {
        for inst in &region.insts {
            let (mut params, mut chooses) = (Vec::new(), false);
            match inst {
                Inst::Let(value) if let Def::Op(op) = f.def(*value) => {
                    op.operands(|it| self.mark(*value, self.has(it)))
                }
                Inst::Check { condition, fault } if self.has(*condition) => {
                    _ = self.sites.insert(fault.site, ())
                }
                Inst::If { condition, .. } => chooses = self.has(*condition),
                Inst::Loop { params: own, init, .. } => {
                    own.iter()
                        .zip(init)
                        .for_each(|(&param, &first)| self.mark(param, self.has(first)));
                    params.clone_from(own);
                }
                Inst::Call { results, args, .. } => {
                    let is_loaded = args.iter().any(|&it| self.has(it));
                    results.iter().for_each(|&it| self.mark(it, is_loaded));
                }
                Inst::Block { .. } => {}
                _ => inst.results().iter().for_each(|&it| self.mark(it, true)),
            }
            if let Some(label) = inst.label() {
                self.receivers.insert(label, [inst.results().to_vec(), params]);
            }
            inst.regions(|inner| self.region(f, inner, chooses));
        }
        if let Exit::Break(label, _) = region.exit {
            // Loaded data decides how far this loop's parameters get.
            self.receivers[label][1]
                .clone()
                .into_iter()
                .for_each(|param| self.mark(param, is_chosen));
        }
        match &region.exit {
            Exit::Break(label, values) | Exit::Continue(label, values) => {
                let receivers = self.receivers[*label]
                    [usize::from(matches!(region.exit, Exit::Continue(..)))]
                .clone();
                receivers
                    .into_iter()
                    .zip(values)
                    .for_each(|(it, &given)| self.mark(it, is_chosen || self.has(given)));
            }
            Exit::Fault(fault) if is_chosen => _ = self.sites.insert(fault.site, ()),
            _ => {}
        }
    }
}
