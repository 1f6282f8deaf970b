//! All 216 ways for two norms to meet on one action.
//!
//! The expected values come from [`Cell::expected`], which uses neither evaluator.

use std::cmp::Ordering;

use ddic_engine::Modality::{Forbidden, Obligatory, Permitted};
use ddic_engine::{Decision, Modality, Reason, Request};
use meld_evidence::differential::load;
use meld_evidence::{Outcome, RuleText};

const MODALITIES: [[Modality; 2]; 6] = [
    [Permitted, Permitted],
    [Permitted, Obligatory],
    [Permitted, Forbidden],
    [Obligatory, Obligatory],
    [Obligatory, Forbidden],
    [Forbidden, Forbidden],
];
const AXIOMS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];
const RELATIONS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

/// Each relation is that of the first norm to the second.
#[derive(Clone, Copy, Debug)]
struct Cell {
    modalities: [Modality; 2],
    depth: Ordering,
    axioms: [bool; 2],
    rank: Ordering,
}

impl Cell {
    fn all() -> Vec<Cell> {
        let mut cells = Vec::new();
        for modalities in MODALITIES {
            for depth in RELATIONS {
                for axioms in AXIOMS {
                    cells.extend(RELATIONS.map(|rank| Cell { modalities, depth, axioms, rank }));
                }
            }
        }
        cells
    }

    /// The two norms stand on lines 1 and 2.
    fn rules(self) -> RuleText {
        let norm = |index: usize, wins: Ordering| {
            let role = if self.depth == wins { "nurse" } else { "staff" };
            let code = if self.rank == wins { "Law" } else { "House" };
            let head = match self.modalities[index] {
                Permitted => "permittedToDo",
                Obligatory => "oughtToDo",
                Forbidden => "forbiddenToDo",
            };
            if self.axioms[index] {
                format!("({head} {role} read)")
            } else {
                format!("({head}-WRT {code} {role} read)")
            }
        };
        let vocabulary = ["(genls nurse staff)", "(codePrevalence Law House)"].map(String::from);
        RuleText::from_forms([[norm(0, Ordering::Greater), norm(1, Ordering::Less)], vocabulary].concat())
    }

    /// The reason, and the lines of the norms that win. With none, it is undecidable.
    fn expected(self) -> (Reason, &'static [u32]) {
        let agree = (self.modalities[0] == Forbidden) == (self.modalities[1] == Forbidden);
        match (self.axioms, agree, self.depth, self.rank) {
            ([true, true], true, ..) => (Reason::MoralAxiom, &[1, 2]),
            ([true, true], false, ..) => (Reason::ContradictoryAxioms, &[]),
            ([true, false], ..) => (Reason::MoralAxiom, &[1]),
            ([false, true], ..) => (Reason::MoralAxiom, &[2]),
            (_, true, ..) => (Reason::Uncontested, &[1, 2]),
            (_, _, Ordering::Greater, _) => (Reason::Specificity, &[1]),
            (_, _, Ordering::Less, _) => (Reason::Specificity, &[2]),
            (.., Ordering::Greater) => (Reason::Prevalence, &[1]),
            (.., Ordering::Less) => (Reason::Prevalence, &[2]),
            (.., Ordering::Equal) => (Reason::UnresolvedConflict, &[]),
        }
    }
}

#[test]
fn all_216_combinations_of_two_norms() {
    let (cells, request) = (Cell::all(), Request::new("nurse", "read"));
    assert_eq!(cells.len(), 216);
    for cell in cells {
        let (reason, lines) = cell.expected();
        let winners: Vec<Modality> = lines.iter().map(|&line| cell.modalities[line as usize - 1]).collect();
        let decision = match winners.first() {
            None => Decision::Undecidable,
            Some(Forbidden) => Decision::Forbidden,
            Some(_) => Decision::Permitted,
        };
        let expected = (decision, reason, winners.contains(&Obligatory), lines.to_vec());
        let (bundle, reference) = load(&cell.rules()).unwrap();
        let outcomes =
            [("engine", Outcome::from(&bundle.explain(&request))), ("reference", reference.decide(&request))];
        for (evaluator, Outcome { decision, reason, obligatory, winning, .. }) in outcomes {
            let lines: Vec<u32> = winning.iter().map(|&(_, line)| line).collect();
            assert_eq!(
                (decision, reason, obligatory, lines),
                expected,
                "the {evaluator}, in {cell:?}\n{}",
                cell.rules()
            );
        }
    }
}
