//! The hierarchy, and which norm defeats which, as a Mermaid flowchart.

use std::collections::{BTreeMap, BTreeSet};

use ddic_engine::{Norm, Reason};

use crate::Rules;
use crate::space::{Gap, Region, Space, Visitor, walk};

/// Mermaid itself draws far fewer.
const MOST_DUELS: usize = 10_000;
const LONGEST_LABEL: usize = 120;

impl Rules<'_> {
    /// Two norms are joined if a request by one named agent makes both apply. An opaque condition is taken to hold.
    pub fn graph(&self) -> String {
        let mut lines = vec!["flowchart BT".to_owned(), "  subgraph hierarchy".to_owned()];
        let edges: BTreeSet<(u32, u32)> =
            self.program.edges.iter().map(|edge| (edge.child, edge.parent)).collect();
        let names: BTreeSet<u32> = edges.iter().flat_map(|&(child, parent)| [child, parent]).collect();
        lines.extend(
            names.iter().map(|&name| format!("    n{name}([\"{}\"])", label(self.program.text(name)))),
        );
        lines.extend(edges.iter().map(|(child, parent)| format!("    n{child} --> n{parent}")));
        lines.extend(["  end".to_owned(), "  subgraph rules".to_owned()]);

        let mut duels = Duels(BTreeMap::new());
        let gaps = walk(&Space::new(&[self]), &mut duels);
        let norms: BTreeSet<&Norm<'_>> = duels.0.keys().flat_map(|(one, other)| [one, other]).collect();
        lines.extend(norms.into_iter().map(|norm| {
            let place = label(&format!("{}:{}", norm.file(), norm.line()));
            format!("    r{}[\"{place}<br>{}\"]", self.place(norm), label(&norm.to_string()))
        }));
        lines.extend(duels.0.iter().map(|((allowance, ban), [allowed, banned])| {
            let (allowance, ban) = (self.place(allowance), self.place(ban));
            match (allowed, banned) {
                (Some(reason), _) => format!("    r{allowance} ==>|defeats by {reason}| r{ban}"),
                (_, Some(reason)) => format!("    r{ban} ==>|defeats by {reason}| r{allowance}"),
                _ => format!("    r{allowance} -.-|ties with| r{ban}"),
            }
        }));
        lines.push("  end".to_owned());
        if duels.0.len() >= MOST_DUELS || gaps.iter().any(|(gap, _)| *gap == Gap::Size) {
            lines.push("  cut[\"More rules meet than are shown\"]".to_owned());
        }
        lines.join("\n") + "\n"
    }
}

/// Text that Mermaid shows as it is. All that could be syntax, HTML or Markdown becomes an entity.
fn label(text: &str) -> String {
    let spell = |character: char| match character {
        _ if character.is_alphanumeric() || " ()-./?:".contains(character) => character.to_string(),
        _ if character.is_control() => " ".to_owned(),
        _ => format!("#{};", character as u32),
    };
    let cut = if text.chars().nth(LONGEST_LABEL).is_some() { "…" } else { "" };
    text.chars().take(LONGEST_LABEL).map(spell).collect::<String>() + cut
}

/// For each allowance and prohibition that meet, why the one or the other wins.
struct Duels<'a>(BTreeMap<(Norm<'a>, Norm<'a>), [Option<Reason>; 2]>);

impl<'a> Duels<'a> {
    fn new_pairs(&self, region: &Region<'a, '_>) -> impl Iterator<Item = (Norm<'a>, Norm<'a>)> {
        let rules =
            region.members.iter().filter(|member| !member.is_doubtful).map(|member| region.rule(member));
        let (bans, allowances): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.is_ban());
        let bans: Vec<Norm<'a>> = bans.iter().filter_map(|rule| rule.norm).collect();
        let pairs = allowances
            .into_iter()
            .filter_map(|rule| rule.norm)
            .flat_map(move |allowance| bans.clone().into_iter().map(move |ban| (allowance, ban)));
        pairs.filter(|(allowance, ban)| {
            allowance.layer() == ban.layer() && !self.0.contains_key(&(*allowance, *ban))
        })
    }
}

impl<'a> Visitor<'a> for Duels<'a> {
    const WITH_ROLES: bool = false;
    const WORK: (usize, usize) = (500_000, 1_000);

    fn wants(&mut self, region: &Region<'a, '_>) -> bool {
        self.0.len() < MOST_DUELS && (!region.has_action() || self.new_pairs(region).next().is_some())
    }

    fn visit(&mut self, region: &Region<'a, '_>) {
        for request in region.requests(false) {
            let opaque = region.members.iter().filter(|member| member.demands.is_opaque);
            let opaque: BTreeSet<Norm<'a>> = opaque.filter_map(|member| region.rule(member).norm).collect();
            let applies = |norm: &Norm<'a>| opaque.contains(norm) || norm.applies_to(&request) == Some(true);
            let met = self.new_pairs(region).filter(|(allowance, ban)| applies(allowance) && applies(ban));
            for (allowance, ban) in met.take(MOST_DUELS).collect::<Vec<_>>() {
                self.0.insert((allowance, ban), [allowance.beats(&ban), ban.beats(&allowance)]);
            }
        }
    }
}
