//! `meldc fmt`.

use crate::scratch::Scratch;

const UNTIDY: &str = "( isa   ada\n nurse ) ; the night shift\n(isa bo nurse)";
const TIDY: &str = "(isa ada nurse) ; the night shift\n(isa bo nurse)\n";

#[test]
fn check_reports_what_a_run_then_changes() {
    let scratch = Scratch::with(&[("a.meld", UNTIDY), ("b.meld", TIDY)]);
    let found = scratch.run(&["fmt", "--check", ".", "--format", "json"]).exits(1).json();
    assert_eq!((found["code"].as_str(), found["file"].as_str()), (Some("unformatted"), Some("a.meld")));
    assert_eq!(scratch.read("a.meld"), UNTIDY.as_bytes());

    assert_eq!(scratch.run(&["fmt", "."]).exits(0).stdout, "formatted `a.meld`\n");
    assert_eq!(String::from_utf8(scratch.read("a.meld")).unwrap(), TIDY);
    scratch.run(&["fmt", "--check", "."]).exits(0);
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_as_it_is() {
    let scratch = Scratch::with(&[("good.meld", UNTIDY)]);
    let broken: [(&str, &[u8]); 2] = [("open.meld", b"( isa  a b"), ("latin.meld", b"( isa  B\xfcro room)")];
    broken.iter().for_each(|(name, bytes)| scratch.write(name, bytes));
    scratch.run(&["fmt", "."]).exits(1).says("open.meld").says("latin.meld");
    broken.iter().for_each(|(name, bytes)| assert_eq!(scratch.read(name), *bytes));
    assert_eq!(scratch.read("good.meld"), TIDY.as_bytes());
}
