//! Plan constraints, and plans that come close to them.

use ddic_engine::{Entry, Number, Plan, Step, Value};

use super::Generator;

const KEYS: &[&str] = &["ready", "état"];
/// In binary floating point, 0.1 and 0.2 would add up to more than 0.3.
const SECONDS: &[&str] = &["0", "0.1", "0.2", "0.3", "1", "2"];

impl Generator {
    /// A plan of up to six steps. A few are empty, or have a negative duration or a second history.
    pub fn plan(&mut self) -> Plan<'static> {
        let step = |generator: &mut Generator| {
            let mut step = Step::new(generator.request());
            let seconds = if generator.chance(1) { "-0.1" } else { generator.pick(SECONDS) };
            step.duration = seconds.parse().unwrap_or(Number::ZERO);
            (step.pre_state, step.post_state) = (generator.state(10), generator.state(20));
            step
        };
        let length = self.pick(&[0..=3, 1..=3, 1..=6]);
        let mut plan = Plan { initial_state: self.state(50), steps: self.several(length, step) };
        if self.options.facts && self.chance(98) {
            let with_history = usize::from(self.chance(70));
            plan.steps.iter_mut().skip(with_history).for_each(|step| step.request.facts_mut().history = None);
        }
        plan
    }

    fn state(&mut self, percent: u32) -> Vec<Entry<'static>> {
        let mut entries = Vec::new();
        for key in KEYS {
            if self.chance(percent) {
                let text = self.maybe_decomposed("passé", 30);
                let values = [
                    true.into(),
                    true.into(),
                    text.clone().into(),
                    text.into(),
                    5.into(),
                    "5".into(),
                    Value::Null,
                ];
                entries.push((self.maybe_decomposed(key, 30).into(), self.pick(&values)));
            }
        }
        entries
    }

    pub(super) fn constraints(&mut self) -> Vec<String> {
        self.several(0..=2, Generator::constraint)
    }

    fn constraint(&mut self) -> String {
        let [action, other] = [(); 2].map(|()| {
            let action = self.draw(|generator| &generator.actions);
            self.written(action)
        });
        let key = self.pick(KEYS);
        let (spellings, second) = match self.random.u8(..6) {
            0 => (["obligateSequence", "obligate-sequence"], other),
            1 => (["forbidAggregate", "forbid-aggregate"], self.random.u8(..4).to_string()),
            2 => (["obligateWithin", "obligate-within"], self.pick(SECONDS).into()),
            3 => {
                let deadline = self.pick(&["immediate", "immediate", "same-session", "end-of-plan"]);
                (["obligateWithin", "obligate-within"], deadline.into())
            }
            _ => {
                let states =
                    [key.into(), format!("({key})"), format!("({key} passé)"), format!("({key} 5.0)")];
                (["requirePrecondition", "require-precondition"], self.pick(&states))
            }
        };
        format!("({} {action} {second})", self.pick(&spellings))
    }
}
