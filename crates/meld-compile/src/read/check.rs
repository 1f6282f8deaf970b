//! Reading checks: approvals, limits, screens and style gates.

use ddic_engine::write::CheckEntry;
use ddic_engine::{CheckKind, Number, Pii, Quoted, StyleMode};
use meld_syntax::{Diagnostic, Kind, Node};

use super::Reader;
use super::forms::{CheckForm, Form};
use super::norm::Scope;
use super::shape::{Call, each, misplaced, one_line};
use crate::program::{Check, ConditionId, Details, Expr, Table, Target, intern};
use crate::style_profile::read_style_profiles;

const MODES: [(&str, StyleMode); 3] =
    [("warn", StyleMode::Warn), ("deny", StyleMode::Deny), ("approval", StyleMode::Approval)];

type Given<'node, 'text> = Option<&'node Node<'text>>;

/// The options of one check, whichever its form takes.
#[derive(Default)]
struct Options<'node, 'text> {
    when: Given<'node, 'text>,
    because: Given<'node, 'text>,
    max: Given<'node, 'text>,
    per: Given<'node, 'text>,
    cost: Given<'node, 'text>,
    key: Given<'node, 'text>,
    pii: Given<'node, 'text>,
    profile: Given<'node, 'text>,
    mode: Given<'node, 'text>,
}

impl<'text> Reader<'_, 'text> {
    pub(super) fn check(
        &mut self,
        node: &Node<'text>,
        call: Call<'_, 'text>,
        form: Form,
        which: CheckForm,
    ) -> Option<()> {
        let (call, written) = call.split_options();
        let errors = self.problems.error_count();
        let options = self.check_options(which, written);
        // A required option that was misspelt is not reported as missing too.
        let are_options_whole = errors == self.problems.error_count();
        let [agent_node, action_node] = self.problems.exactly(call, form.arguments)?;
        let mut scope = Scope::default();
        let agent = self.agent(agent_node, &mut scope);
        let (action, arguments) = self.action(action_node, &mut scope)?;
        scope.action = Some(action);
        let conjuncts = options.when.map_or(Some(Vec::new()), |when| self.condition(when, &scope));
        let because = self.reason(options.because, &scope);
        let limit_key = options.key.map_or(Some(None), |key| self.limit_key(key, &scope, call).map(Some));
        let cost = match options.cost {
            Some(cost) => Some(self.cost(cost, &scope, call)?),
            None => (which == CheckForm::Budget).then(|| Expr::Context("cost".to_owned())),
        };
        let kind = are_options_whole.then(|| self.check_kind(which, &options, call, form))??;

        let (because, reason) = because?;
        let tests = scope.equalities.into_iter().chain(conjuncts?);
        let details = Details {
            source: one_line(node),
            because,
            reason,
            conjuncts: tests.map(|test| ConditionId(intern(&mut self.program.conditions, test))).collect(),
            ..Details::default()
        };
        let (layer, place) = (self.layer.index, self.place(call.span));
        let target =
            Target { layer, agent: agent?, action, arguments, place, details: Some(Box::new(details)) };
        let entry = CheckEntry {
            key: key(&kind, [agent_node, action_node], &options),
            kind,
            cost,
            limit_key: limit_key?,
        };
        self.program.checks.push(Check { target, entry, span: call.span });
        Some(())
    }

    fn check_options<'node>(
        &mut self,
        which: CheckForm,
        nodes: &'node [Node<'text>],
    ) -> Options<'node, 'text> {
        let mut options = Options::default();
        let Options { when, because, max, per, cost, key, pii, profile, mode } = &mut options;
        let problems = &mut *self.problems;
        match which {
            CheckForm::Approval => [*when, *because] = problems.options(nodes, [":when", ":because"]),
            CheckForm::Rate => {
                [*max, *per, *key, *when, *because] =
                    problems.options(nodes, [":max", ":per", ":key", ":when", ":because"]);
            }
            CheckForm::Budget => {
                [*max, *per, *cost, *key, *when, *because] =
                    problems.options(nodes, [":max", ":per", ":cost", ":key", ":when", ":because"]);
            }
            CheckForm::Screen => {
                [*pii, *when, *because] = problems.options(nodes, [":pii", ":when", ":because"])
            }
            CheckForm::Style => {
                [*profile, *mode, *when, *because] =
                    problems.options(nodes, [":profile", ":mode", ":when", ":because"]);
            }
        }
        options
    }

    fn check_kind<'node>(
        &mut self,
        which: CheckForm,
        options: &Options<'node, 'text>,
        call: Call<'_, 'text>,
        form: Form,
    ) -> Option<CheckKind> {
        let required = |reader: &mut Self, option: Given<'node, 'text>, name: &str| {
            option.or_else(|| {
                let error =
                    Diagnostic::error("missing-option", call.span, format!("`{}` needs `{name}`", call.name));
                let help = format!("write `{}`", form.shape());
                reader.problems.fail(error.label(call.span, format!("this has no `{name}`")).help(help))
            })
        };
        let whole = |number: Number| u32::try_from(number.to_i64()?).ok();
        let window = |reader: &mut Self, per: &Node<'text>| {
            let wanted = "a whole number of seconds, from 1 to 4294967295";
            reader.quantity(per, wanted, |number| whole(number).filter(|&seconds| seconds > 0))
        };
        Some(match which {
            CheckForm::Approval => CheckKind::Approval,
            CheckForm::Rate => {
                let (max, per) = (required(self, options.max, ":max"), required(self, options.per, ":per"));
                let max = self.quantity(max?, "a whole number, from 0 to 4294967295", whole);
                CheckKind::Rate { per: window(self, per?)?, max: max? }
            }
            CheckForm::Budget => {
                let max = required(self, options.max, ":max")?;
                let max = self.quantity(max, "a number from 0", |max| (max >= Number::ZERO).then_some(max));
                let per = options.per.map_or(Some(None), |per| window(self, per).map(Some));
                CheckKind::Budget { max: max?, per: per? }
            }
            CheckForm::Screen => {
                let kinds = required(self, options.pii, ":pii")?;
                CheckKind::Screen { kinds: self.personal_data(kinds)? }
            }
            CheckForm::Style => {
                let mode =
                    options.mode.map_or(Some(StyleMode::Deny), |mode| self.choice(mode, "mode", &MODES));
                let profile = required(self, options.profile, ":profile")?;
                self.style(profile, mode?)?
            }
        })
    }

    /// A number, written out or taken from the settings.
    fn quantity<T>(
        &mut self,
        node: &Node<'text>,
        wanted: &str,
        fit: impl Fn(Number) -> Option<T>,
    ) -> Option<T> {
        let (number, error) = match (&node.kind, Call::of(node)) {
            (Kind::Number(text), _) => {
                (Some(self.problems.number(text, node.span)?), misplaced(node, wanted))
            }
            (_, Some(call)) if call.name == "setting" => {
                let (key, setting) = self.setting(call)?;
                let error = Diagnostic::error(
                    "wrong-kind",
                    node.span,
                    format!("the setting `{key}` is not {wanted}"),
                );
                let error = error.label(node.span, "it is used here").label(setting.span(), "it is set here");
                (setting.to_value().as_number(), error)
            }
            _ => (None, misplaced(node, wanted)),
        };
        number.and_then(fit).or_else(|| self.problems.fail(error))
    }

    fn personal_data(&mut self, node: &Node<'text>) -> Option<Vec<Pii>> {
        let known: Vec<(&str, Pii)> = Pii::ALL.iter().map(|&kind| (kind.as_str(), kind)).collect();
        let nodes = node.list().unwrap_or(std::slice::from_ref(node));
        if nodes.is_empty() {
            return self
                .problems
                .fail(misplaced(node, "at least one kind").help("write `(email iban card phone)`"));
        }
        let mut kinds: Vec<Pii> = each(nodes, |kind| self.choice(kind, "kind of personal data", &known))?;
        kinds.sort_unstable();
        kinds.dedup();
        Some(kinds)
    }

    pub(super) fn choice<T: Copy>(
        &mut self,
        node: &Node<'text>,
        what: &str,
        known: &[(&str, T)],
    ) -> Option<T> {
        let written = self.problems.text(node, "a name")?;
        known.iter().find(|(name, _)| *name == written).map(|&(_, value)| value).or_else(|| {
            let names: Vec<&str> = known.iter().map(|&(name, _)| name).collect();
            let help = format!("the choices are `{}`", names.join("`, `"));
            let error = self.problems.unknown(("unknown-choice", what), (&written, node.span), names, help);
            self.problems.fail(error)
        })
    }

    fn style(&mut self, profile: &Node<'text>, mode: StyleMode) -> Option<CheckKind> {
        let profile_name = self.problems.text(profile, "the name of a file")?.into_owned();
        let (profiles, diagnostics) = match self.style_files.get(&(profile.span.file, profile_name.clone())) {
            Some(&file) => read_style_profiles(self.sources, file),
            None => {
                let message = format!("`{profile_name}` does not exist, so this gate lets everything pass");
                let warning = Diagnostic::warning("missing-profile", profile.span, message)
                    .label(profile.span, "no such file")
                    .help("the path starts at this rule file's folder, or at that of `meld.toml`");
                (Vec::new(), vec![warning])
            }
        };
        self.problems.extend(diagnostics);
        Some(CheckKind::Style { profile_name, profiles, mode })
    }
}

