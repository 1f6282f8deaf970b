//! Approvals, limits, screens and style gates.

use meld_syntax::Node;

use super::patterns::Owner;
use super::words::{listed, quoted};
use super::{Clause, Options, Writer, one_or_more};

impl Writer<'_> {
    pub(super) fn check(&mut self, name: &str, arguments: &[Node<'_>]) -> Option<Clause> {
        let ([agent, action], mut options) = Options::split(arguments)? else { return None };
        let agent = self.agent(agent)?;
        let (action, mut demands) = self.action(action, Owner::ThisCall)?;
        demands.extend(options.take(":when").map(|test| self.conjuncts(test)).unwrap_or_default());
        let effect = match name {
            "requireApproval" => "A person must approve first".to_owned(),
            "limitRate" => {
                let most = self.value(options.take(":max")?);
                format!("The number of calls is limited to {most} {}", self.counting(&mut options))
            }
            "limitBudget" => self.budget(&mut options)?,
            "screenContent" => screen(options.take(":pii")?)?,
            "styleGate" => self.style_gate(&mut options)?,
            _ => return None,
        };
        self.because = options.take(":because").map(|reason| self.reason(reason));
        options.finish()?;
        self.notes.insert(0, "A check permits nothing by itself. In doubt, it applies.".to_owned());
        let text = format!("{effect} when {agent} does {action}");
        Some(Clause::all(demands).map_or_else(|| Clause::of(&text), |all| all.after(&format!("{text} and "))))
    }

    /// Over what time, and for whom, a limit counts.
    fn counting(&mut self, options: &mut Options<'_, '_>) -> String {
        let window = match options.take(":per") {
            Some(seconds) => format!("in any period of {}", self.seconds(seconds)),
            None => "for all time".to_owned(),
        };
        match options.take(":key") {
            Some(key) => format!("{window}, for each value of {} and across all agents,", self.value(key)),
            None => format!("{window}, for each agent,"),
        }
    }

    fn budget(&mut self, options: &mut Options<'_, '_>) -> Option<String> {
        if !options.0.iter().any(|(name, _)| matches!(*name, ":per" | ":key")) {
            self.notes
                .push("An agent that tries to pass this budget is paused until it is reset.".to_owned());
        }
        self.notes.push("A call whose amount is missing or negative is denied.".to_owned());
        let cost = match options.take(":cost") {
            Some(cost) => self.value(cost),
            None => format!("the context's {}", quoted("cost")),
        };
        let most = self.value(options.take(":max")?);
        Some(format!("The total of {cost} is limited to {most} {}", self.counting(options)))
    }

    fn style_gate(&mut self, options: &mut Options<'_, '_>) -> Option<String> {
        let profile = quoted(options.take(":profile")?.text()?);
        let outcome = match options.take(":mode").map_or(Some("deny"), Node::text)? {
            "deny" => {
                self.notes.push("After two denials for one task, the third try goes to a person.".to_owned());
                "is denied"
            }
            "warn" => "gets a warning",
            "approval" => "needs a person's approval",
            _ => return None,
        };
        Some(format!("A long text that is far from the style profile {profile} {outcome}"))
    }
}

fn screen(kinds: &Node<'_>) -> Option<String> {
    let mut words = Vec::new();
    for kind in one_or_more(kinds) {
        let word = match kind.text()? {
            "email" => "an email address",
            "iban" => "an IBAN",
            "card" => "a payment card's number",
            "phone" => "a phone number",
            _ => return None,
        };
        words.push(word.to_owned());
    }
    Some(format!("A call whose arguments hold {} is denied", listed(&words, "or")))
}
