//! Each compile error, as users see it. `TRYBUILD=overwrite` records the messages afresh.

#[test]
fn errors() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("cases/*.rs");
    // With a case that passes, trybuild builds and does not just check, which some errors wait for.
    cases.pass("no_warnings.rs");
}
