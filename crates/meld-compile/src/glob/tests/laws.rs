//! Seeded laws, against a matcher that backtracks over the glob's text.

use ddic_engine::has_dot_segment;
use fastrand::Rng;
use regex_automata::meta::Regex;

use super::{GlobSet, union};

fn naive(glob: &[&str], text: &[&str]) -> bool {
    match (glob, text) {
        (["**", rest @ ..], _) => (0..=text.len()).any(|skipped| naive(rest, &text[skipped..])),
        ([first, rest @ ..], [segment, after @ ..]) => naive_segment(first, segment) && naive(rest, after),
        _ => glob.is_empty() && text.is_empty(),
    }
}

/// Reads only what `random_glob` writes: flat braces, and classes of plain characters.
fn naive_segment(glob: &str, text: &str) -> bool {
    let Some(first) = glob.chars().next() else { return text.is_empty() };
    let rest = &glob[first.len_utf8()..];
    let take = |fits: &dyn Fn(char) -> bool, rest| {
        text.strip_prefix(fits).is_some_and(|after| naive_segment(rest, after))
    };
    match first {
        '*' => naive_segment(rest, text) || take(&|_| true, glob),
        '?' => take(&|_| true, rest),
        '[' => {
            let (members, rest) = rest.split_once(']').unwrap();
            take(&|character| members.contains(character) != members.starts_with('!'), rest)
        }
        '{' => {
            let (alternatives, rest) = rest.split_once('}').unwrap();
            alternatives.split(',').any(|alternative| naive_segment(&format!("{alternative}{rest}"), text))
        }
        _ => take(&|character| character == first, rest),
    }
}

fn random_glob(random: &mut Rng) -> String {
    let pieces = ["a", "a", "b", "ä", ".", "*", "*", "?", "[ab]", "[!a]", "[.ä]", "{a,b}", "{,a.}", "{a*,?}"];
    loop {
        let mut segment = || match random.u8(..8) {
            0..2 => "**".to_owned(),
            2 if random.bool() => String::new(),
            _ => (0..random.usize(1..4)).map(|_| pieces[random.usize(..pieces.len())]).collect(),
        };
        let segments = [segment(), segment(), segment()];
        let segments = &segments[..random.usize(1..=3)];
        let source = segments.join("/");
        if !has_dot_segment(&source)
            && segments.iter().all(|segment| segment == "**" || !segment.contains("**"))
        {
            return source;
        }
    }
}

/// Random globs, a quarter of them unions, and every short text with some longer ones.
struct Sample {
    sources: Vec<Vec<String>>,
    globs: Vec<super::Glob>,
    texts: Vec<String>,
}

impl Sample {
    fn new(seed: u64) -> Sample {
        let mut random = Rng::with_seed(seed);
        let sources: Vec<Vec<String>> = (0..100)
            .map(|index| (0..if index % 4 == 0 { 3 } else { 1 }).map(|_| random_glob(&mut random)).collect())
            .collect();
        let globs = sources
            .iter()
            .map(|sources| union(&sources.iter().map(String::as_str).collect::<Vec<_>>()))
            .collect();
        let alphabet = ['a', 'b', 'ä', '.', '/', '\n'];
        let mut texts = vec![String::new()];
        for shorter in 0..43 {
            texts.extend(alphabet.map(|character| format!("{}{character}", texts[shorter])));
        }
        for _ in 0..400 {
            texts.push(
                (0..random.usize(4..9))
                    .map(|_| random.choice(['a', 'a', 'b', 'ä', '.', '/', '/', 'x']).unwrap())
                    .collect(),
            );
        }
        texts.retain(|text| !has_dot_segment(text));
        Sample { sources, globs, texts }
    }

    fn accepts(&self, glob: usize, text: &str) -> bool {
        let segments: Vec<&str> = text.split('/').collect();
        self.sources[glob].iter().any(|source| naive(&source.split('/').collect::<Vec<_>>(), &segments))
    }

