//! Runs `tla-checker` on the model.

use serde::Deserialize;
use tla_checker::checker::{CheckResult, CheckStats, check};
use tla_checker::export::DotMode;
use tla_checker::load::{Prepared, prepare_from_path};

pub(crate) const SPECIFICATION: &str = include_str!("../../../../model/Ddic.tla");
pub(crate) const CONFIGURATION: &str = include_str!("../../../../model/Ddic.cfg");

/// The variables of a state that a replay needs.
#[derive(Debug, Deserialize)]
pub(crate) struct State {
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

    /// The error is the name of what failed.
    pub(crate) fn check(&self) -> Result<CheckStats, String> {
        let Prepared { spec, domains, checker_config, .. } = &self.0;
        match on_large_stack(|| check(spec, domains, checker_config)) {
            CheckResult::Ok(statistics) => Ok(statistics),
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

    /// Checks it, and gives the number of states and the final ones, which the checker gives out only as a graph to draw.
    pub(crate) fn final_states(mut self) -> Result<(usize, Vec<State>), String> {
        (self.0.checker_config.export_dot_string, self.0.checker_config.dot_mode) = (true, DotMode::Full);
        let statistics = self.check()?;
        let graph = statistics.dot_graph.expect("a graph");
        let labels = graph.lines().filter_map(|line| line.split_once(r#"[label="phase=\"done\"\n"#));
        Ok((statistics.states_explored, labels.map(|(_, variables)| State::read(variables)).collect()))
    }
}

impl State {
    /// From the rest of a node's line, whose `name=value` pairs are in TLA+.
    fn read(variables: &str) -> State {
        const AS_JSON: [(&str, &str); 7] =
            [("{", "<<"), ("}", ">>"), ("[", "{ "), ("]", "}"), ("<<", "["), (">>", "]"), (r#"\""#, "\"")];
        let text = variables.trim_end_matches("\"];").replace('=', " |-> ").replace(r"\n", ", ");
        let text = AS_JSON.iter().fold(format!("[{text}]"), |text, (old, new)| text.replace(old, new));
        let json = text.split_inclusive(" |-> ").map(|part| {
            match part.strip_suffix(" |-> ").and_then(|it| it.rsplit_once(' ')) {
                Some((before, name)) => format!("{before} \"{name}\": "),
                None => part.to_owned(),
            }
        });
        serde_json::from_str(&json.collect::<String>()).expect("a state has the model's variables")
    }
}
