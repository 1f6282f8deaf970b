mod laws;

use regex_automata::meta::Regex;

use super::{Glob, GlobSet, MAX_GLOB_BYTES};

fn glob(source: &str) -> Glob {
    Glob::parse(source).unwrap_or_else(|error| panic!("`{source}`: {error:?}"))
}

fn union(sources: &[&str]) -> Glob {
    Glob::union(sources.iter().copied().map(glob).collect())
}

fn is_under(inner: Glob, outer: Glob) -> bool {
    GlobSet::new(&[inner, outer]).containments(|inner, _| inner == 0) == [(0, 1)]
}

#[test]
fn each_construct_accepts_what_the_manual_says() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("*", &["", "a", ".env", "a\nb", "."], &["a/b", "/"]),
        ("?", &["a", "ä", "😀", "\n"], &["", "ab", "/"]),
        ("[a-c]", &["a", "c"], &["d", "A", "ab"]),
        ("[!a]", &["b", "ä", "\n"], &["a", "/", ""]),
        ("[^a]", &["b", "^"], &["a"]),
        ("a[+-9]b", &["a.b", "a0b"], &["a/b"]),
        ("[]a-]", &["]", "a", "-"], &["b"]),
        ("app/[[]id]/[*]", &["app/[id]/*"], &["app/i/*", "app/[id]/x"]),
        ("*.{rs,{c,h}pp,}", &["a.rs", "a.hpp", "a."], &["a.pp", "d/a.rs"]),
        ("{[,}],b}", &[",", "}", "b"], &["[", ""]),
        ("a/**", &["a", "a/", "a/b/c", "a/\n"], &["ab", "b/a"]),
        ("**/x", &["x", "/etc/x", "a\n/x"], &["ax", "x/a", "x\n"]),
        ("a/**/**/b", &["a/b", "a/x/y/b"], &["ab", "a/xb", "ax/b"]),
        ("**", &["", "/", "a/b"], &[]),
        ("/etc/**", &["/etc", "/etc/passwd"], &["etc/passwd"]),
        (".", &["."], &["a"]),
        ("", &[""], &["a"]),
        ("a+(b)|$ #~&,", &["a+(b)|$ #~&,"], &["aab"]),
        (r"C:\dir", &[r"C:\dir"], &["C:dir"]),
        ("cafe\u{301}/[e\u{301}-ü]", &["café/ö"], &["cafe/e"]),
    ];
    for &(source, accepted, refused) in cases {
        let regex = Regex::new(glob(source).regex()).unwrap();
        let set = GlobSet::new(&[glob(source)]);
        for text in accepted.iter().chain(refused) {
            let expected = accepted.contains(text);
            assert_eq!(regex.is_match(text), expected, "regex of `{source}` on {text:?}");
            assert_eq!(set.accepting(text) == [0], expected, "`{source}` on {text:?}");
        }
    }
}

#[test]
fn errors_point_at_the_fault() {
    let cases = [
        ("src/**.rs", "**", "whole segment"),
        ("ä**/b", "**", "whole segment"),
        ("***", "***", "whole segment"),
        ("{**,a}", "**", "whole segment"),
        ("{a/b,c}", "/", "inside braces"),
        ("[!/]", "/", "inside a class"),
        ("./src/*", ".", "never match"),
        ("a/../b", "..", "never match"),
        ("..", "..", "never match"),
        ("{a,b", "{", "never closed"),
        ("{a,b/c", "{", "never closed"),
        ("a[bc", "[", "never closed"),
        ("[]", "[", "never closed"),
        ("{a,b}}", "}", "closes nothing"),
        ("${HOME}/x", "{HOME}", "two alternatives"),
        ("[ü-ä]", "ü-ä", "backwards"),
        ("[[:alpha:]]", "[[:alpha:]", "named classes"),
        ("[!\0-\u{10ffff}]", "[!\0-\u{10ffff}]", "no character"),
        (&"{a,".repeat(17), "{", "16 deep"),
    ];
    for (source, fault, message) in cases {
        let error = Glob::parse(source).unwrap_err();
        assert_eq!(&source[error.range], fault, "{source}");
        assert!(error.message.contains(message) && error.help.is_some(), "{source}: {}", error.message);
    }
}

#[test]
fn habits_from_other_tools_get_a_warning() {
    let fault = |source: &'static str| Glob::lint(source).map(|warning| &source[warning.range]);
    assert_eq!(fault("vendor/"), Some("/"));
    assert_eq!(fault("!*.md"), Some("!"));
    assert_eq!(fault(r"app/\[id\]"), Some(r"\["));
    for source in ["vendor/**", "/", "https://example.com/", "rm -rf /", r"C:[\]*"] {
        assert_eq!(fault(source), None, "{source}");
    }
}