    fn table(&self) -> Vec<Vec<bool>> {
        (0..self.globs.len())
            .map(|glob| self.texts.iter().map(|text| self.accepts(glob, text)).collect())
            .collect()
    }
}

#[test]
fn the_regex_and_the_set_agree_with_the_naive_matcher() {
    let sample = Sample::new(1);
    let (table, set) = (sample.table(), GlobSet::new(&sample.globs));
    let regexes: Vec<Regex> = sample.globs.iter().map(|glob| Regex::new(glob.regex()).unwrap()).collect();
    for (index, text) in sample.texts.iter().enumerate() {
        let expected: Vec<usize> = (0..table.len()).filter(|&glob| table[glob][index]).collect();
        let matching: Vec<usize> = (0..table.len()).filter(|&glob| regexes[glob].is_match(text)).collect();
        assert_eq!(matching, expected, "{text:?}");
        assert_eq!(set.accepting(text), expected, "{text:?}");
    }
}

#[test]
fn factoring_a_long_union_changes_nothing() {
    let mut random = Rng::with_seed(8);
    let mut sample = Sample::new(8);
    let (heads, tails) =
        (["a", "ab", "b", "**/a", "**/ä", "*b", "a/b", "?a"], ["", "*", "/**", "*.a", "/**/b", "/*"]);
    for _ in 0..30 {
        let member = |_| [random.choice(heads).unwrap(), random.choice(tails).unwrap()].concat();
        sample.sources[0] = (0..8).map(member).collect();
        let set = GlobSet::new(&[union(&sample.sources[0].iter().map(String::as_str).collect::<Vec<_>>())]);
        for text in &sample.texts {
            assert_eq!(set.accepts(0, text), sample.accepts(0, text), "{:?} on {text:?}", sample.sources[0]);
        }
    }
}

#[test]
fn every_accepted_text_has_the_literal() {
    let mut literals_checked = 0;
    for sample in (2..6).map(Sample::new) {
        for (index, glob) in sample.globs.iter().enumerate() {
            let (source, examples) = (&sample.sources[index], glob.examples());
            for example in &examples {
                assert!(
                    sample.accepts(index, example) && !has_dot_segment(example),
                    "{source:?}: {example:?}"
                );
            }
            for text in sample.texts.iter().chain(&examples).filter(|text| sample.accepts(index, text)) {
                assert!(text.contains(glob.literal()), "{source:?} on {text:?}");
                literals_checked += usize::from(!glob.literal().is_empty());
            }
        }
    }
    assert!(literals_checked > 200, "{literals_checked}");
}

#[test]
fn no_text_escapes_a_containment_and_every_other_pair_has_a_witness() {
    use crate::glob::automaton::{Automaton, Search};

    let sample = Sample::new(6);
    let table = sample.table();
    let pairs = GlobSet::new(&sample.globs).containments(|_, _| true);
    assert!(pairs.len() > 500, "{}", pairs.len());
    let automata: Vec<Automaton> = sample.globs.iter().map(|glob| Automaton::new(glob).unwrap()).collect();
    for (inner, outer) in (0..100).flat_map(|inner| (0..100).map(move |outer| (inner, outer))) {
        let names = (&sample.sources[inner], &sample.sources[outer]);
        let is_under = inner == outer || pairs.binary_search(&(inner, outer)).is_ok();
        if table[inner].iter().zip(&table[outer]).any(|(&inner, &outer)| inner && !outer) {
            assert!(!is_under, "{names:?}");
        } else if !is_under {
            let Some(Search::Found(text)) = automata[inner].search(&automata[outer]) else {
                panic!("{names:?}")
            };
            assert!(sample.accepts(inner, &text) && !sample.accepts(outer, &text), "{names:?} on {text:?}");
            assert!(!has_dot_segment(&text), "{names:?} on {text:?}");
        }
    }
}
