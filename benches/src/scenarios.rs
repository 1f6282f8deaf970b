//! Rule bases that the peers cannot express, each made to strain one part of the engine.

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use ddic_engine::{Bundle, Request, Verdict};
use fastrand::Rng;
use meld_compile::RuleBase;

use crate::meld::{answer_of, compile};
use crate::workload::Answer::{self, Forbidden, Permitted, Undecidable, Unmatched};

/// A way to write rules and requests, at any size from 8 up.
pub struct Scenario {
    /// What it strains.
    pub name: &'static str,
    /// The size that it is measured at.
    pub size: usize,
    /// How many requests a pass decides.
    pub requests: usize,
    /// The target for its time against that of a small one, if it has one.
    pub max_growth: Option<f64>,
    /// The answers that its requests get, in equal shares.
    mix: &'static [Answer],
    write: fn(usize) -> Draft,
}

/// Every scenario.
pub const SCENARIOS: [Scenario; 6] = [
    Scenario {
        name: "globs on one action",
        size: 1_000,
        requests: 2_048,
        mix: USUAL_MIX,
        max_growth: Some(3.0),
        write: globs,
    },
    Scenario {
        name: "rules that all apply",
        size: 1_000,
        requests: 12,
        mix: &[Permitted, Forbidden, Undecidable],
        max_growth: Some(100.0),
        write: all_apply,
    },
    Scenario {
        name: "levels of hierarchy",
        size: 1_000,
        requests: 2_048,
        mix: USUAL_MIX,
        max_growth: None,
        write: deep_hierarchy,
    },
    Scenario {
        name: "sibling roles",
        size: 10_000,
        requests: 2_048,
        mix: USUAL_MIX,
        max_growth: None,
        write: wide_hierarchy,
    },
    Scenario {
        name: "rules with conditions",
        size: 1_000,
        requests: 2_048,
        mix: &[Permitted, Forbidden, Unmatched, Undecidable],
        max_growth: None,
        write: conditions,
    },
    Scenario {
        name: "rules in three layers",
        size: 1_000,
        requests: 2_048,
        mix: USUAL_MIX,
        max_growth: None,
        write: three_layers,
    },
];

const USUAL_MIX: &[Answer] = &[Permitted, Permitted, Forbidden, Unmatched];

/// Makes a request that should get the given answer.
type CaseMaker = Box<dyn Fn(Answer, &mut Rng) -> Case>;

/// A scenario's texts, one for each layer, and its requests.
struct Draft {
    layers: Vec<String>,
    case: CaseMaker,
}

#[derive(Debug)]
struct Case {
    agent: String,
    action: String,
    argument: String,
    amount: Option<i64>,
    channel: Option<&'static str>,
}

impl Case {
    fn new(agent: impl Into<String>, action: impl Into<String>, argument: impl Into<String>) -> Case {
        Case {
            agent: agent.into(),
            action: action.into(),
            argument: argument.into(),
            amount: None,
            channel: None,
        }
    }

    fn decide(&self, bundle: &Bundle) -> Verdict {
        let mut request = Request::new(self.agent.as_str(), self.action.as_str()).arg(self.argument.as_str());
        if let Some(amount) = self.amount {
            request = request.arg(amount);
        }
        if let Some(channel) = self.channel {
            request = request.context("channel", channel);
        }
        bundle.decide(&request)
    }
}

/// A compiled scenario, with requests that are known to get their right answers.
pub struct Prepared {
    bundle: Bundle,
    cases: Vec<Case>,
}

impl Scenario {
    /// Compiles the scenario, and fails unless each request gets the answer that it was made for.
    pub fn prepare(&self, size: usize) -> Result<Prepared> {
        let draft = (self.write)(size);
        let mut rule_base = RuleBase::default();
        for (number, text) in draft.layers.iter().enumerate() {
            rule_base
                .add_layer(&format!("layer-{number}"), [(format!("{number}.meld").as_str(), text.as_str())]);
        }
        let bundle = compile(&rule_base).context(self.name)?;
        let mut random = Rng::with_seed(3);
        let mut answers: Vec<Answer> = self.mix.iter().copied().cycle().take(self.requests).collect();
        random.shuffle(&mut answers);
        let mut cases = Vec::new();
        for answer in answers {
            let case = (draft.case)(answer, &mut random);
            let verdict = case.decide(&bundle);
            ensure!(
                answer_of(verdict) == answer,
                "{}: {case:?} should be {answer:?}, not {verdict:?}",
                self.name
            );
            cases.push(case);
        }
        Ok(Prepared { bundle, cases })
    }
}

