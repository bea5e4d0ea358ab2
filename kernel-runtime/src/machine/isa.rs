//! The vector instructions that a processor has, and code that is compiled once for each set.

/// A set of instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    /// What the whole program is compiled for: NEON on Arm, and SSE2 on x86-64.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    /// The sets that this processor has, with the best last.
    pub fn available() -> Vec<Isa> {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            let has_avx2 = has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
            let has_avx512 =
                has_avx2 && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl");
            let levels = [Level::Baseline, Level::Avx2, Level::Avx512].map(Isa);
            levels[..=usize::from(has_avx2) + usize::from(has_avx512)].to_vec()
        }
        #[cfg(not(target_arch = "x86_64"))]
        vec![Isa(Level::Baseline)]
    }

    /// Whether they include those that the macro's code is compiled for: AVX2 on x86-64, and elsewhere the baseline.
    pub fn runs_native_code(self) -> bool {
        self.0 != Level::Baseline || !cfg!(target_arch = "x86_64")
    }

    /// Runs a copy of `body` that is compiled for these instructions. It must be `#[inline(always)]`.
    #[inline(always)]
    pub(super) fn run<R>(self, body: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Baseline => baseline(body),
            // SAFETY: an `Isa` is made only for features that the processor has.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(body) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512(body) },
        }
    }
}

#[inline(never)]
fn baseline<R>(body: impl FnOnce() -> R) -> R {
    body()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
fn avx2<R>(body: impl FnOnce() -> R) -> R {
    body()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
#[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
fn avx512<R>(body: impl FnOnce() -> R) -> R {
    body()
}
