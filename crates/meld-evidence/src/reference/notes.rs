//! The values that decide nothing, and that a guard needs: reasons, keys and costs.

use bigdecimal::BigDecimal;
use ddic_engine::{Request, Value};

use super::{Reference, Run, Term, normalized};
use crate::Place;

impl Reference {
    /// What the `:because`, `:key` or `:cost` of a form may come to. A key and a cost are read with the vocabulary of
    /// their own layer, and a reason with any that the layer meets.
    ///
    /// `None` if the form has no such option, or a reason holds a list or a map, whose wording is free.
    pub fn note(&self, place: Place<'_>, option: &str, request: &Request<'_>) -> Option<Vec<Option<String>>> {
        let (index, norm) = self.layers.iter().enumerate().find_map(|(index, layer)| {
            let mut norms = layer.norms.iter().chain(&layer.checks);
            Some((index, norms.find(|norm| (norm.file.as_str(), norm.line) == place)?))
        })?;
        let terms = match option {
            ":key" => std::slice::from_ref(norm.key.as_ref()?),
            ":cost" => std::slice::from_ref(norm.cost.as_ref()?),
            _ => &norm.because,
        };
        let (request, history) = &normalized(request.into());
        let note = |vocabulary: &super::Vocabulary| {
            let (parameters, history) = (vocabulary.parameters(&request.action), history.as_deref());
            let run =
                Run { rules: self, layer: &self.layers[index], vocabulary, request, history, parameters };
            let terms: Vec<Term> = terms.iter().map(|term| run.simplified(term)).collect();
            match option {
                ":key" => Some(run.key(&terms[0])),
                ":cost" => {
                    Some(run.evaluate(&terms[0]).value().and_then(Value::as_number).map(|it| it.to_string()))
                }
                _ => terms.iter().map(|term| run.wording(term)).collect::<Option<String>>().map(Some),
            }
        };
        let count = if option == ":because" { usize::MAX } else { 1 };
        self.vocabularies[index..].iter().take(count).map(note).collect()
    }
}

impl Run<'_, '_> {
    /// A simplified term as the key of a record or of a limit.
    pub(super) fn key(&self, term: &Term) -> Option<String> {
        match self.evaluate(term).value()? {
            Value::Text(text) => self.spelling_of(term).canonical(text),
            Value::Number(number) => {
                Some(number.to_string().parse::<BigDecimal>().ok()?.normalized().to_plain_string())
            }
            _ => None,
        }
    }

    fn wording(&self, term: &Term) -> Option<String> {
        match self.evaluate(term).value() {
            None => Some("?".into()),
            Some(Value::Text(text)) => Some(text.to_string()),
            Some(Value::Number(number)) => Some(number.to_string()),
            Some(_) => None,
        }
    }
}