/// What a check counts, in one spelling. A guard stores this, so it must never change.
fn key(kind: &CheckKind, subject: [&Node<'_>; 2], options: &Options<'_, '_>) -> String {
    fn spell(node: &Node<'_>, variables: &mut Table<String>) -> String {
        match &node.kind {
            Kind::Name(text) | Kind::String(text) => Quoted(text).to_string(),
            Kind::Number(text) => text.parse::<Number>().map(|number| number.to_string()).unwrap_or_default(),
            Kind::Variable(name) => format!("?{}", intern(variables, name.to_string())),
            Kind::Wildcard => "*".to_owned(),
            Kind::List(items) => {
                format!("({})", items.iter().map(|item| spell(item, variables)).collect::<Vec<_>>().join(" "))
            }
        }
    }
    let mut variables = Table::default();
    let [agent, action] = subject;
    let action = if let Some([name]) = action.list() { name } else { action };
    let mut parts =
        vec![kind.as_str().to_owned(), spell(agent, &mut variables), spell(action, &mut variables)];
    for (name, value) in [(":when", options.when), (":cost", options.cost), (":key", options.key)] {
        parts.extend(value.map(|value| format!("{name} {}", spell(value, &mut variables))));
    }
    if let CheckKind::Rate { per, .. } | CheckKind::Budget { per: Some(per), .. } = kind {
        parts.push(format!(":per {per}"));
    }
    parts.join(" ")
}
