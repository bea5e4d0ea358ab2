//! Why the optimiser left a kernel as it was, for people to see.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::SiteId;

/// What kept a kernel's variants from being better.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Obstacles {
    /// What holds if no variant fuses threads.
    pub fusion: Option<WhyUnfused>,
    /// For the checks that no variant leaves to the host.
    pub checks: Vec<(SiteId, WhyChecked)>,
}

/// Why each hardware thread runs only one thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WhyUnfused {
    /// Its threads work in groups that are small, or they are long, loop apart, index local arrays or may wait for each other.
    Group,
    /// It reduces, and does more than stream through its slices.
    Reduction,
    /// It uses an image or an atomic that is not `Relaxed`.
    Ordered,
    /// It indexes a local array by a variable.
    LocalArray,
    /// It is so long that arithmetic sets its speed.
    Long,
    /// Neighbouring threads cannot share its loops, or would gain little by that.
    Loop,
    /// Neighbouring threads do not use neighbouring elements.
    Scattered,
    /// Other launches are fused, but this one is too small or too large, or may panic.
    ThisLaunch,
}

/// Why threads make a check, and not the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WhyChecked {
    /// It depends on what a thread loads, or gets from others.
    Data,
    /// It is not a comparison of integers whose ranges follow from the grid, the arguments and loops that count.
    Range,
    /// The host could make it, but a shared test costs as little.
    Cheap,
    /// The kernel is too long to be compiled once more without checks, or it reduces, or is written for a target.
    Kernel,
    /// The host makes it for other launches, but could not show that all of this one's threads pass.
    ThisLaunch,
}

impl fmt::Display for WhyUnfused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            WhyUnfused::Group => "its threads work in groups, and are not short and alike enough",
            WhyUnfused::Reduction => "it reduces, and does more than stream through its slices",
            WhyUnfused::Ordered => "it uses an image or an atomic that is not `Relaxed`",
            WhyUnfused::LocalArray => "it indexes a local array by a variable",
            WhyUnfused::Long => "it is so long that arithmetic sets its speed",
            WhyUnfused::Loop => "neighbouring threads cannot share its loops, or would gain little",
            WhyUnfused::Scattered => "neighbouring threads do not use neighbouring elements",
            WhyUnfused::ThisLaunch => "this launch is too small or too large, or may panic",
        })
    }
}

impl fmt::Display for WhyChecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            WhyChecked::Data => "it depends on loaded data",
            WhyChecked::Range => "the host cannot bound what it compares",
            WhyChecked::Cheap => "leaving it to the host would gain nothing",
            WhyChecked::Kernel => "the kernel is long, reduces, or is for a target",
            WhyChecked::ThisLaunch => "the host could not show that this launch passes its checks",
        })
    }
}
