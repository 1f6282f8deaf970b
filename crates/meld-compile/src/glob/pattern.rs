//! One parsed glob, and what can be read off it without an automaton.

use std::collections::BTreeSet;

pub(super) const EXAMPLE_STYLES: usize = 4;

/// Characters to put in an example, best first.
pub(super) const READABLE: &str = "xyzabcdefghijklmnopqrstuvw0123456789XYZABCDEFGHIJKLMNOPQRSTUVW_-+=~@";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern(pub(super) Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Piece {
    Character(char),
    /// One character of these inclusive ranges, which are sorted, not empty, and without `/`.
    Class(Vec<(char, char)>),
    /// Any text without `/`.
    Star,
    Choice(Vec<Pattern>),
    /// `**/`: nothing, or any text that ends in `/`. It stands first or after a `/`.
    Directories,
    /// `/**`: nothing, or any text that starts with `/`. It stands last.
    Descendants,
}

impl Pattern {
    /// Runs of plain characters that every accepted text contains.
    pub(super) fn runs(&self) -> Vec<String> {
        let mut runs = Vec::new();
        let mut run = String::new();
        for (position, piece) in self.0.iter().enumerate() {
            if let Piece::Character(character) = piece {
                run.push(*character);
                continue;
            }
            runs.push(std::mem::take(&mut run));
            // Whether or not `**/` takes any text, a `/` comes just before what follows it.
            if *piece == Piece::Directories && position > 0 {
                run.push('/');
            }
        }
        runs.push(run);
        runs.retain(|run| !run.is_empty());
        runs
    }

    /// Sets of texts, such that every accepted text contains a member of each set.
    pub(super) fn clues(&self) -> Vec<Vec<String>> {
        let longest_run = |pattern: &Pattern| pattern.runs().into_iter().max_by_key(String::len);
        let choices = self.0.iter().filter_map(|piece| match piece {
            Piece::Choice(alternatives) => alternatives.iter().map(longest_run).collect(),
            _ => None,
        });
        self.runs().into_iter().map(|run| vec![run]).chain(choices).collect()
    }

    /// A text that fits. Styles differ as much as they can, so that a narrower glob misses one of them.
    pub(super) fn example(&self, style: usize) -> String {
        let fill = |texts: [&str; EXAMPLE_STYLES]| texts[style].to_owned();
        let part = |piece: &Piece| match piece {
            Piece::Character(character) => character.to_string(),
            Piece::Class(ranges) => {
                let is_member =
                    |character: &char| ranges.iter().any(|&(low, high)| (low..=high).contains(character));
                let readable: Vec<char> = READABLE.chars().filter(is_member).collect();
                match readable.len() {
                    0 => ranges[style % ranges.len()].1.to_string(),
                    count => readable[style * (count - 1) / (EXAMPLE_STYLES - 1)].to_string(),
                }
            }
            Piece::Star => fill(["x", "", "Q7", "a-b.c"]),
            Piece::Choice(alternatives) => alternatives[style % alternatives.len()].example(style),
            Piece::Directories => fill(["", "", "x/y/z/", "Q7/"]),
            Piece::Descendants => fill(["/x", "", "/x/y/z", "/Q7"]),
        };
        self.0.iter().map(part).collect()
    }

    /// Adds the plain characters, and the code points at which a class starts or stops accepting.
    pub(super) fn collect_alphabet(&self, plain: &mut BTreeSet<char>, edges: &mut BTreeSet<u32>) {
        for piece in &self.0 {
            match piece {
                Piece::Character(character) => {
                    plain.insert(*character);
                }
                Piece::Class(ranges) => {
                    edges.extend(ranges.iter().flat_map(|&(low, high)| [low.into(), u32::from(high) + 1]));
                }
                Piece::Choice(alternatives) => {
                    alternatives.iter().for_each(|pattern| pattern.collect_alphabet(plain, edges));
                }
                Piece::Star | Piece::Directories | Piece::Descendants => {}
            }
        }
    }
}
