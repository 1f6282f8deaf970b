//! Finding a key that the rules pass over, and that a tool which ignores case would take for one they read.

use crate::decide::Scene;
use crate::format::condition::{Operand, Test};
use crate::format::records::{Conjunct, NormRecord, Pattern};
use crate::text::fold_case;
use crate::{Bundle, Entry, Request, Value, normalize};

impl Bundle {
    /// A key of the request, at any depth, that differs only in case from a parameter of its action or from a
    /// key that the rules for that action read in the same map.
    #[doc(hidden)]
    pub fn key_in_other_case(&self, request: &Request<'_>) -> Option<String> {
        let mut scene = Scene::of_request(self, request)?;
        let mut read: Vec<(&[Entry<'_>], &str)> = Vec::new();
        for vocabulary in 0..self.catalog.vocabulary_count() {
            scene.adopt(vocabulary);
            read.extend(
                scene.signature.parameters.iter().map(|it| (scene.named_entries(), it.name.as_str())),
            );
            let mut operands = self.operands_for(&scene);
            while let Some(operand) = operands.pop() {
                match operand {
                    Operand::Argument(name) => read.push((scene.named_entries(), name)),
                    Operand::Field(map, path) => {
                        operands.push(map);
                        let mut value = scene.part_of_request(map);
                        for key in path {
                            let Some(Value::Map(entries)) = value else { break };
                            read.push((entries, key));
                            value = entries.iter().find(|(name, _)| normalize(name) == *key).map(|it| &it.1);
                        }
                    }
                    Operand::Count(list) => operands.push(list),
                    Operand::List(items) => operands.extend(items),
                    _ => {}
                }
            }
        }
        let is_read = |map: &[Entry<'_>], key: &str| {
            read.iter().any(|&(other, known)| std::ptr::eq(other, map) && normalize(key) == known)
        };
        read.iter().find_map(|&(map, known)| {
            let folded = fold_case(known);
            let found = map.iter().find(|(key, _)| fold_case(key) == folded && !is_read(map, key))?;
            Some(found.0.to_string())
        })
    }

    /// The operands of the rules for the scene's action.
    fn operands_for(&self, scene: &Scene<'_>) -> Vec<&Operand> {
        let (mut tests, mut operands): (Vec<&Test>, Vec<&Operand>) = (Vec::new(), Vec::new());
        for (index, record) in (0..).zip(self.image.all::<NormRecord>()) {
            let is_for_action = match Pattern::from_word(record.action) {
                Pattern::Name(name) => scene.is_under(scene.action, name),
                Pattern::Glob(glob) => !matches!(self.run_matcher(glob, scene.action.text), Ok(false)),
                _ => true,
            };
            if !is_for_action {
                continue;
            }
            let details = self.norm(index).details();
            let conjuncts = self.image.run::<Conjunct>(details.conjuncts_start, details.conjuncts_length);
            tests.extend(conjuncts.filter_map(|conjunct| self.catalog.tests.get(conjunct.test as usize)));
            if index >= self.norm_count() {
                operands
                    .extend(self.catalog.checks.get(record.code() as usize).and_then(|it| it.cost.as_ref()));
            }
        }
        while let Some(test) = tests.pop() {
            match test {
                Test::All(inner) | Test::Any(inner) => tests.extend(inner),
                Test::Not(inner) => tests.push(inner),
                Test::Compare(_, left, right) | Test::In(left, right) | Test::Mentions(left, right) => {
                    operands.extend([left, right]);
                }
                Test::Under(value, _) | Test::Present(value) | Test::Matches(value, _) => {
                    operands.push(value)
                }
            }
        }
        operands
    }
}