#[test]
fn the_largest_globs_fit_the_default_regex_limits() {
    let longest = "?".repeat(MAX_GLOB_BYTES);
    assert!(Regex::new(glob(&longest).regex()).is_ok());
    assert!(Glob::parse(&(longest + "a")).unwrap_err().message.contains("4096 bytes"));

    let nested = format!("{}b{}", "{a,x*".repeat(16), "}y".repeat(16));
    let stairs = (0..300).map(|length| glob(&format!("{}{nested}", "c".repeat(length))));
    assert!(Regex::new(Glob::union(stairs.step_by(5).collect()).regex()).is_ok());
}

#[test]
fn a_union_accepts_what_any_member_does_in_any_order() {
    let both = union(&["**/keys/*.pem", "old/keys/**"]);
    assert_eq!(both.regex(), union(&["old/keys/**", "**/keys/*.pem", "old/keys/**"]).regex());

    let set = GlobSet::new(&[both, union(&[])]);
    assert_eq!(set.accepting("keys/a.pem"), [0]);
    assert_eq!(set.accepting("old/keys"), [0]);
    assert_eq!(set.accepting(""), [0; 0]);
    assert!(!Regex::new(union(&[]).regex()).unwrap().is_match(""));
    assert_eq!(set.containments(|_, _| true), [(1, 0)]);
}

#[test]
fn literals_are_as_long_as_is_sound() {
    let cases: &[(&str, &str)] = &[
        ("vault/**", "vault"),
        ("**/.env*", ".env"),
        ("**/.env.example", ".env.example"),
        ("a/**/main.rs", "/main.rs"),
        ("*delete*", "delete"),
        ("crm_*_büro", "_büro"),
        ("{a,b}?", ""),
    ];
    for &(source, literal) in cases {
        assert_eq!(glob(source).literal(), literal);
    }
}

#[test]
fn containment_is_about_the_texts_and_not_the_spelling() {
    let strictly_under = [
        ("**/.env.example", "**/.env*"),
        ("a/*/c", "a/**/c"),
        ("[a-m]x", "[!z]?"),
        ("a", "a/**"),
        ("[!ä]", "?"),
        ("{a,b,c,d,e}", "{a,b,c,d,e,f}"),
    ];
    for (inner, outer) in strictly_under {
        assert!(is_under(glob(inner), glob(outer)), "{inner} under {outer}");
        assert!(!is_under(glob(outer), glob(inner)), "{outer} not under {inner}");
    }
    // The last pair differs only on `./x`, which no glob accepts.
    for (left, right) in [("*?", "?*"), ("**/*", "**"), ("[ab]", "{b,a}"), ("*/**", "**"), (".*/x", ".?*/x")]
    {
        assert!(is_under(glob(left), glob(right)) && is_under(glob(right), glob(left)), "{left} and {right}");
    }
    assert!(!is_under(glob("vault/**"), glob("**/*.md")));
    assert!(is_under(glob("?"), union(&["[a-z]", "[!a-z]"])));
}

#[test]
fn long_lists_stay_inside_the_state_limit() {
    for shape in ["**/#/**", "**/*#*", "**/#/**/*.md", "src/**/*.#"] {
        let list =
            Glob::union((100..200).map(|number| glob(&shape.replace('#', &format!("n{number}")))).collect());
        assert!(is_under(list, glob("**")), "{shape}");
    }
}

#[test]
fn past_the_state_limit_a_glob_is_not_under() {
    let pair = |length| is_under(glob(&format!("*a{}", "?".repeat(length))), glob("?*"));
    assert!(pair(8));
    assert!(!pair(40));
}

#[test]
fn no_glob_accepts_a_dot_segment() {
    assert!(!GlobSet::new(&[glob("**")]).accepts(0, "a/../b"));
}

#[test]
fn globs_that_share_a_long_folder_are_not_all_compared() {
    let sources = (0..300).flat_map(|number| {
        [format!("services/application/*/n{number}/**"), format!("services/application/*/n{number}/*.md")]
    });
    let set = GlobSet::new(&sources.map(|source| glob(&source)).collect::<Vec<_>>());
    let asked = std::cell::Cell::new(0);
    let pairs = set.containments(|_, _| {
        asked.set(asked.get() + 1);
        true
    });
    assert_eq!(pairs, (0..300).map(|number| (2 * number + 1, 2 * number)).collect::<Vec<_>>());
    assert!(asked.get() < 3000, "{} of 359,400 pairs were looked at", asked.get());
}