impl Prepared {
    /// Builds every request and decides it.
    pub fn pass(&self) {
        for case in &self.cases {
            let _ = black_box(black_box(case).decide(&self.bundle));
        }
    }
}

/// `header`, then `forms` for each number below `count`.
fn repeated(header: &str, count: usize, forms: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..count).map(forms)).map(|text| text + "\n").collect()
}

/// A quarter of the globs start with `**`, so that no index of prefixes can pass them over.
fn globs(size: usize) -> Draft {
    let services = size / 4;
    let header = "(codePrevalence Security Project) (actionParameter read path Path) (isa assistant tool)";
    let text = repeated(header, services, |service| {
        format!(
            r#"(permittedToDo-WRT Project tool (read (glob "services/svc{service}/**")))
            (permittedToDo-WRT Project tool (read (glob "docs/svc{service}/*.md")))
            (forbiddenToDo-WRT Security tool (read (glob "services/svc{service}/**/*.{{key,pem}}")))
            (forbiddenToDo-WRT Security tool (read (glob "**/secret{service}.*")))"#
        )
    });
    let case = move |answer, random: &mut Rng| {
        let (service, file) = (random.usize(..services), random.usize(..services));
        let path = match (answer, random.bool()) {
            (Permitted, true) => format!("services/svc{service}/src/handlers/route{file}.rs"),
            (Permitted, false) => format!("docs/svc{service}/page{file}.md"),
            (Forbidden, true) => format!("services/svc{service}/deploy/host{file}.pem"),
            (Forbidden, false) => format!("services/svc{service}/config/secret{file}.yaml"),
            _ => format!("docs/svc{service}/images/figure{file}.png"),
        };
        Case::new("assistant", "read", path)
    };
    Draft { layers: vec![text], case: Box::new(case) }
}

/// Each of three actions has `size` norms, half of them bans, and the agent holds every role that they name.
fn all_apply(size: usize) -> Draft {
    let text = repeated("(codePrevalence High Low) (isa report Document)", size, |role| {
        let (form, codes) = match role % 2 {
            0 => ("permittedToDo-WRT", ["High", "Low", "Low"]),
            _ => ("forbiddenToDo-WRT", ["Low", "High", "Low"]),
        };
        let norms = codes.iter().zip(["publish", "erase", "translate"]);
        let norms = norms.map(|(code, action)| format!("\n({form} {code} role-{role} ({action} report))"));
        format!("(isa ada role-{role}){}", norms.collect::<String>())
    });
    let case = |answer, _: &mut Rng| match answer {
        Permitted => Case::new("ada", "publish", "report"),
        Forbidden => Case::new("ada", "erase", "report"),
        _ => Case::new("ada", "translate", "report"),
    };
    Draft { layers: vec![text], case: Box::new(case) }
}

/// One chain of roles. Each room is open to the top of the chain, and closed from one level downwards.
fn deep_hierarchy(size: usize) -> Draft {
    let text = repeated("(actionParameter enter place Place)", size - 1, |above| {
        let level = above + 1;
        format!(
            "(genls level-{level} level-{above})
            (permittedToDo-WRT House level-0 (enter room-{level}))
            (forbiddenToDo-WRT House level-{level} (enter room-{level}))"
        )
    });
    let case = move |answer, random: &mut Rng| {
        let room = random.usize(1..size);
        let agent = match answer {
            Permitted => format!("level-{}", random.usize(..room)),
            Forbidden => format!("level-{}", random.usize(room..size)),
            _ => "visitor".to_owned(),
        };
        Case::new(agent, "enter", format!("room-{room}"))
    };
    Draft { layers: vec![text], case: Box::new(case) }
}

