//! Runs `tla-checker` on the model.

use std::collections::HashSet;

use serde::Deserialize;
use tla_checker::checker::{CheckResult, check, prepare_spec, state_to_json};
use tla_checker::eval::{init_states, make_primed_names, next_states};
use tla_checker::load::{Prepared, prepare_from_path};

pub(crate) const SPECIFICATION: &str = include_str!("../../../../model/Ddic.tla");
pub(crate) const CONFIGURATION: &str = include_str!("../../../../model/Ddic.cfg");

/// The variables of a state that a replay needs.
#[derive(Debug, Deserialize)]
pub(crate) struct State {
    phase: String,
    pub(crate) norms: Vec<Norm>,
    pub(crate) declared: Vec<bool>,
    pub(crate) orders: Vec<Vec<usize>>,
    pub(crate) verdict: Verdict,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Norm {
    /// A position in `Modalities`, from 1.
    pub(crate) modality: usize,
    pub(crate) depth: usize,
    /// 0 for an axiom.
    pub(crate) code: usize,
}

#[derive(Debug, Deserialize, PartialEq)]
pub(crate) struct Verdict {
    pub(crate) decision: String,
    pub(crate) reason: String,
    pub(crate) obligatory: bool,
}

pub(crate) struct Model(Prepared);

/// `text` with its one occurrence of `old` replaced.
pub(crate) fn edited(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "`{old}` must occur once");
    text.replace(old, new)
}

/// The configuration, with smaller bounds.
pub(crate) fn bounded(norms: usize, depths: usize) -> String {
    let fewer = edited(CONFIGURATION, "MaxNorms = 4", &format!("MaxNorms = {norms}"));
    edited(&fewer, "DepthCount = 4", &format!("DepthCount = {depths}"))
}

/// On a test's own small stack the checker maps and unmaps a new one for most expressions, which is most of
/// the running time.
fn on_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, job);
        thread.expect("a thread starts").join().expect("the checker does not panic")
    })
}

impl Model {
    pub(crate) fn load(specification: &str, configuration: &str) -> Model {
        let folder = tempfile::tempdir().expect("a scratch folder");
        std::fs::write(folder.path().join("Ddic.tla"), specification).expect("the specification is written");
        std::fs::write(folder.path().join("Ddic.cfg"), configuration).expect("the configuration is written");
        let prepared =
            prepare_from_path(&folder.path().join("Ddic.tla"), None, &[]).expect("the model loads");
        assert!(prepared.warnings.is_empty(), "{:?}", prepared.warnings);
        Model(prepared)
    }

    /// The number of distinct states, or the name of what failed.
    pub(crate) fn check(&self) -> Result<usize, String> {
        let Prepared { spec, domains, checker_config, .. } = &self.0;
        match on_large_stack(|| check(spec, domains, checker_config)) {
            CheckResult::Ok(statistics) => Ok(statistics.states_explored),
            CheckResult::InvariantViolation(example, _) => Err(spec.invariant_names
                [example.violated_invariant]
                .as_deref()
                .unwrap_or_default()
                .to_owned()),
            CheckResult::LivenessViolation(violation, _) => Err(violation.property.to_string()),
            CheckResult::Deadlock(..) => Err("deadlock".to_owned()),
            other => Err(format!("{other:?}")),
        }
    }

    /// The number of distinct states, and the final ones. The checker keeps its own to itself, so this walks
    /// the model again.
    pub(crate) fn final_states(&self) -> (usize, Vec<State>) {
        on_large_stack(|| self.walk())
    }

    fn walk(&self) -> (usize, Vec<State>) {
        let Prepared { spec, domains, .. } = &self.0;
        let (mut environment, definitions) =
            prepare_spec(spec, domains, None, true).expect("the model is prepared");
        let (init, next) = spec.init.as_ref().zip(spec.next.as_ref()).expect("the model has Init and Next");
        let primed = make_primed_names(&spec.vars);
        let mut pending = init_states(init, &spec.vars, &environment, &definitions).expect("Init evaluates");
        let (mut seen, mut finals) = (HashSet::new(), Vec::new());
        while let Some(state) = pending.pop() {
            let json = state_to_json(&state, &spec.vars);
            let read: State = serde_json::from_str(&json).expect("a state has the model's variables");
            if !seen.insert(json) {
                continue;
            }
            if read.phase == "done" {
                finals.push(read);
            } else {
                let steps = next_states(next, &state, &spec.vars, &primed, &mut environment, &definitions);
                pending.extend(steps.expect("Next evaluates").into_iter().map(|step| step.state));
            }
        }
        (seen.len(), finals)
    }
}
