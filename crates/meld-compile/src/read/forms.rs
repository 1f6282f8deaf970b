//! Every form of the language, and its shape.

use ddic_engine::Modality::{self, Forbidden, Obligatory, Permitted};

/// What a form's first word stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Norm(Modality, Style),
    Check(CheckForm),
    Under,
    /// Like `Under`, and introduces its first name as a predicate.
    Instance,
    Over,
    Intersection,
    Parameter,
    RequiredContext,
    Prevalence,
    Before,
    Case,
    SchemaVersion,
    Sequence,
    Aggregate,
    Within,
    Precondition,
    Expect,
    Scenario,
    Define,
    NoEffect,
}

/// The arguments that a norm takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Defeasible,
    Axiom,
    ForEveryone,
    Dated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CheckForm {
    Approval,
    Rate,
    Budget,
    Screen,
    Style,
}

/// One form of the language.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// Its first word.
    pub name: &'static str,
    /// Its arguments, as the manual writes them.
    pub arguments: &'static str,
    pub(super) meaning: Meaning,
}

const fn form(name: &'static str, arguments: &'static str, meaning: Meaning) -> Form {
    Form { name, arguments, meaning }
}

const fn norm(name: &'static str, modality: Modality, style: Style) -> Form {
    let arguments = match style {
        Style::Defeasible => "code agent action",
        Style::Axiom => "agent action",
        Style::ForEveryone => "action",
        Style::Dated => "agent action situation time",
    };
    form(name, arguments, Meaning::Norm(modality, style))
}

const fn inert(name: &'static str) -> Form {
    form(name, "…", Meaning::NoEffect)
}

/// The forms, the commonest first. Cyc's numbered `arg…` forms are accepted besides.
pub const FORMS: &[Form] = &[
    norm("permittedToDo-WRT", Permitted, Style::Defeasible),
    norm("forbiddenToDo-WRT", Forbidden, Style::Defeasible),
    norm("oughtToDo-WRT", Obligatory, Style::Defeasible),
    form("isa", "member kind", Meaning::Instance),
    form("genls", "narrower broader", Meaning::Under),
    norm("permittedToDo", Permitted, Style::Axiom),
    norm("forbiddenToDo", Forbidden, Style::Axiom),
    norm("oughtToDo", Obligatory, Style::Axiom),
    norm("permittedToBe", Permitted, Style::ForEveryone),
    norm("forbiddenToBe", Forbidden, Style::ForEveryone),
    norm("oughtToBe", Obligatory, Style::ForEveryone),
    norm("testimony-optional", Permitted, Style::Dated),
    norm("testimony-forbidden", Forbidden, Style::Dated),
    norm("testimony-obligatory", Obligatory, Style::Dated),
    norm("belief-optional", Permitted, Style::Dated),
    norm("belief-forbidden", Forbidden, Style::Dated),
    norm("belief-obligatory", Obligatory, Style::Dated),
    form("expect", "verdict agent action", Meaning::Expect),
    form("scenario", "\"name\" step …", Meaning::Scenario),
    form("define", "(name ?parameter …) body", Meaning::Define),
    form("actionParameter", "action name Type", Meaning::Parameter),
    form("requiredContext", "action key [Type]", Meaning::RequiredContext),
    form("codePrevalence", "Highest Next …", Meaning::Prevalence),
    form("genlPreds", "narrower broader", Meaning::Under),
    form("narrowerThan", "narrower broader", Meaning::Under),
    form("behavior-subsumes", "narrower broader", Meaning::Under),
    form("context-subsumes", "narrower broader", Meaning::Under),
    form("broaderThan", "broader narrower", Meaning::Over),
    form("behavior-intersects", "one other both", Meaning::Intersection),
    form("context-intersects", "one other both", Meaning::Intersection),
    form("before", "earlier later", Meaning::Before),
    form("case", "Microtheory", Meaning::Case),
    form("aegis-schema-version", "version", Meaning::SchemaVersion),
    form("obligateSequence", "earlier later", Meaning::Sequence),
    form("obligate-sequence", "earlier later", Meaning::Sequence),
    form("forbidAggregate", "action most", Meaning::Aggregate),
    form("forbid-aggregate", "action most", Meaning::Aggregate),
    form("obligateWithin", "action seconds", Meaning::Within),
    form("obligate-within", "action seconds", Meaning::Within),
    form("requirePrecondition", "action (key value)", Meaning::Precondition),
    form("require-precondition", "action (key value)", Meaning::Precondition),
    form("requireApproval", "agent action", Meaning::Check(CheckForm::Approval)),
    form("limitRate", "agent action :max calls :per seconds [:key value]", Meaning::Check(CheckForm::Rate)),
    form(
        "limitBudget",
        "agent action :max amount [:per seconds] [:cost value] [:key value]",
        Meaning::Check(CheckForm::Budget),
    ),
    form("screenContent", "agent action :pii (kind …)", Meaning::Check(CheckForm::Screen)),
    form("styleGate", "agent action :profile file [:mode mode]", Meaning::Check(CheckForm::Style)),
    inert("comment"),
    inert("sharedNotes"),
    inert("negationPreds"),
    inert("typeGenls"),
    inert("quotedIsa"),
    inert("resultIsa"),
    inert("resultGenl"),
    inert("arity"),
    inert("genlMt"),
    inert("singleEntryFormatInArgs"),
    inert("functionCorrespondingPredicate-Canonical"),
    inert("actionDescription"),
    inert("actionSynonym"),
    inert("notToBeConfusedWith"),
    inert("before-or-equal"),
    inert("between-inclusive"),
    inert("norm-id"),
    inert("source-id"),
];