/// Sibling roles and sibling values. All norms share an action and an argument, so only the role parts them.
fn wide_hierarchy(size: usize) -> Draft {
    let header = "(actionParameter open item Item) (genls document Item) (isa safe Item)";
    let text = repeated(header, size, |number| {
        let form = if number % 2 == 0 { "permittedToDo-WRT" } else { "forbiddenToDo-WRT" };
        format!(
            "(genls team-{number} staff) (isa file-{number} document)
            ({form} House team-{number} (open document))"
        )
    });
    let case = move |answer, random: &mut Rng| {
        let team = random.usize(..size / 2) * 2 + usize::from(answer == Forbidden);
        let item =
            if answer == Unmatched { "safe".to_owned() } else { format!("file-{}", random.usize(..size)) };
        Case::new(format!("team-{team}"), "open", item)
    };
    Draft { layers: vec![text], case: Box::new(case) }
}

/// Four conditions on each action: a range, a list, a regular expression and a context key.
fn conditions(size: usize) -> Draft {
    let actions = size / 4;
    let text = repeated("(codePrevalence Compliance Finance) (isa ada clerk)", actions, |number| {
        let (norm, limit) = (format!("clerk (pay{number} ?payee ?amount) :when"), 1_000 + number);
        format!(
            r#"(actionParameter pay{number} payee Payee) (actionParameter pay{number} amount Amount)
            (permittedToDo-WRT Finance {norm} (and (> ?amount 0) (<= ?amount {limit})))
            (forbiddenToDo-WRT Compliance {norm} (in ?payee (list "Umbra Ltd" "Nadir AG" "Shell {number}")))
            (forbiddenToDo-WRT Compliance {norm} (matches ?payee "^(Casino|Lottery) {number}[a-z]+$"))
            (forbiddenToDo-WRT Compliance {norm} (= (context channel) "email"))"#
        )
    });
    let case = move |answer, random: &mut Rng| {
        let number = random.usize(..actions);
        let mut case =
            Case::new("ada", format!("pay{number}"), format!("Supplier {}", random.usize(..1_000)));
        (case.amount, case.channel) = (Some(random.i64(1..=1_000)), Some("portal"));
        match (answer, random.usize(..3)) {
            (Permitted, _) => {}
            (Forbidden, 0) => case.argument = format!("Shell {number}"),
            (Forbidden, 1) => case.argument = format!("Casino {number}royal"),
            (Forbidden, _) => case.channel = Some("email"),
            (Unmatched, _) => case.amount = Some(random.i64(1_000_000_000..)),
            (Undecidable, _) => case.channel = None,
        }
        case
    };
    Draft { layers: vec![text], case: Box::new(case) }
}

/// The team bans part of what the organisation grants, and the project tries in vain to lift the ban. Both
/// add vocabulary, which makes the layers before them decide again.
fn three_layers(size: usize) -> Draft {
    let (services, agents) = (size / 4, 64);
    let people =
        |name: &str, role: &str| repeated("", agents, |number| format!("(isa {name}-{number} {role})"));
    let header = people("employee", "staff")
        + &people("vendor", "staff")
        + "(genls production Stage) (genls preview Stage)";
    let organisation = repeated(&header, services, |service| {
        format!(
            "(actionParameter deploy{service} stage Stage)
            (permittedToDo-WRT Company staff (deploy{service} production))
            (permittedToDo-WRT Company staff (deploy{service} preview))"
        )
    });
    let team = repeated(&people("vendor", "contractor"), services, |service| {
        format!("(forbiddenToDo-WRT Team contractor (deploy{service} production))")
    });
    let project = repeated(&people("vendor", "maintainer"), services, |service| {
        format!("(permittedToDo-WRT Project maintainer (deploy{service} production))")
    });
    let case = move |answer, random: &mut Rng| {
        let (kind, stage) = match (answer, random.bool()) {
            (Permitted, true) => ("employee", "production"),
            (Permitted, false) => ("vendor", "preview"),
            (Forbidden, _) => ("vendor", "production"),
            _ => ("visitor", "preview"),
        };
        Case::new(
            format!("{kind}-{}", random.usize(..agents)),
            format!("deploy{}", random.usize(..services)),
            stage,
        )
    };
    Draft { layers: vec![organisation, team, project], case: Box::new(case) }
}
