//! `calls` and `called`.

use meld_syntax::Node;

use super::patterns::Owner;
use super::words::{listed, quoted};
use super::{Clause, Options, Writer, one_or_more};

impl Writer<'_> {
    pub(super) fn called(&mut self, operands: &[Node<'_>], holds: bool) -> Option<Clause> {
        let how_many = if holds { "an" } else { "no" };
        Some(self.query(operands)?.after(&format!("this session has {how_many} earlier call of ")))
    }

    pub(super) fn calls(&mut self, operands: &[Node<'_>]) -> Option<String> {
        Some(format!(
            "(the list, oldest first, of each earlier call in this session of {})",
            self.query(operands)?
        ))
    }

    fn query(&mut self, operands: &[Node<'_>]) -> Option<Clause> {
        let ([action], mut options) = Options::split(operands)? else { return None };
        let (action, mut demands) = self.action(action, Owner::EarlierCall)?;
        for pair in options.take(":args").map_or(Some(&[][..]), Node::list)? {
            let [name, value] = pair.list()? else { return None };
            demands.push(Clause::of(format!(
                "its argument {} is {}",
                quoted(name.text()?),
                self.value(value)
            )));
        }
        if let Some(seconds) = options.take(":within") {
            demands.push(Clause::of(format!("it began at most {} ago", self.seconds(seconds))));
        }
        if let Some(later) = options.take(":since") {
            let (action, items) = self.action(later, Owner::EarlierCall)?;
            let text = format!("after it came no call of {action} that {}", self.succeeded());
            demands.push(with_demands(text, items));
        }
        let ending = match options.take(":status") {
            Some(statuses) => endings(one_or_more(statuses))?,
            None => format!(" that {}", self.succeeded()),
        };
        options.finish()?;
        Some(with_demands(format!("{action}{ending}"), demands))
    }

    fn succeeded(&mut self) -> &'static str {
        self.explain("Whether a call succeeded is in doubt until its end is known.".to_owned());
        "succeeded"
    }
}

fn with_demands(text: String, items: Vec<Clause>) -> Clause {
    if items.is_empty() {
        Clause::of(text)
    } else {
        Clause { text: format!("{text}, where the following holds"), items }
    }
}

fn endings(statuses: &[Node<'_>]) -> Option<String> {
    let mut words = Vec::new();
    for status in statuses {
        words.push(match status.text()? {
            "ok" => "is known to have succeeded".to_owned(),
            "failed" => "is known to have failed".to_owned(),
            "unknown" => "has no known end".to_owned(),
            "any" => return Some(", however it ended".to_owned()),
            _ => return None,
        });
    }
    Some(format!(" that {}", listed(&words, "or")))
}