impl Form {
    pub(super) fn named(name: &str) -> Option<Form> {
        FORMS
            .iter()
            .find(|form| form.name == name)
            .copied()
            .or_else(|| is_cyc_argument_form(name).then_some(inert("arg…")))
    }

    /// Whether it is only accepted, and changes no verdict.
    pub fn has_no_effect(&self) -> bool {
        self.meaning == Meaning::NoEffect
    }

    pub(super) fn is_norm(name: &str) -> bool {
        Form::named(name).is_some_and(|form| matches!(form.meaning, Meaning::Norm(..) | Meaning::Check(_)))
    }

    pub(super) fn shape(&self) -> String {
        format!("({} {})", self.name, self.arguments)
    }
}

fn is_cyc_argument_form(name: &str) -> bool {
    name.starts_with("arg") && ["Isa", "Genl", "Format"].iter().any(|ending| name.ends_with(ending))
}

/// Why a form that a reader might expect is refused, whatever the rule base introduces with `isa`.
pub(super) fn refusal(name: &str) -> Option<&'static str> {
    match name {
        "default-rule" | "defeasible-rule" | "priority" => Some(INHERITANCE),
        _ if name.starts_with("not-") => Some(INHERITANCE),
        _ => None,
    }
}

/// Help with an unknown form that is no slip of the pen. Words of other policy languages get MELD's own:
/// advising `isa` for them would make a ban vanish.
pub(super) fn advice(name: &str) -> String {
    const WORDS: [(&str, &[&str]); 3] = [
        ("forbiddenToDo", &["forbid", "deny", "denied", "prohibit", "disallow", "block", "never"]),
        ("permittedToDo", &["permit", "allow", "grant"]),
        ("oughtToDo", &["ought", "obligatory", "obligation", "oblige"]),
    ];
    if matches!(name, "given" | "stub") {
        return format!("`{name}` is a step of a `(scenario \"name\" …)`");
    }
    let name = name.to_lowercase();
    match WORDS.iter().find(|(_, starts)| starts.iter().any(|start| name.starts_with(start))) {
        Some((form, _)) => {
            format!("a rule is `({form}-WRT code agent action)`, or `({form} agent action)` for an axiom")
        }
        None => {
            "a predicate of your own must be introduced with `isa`, and has no effect on verdicts".to_owned()
        }
    }
}

const INHERITANCE: &str = "inheritance is built in: state the rules and the hierarchy, and settle conflicts with \
                           `codePrevalence` or `:overrides`";
