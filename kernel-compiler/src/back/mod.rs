//! The emitters: scheduled IR in, target code out.
