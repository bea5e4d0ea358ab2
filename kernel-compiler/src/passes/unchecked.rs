//! Removes every check, so that a benchmark can tell what they cost. Safe code is then unsound.

use kernel_ir::{Exit, Inst, Module, Region, SiteId};

/// Whether the compiler itself was built for that.
pub(super) const IS_ON: bool = option_env!("KERNEL_BENCHMARK_WITHOUT_CHECKS").is_some();

pub(super) fn run(module: &mut Module) {
    // A launch finds the lengths of group memory in these.
    let kept: Vec<SiteId> = module.shared.values().filter_map(|it| Some(it.sizing?.site)).collect();
    strip(&mut module.entry.body, &kept);
}

fn strip(region: &mut Region, kept: &[SiteId]) {
    region.insts.retain_mut(|inst| {
        inst.regions_mut(|inner| strip(inner, kept));
        !matches!(inst, Inst::Check { fault, .. } if !kept.contains(&fault.site))
    });
    if let Exit::Fault(_) = region.exit {
        region.exit = Exit::Unreachable;
    }
}
