//! Any rules, layers and settings give diagnostics, or a bundle that loads and decides.

#![no_main]

use ddic_engine::Bundle;
use meld_compile::compile;
use meld_fuzz::{decide, exercise, rule_base, show};
use meld_syntax::{Diagnostic, Sources, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&String::from_utf8_lossy(bytes)));

fn check(text: &str) {
    let rule_base = rule_base(text);
    let compiled = compile(&rule_base);
    show(&compiled.diagnostics, &rule_base.sources);
    assert_eq!(compiled.bundle.is_none(), compiled.diagnostics.iter().any(Diagnostic::is_error));
    // No input this small outgrows the format, so this means that the loader refused the compiler's work.
    let refusal =
        compiled.diagnostics.iter().find(|error| error.message.starts_with("no bundle can be written"));
    assert_eq!(refusal, None);

    let Some(written) = compiled.bundle else { return };
    let again = compile(&rule_base).bundle.expect("the same rules compile again");
    assert!(again.as_bytes() == written.as_bytes(), "the same rules give other bytes");

    let bundle = Bundle::from_bytes(written.as_bytes().to_vec()).expect("what compiles loads");
    exercise(&bundle, meld_fuzz::Origin::Compiled);
    for expectation in &compiled.expectations {
        let _ = decide(&bundle, &expectation.request, meld_fuzz::Origin::Compiled);
        show(expectation.failure(&bundle).as_slice(), &rule_base.sources);
    }
    for norm in bundle.norms() {
        let mut sources = Sources::default();
        let file = sources.add("norm.meld", norm.to_string());
        let tree = parse(&sources, file);
        assert!(tree.forms.len() == 1, "`{norm}` does not read back: {:?}", tree.diagnostics);
    }
}
