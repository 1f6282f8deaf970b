//! MELD as a contender, called the way that an embedding program would call it.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use ddic_engine::{Bundle, Decision, Request, Verdict};
use meld_compile::RuleBase;

use crate::workload::{Answer, Query, Workload};

/// Compiles rules that must have no diagnostics: reporting warnings is not the work being measured.
pub(crate) fn compile(rule_base: &RuleBase) -> Result<Bundle> {
    let compiled = meld_compile::compile(rule_base);
    ensure!(compiled.diagnostics.is_empty(), "the rules are not clean: {:?}", compiled.diagnostics.first());
    compiled.bundle.ok_or_else(|| anyhow!("the rules gave no bundle"))
}

/// Compiles one file's text.
pub fn compile_text(text: &str) -> Result<Bundle> {
    compile(&RuleBase::from_texts([("rules.meld", text)]))
}

/// The answer that a verdict's decision and reason amount to.
pub(crate) fn answer_of(verdict: Verdict) -> Answer {
    match verdict.decision() {
        Decision::Permitted => Answer::Permitted,
        Decision::Forbidden if verdict.reason().as_str() == "closed_world" => Answer::Unmatched,
        Decision::Forbidden => Answer::Forbidden,
        Decision::Undecidable => Answer::Undecidable,
    }
}

/// A compiled workload, with requests that are known to get their right answers.
pub struct Meld {
    /// The rules.
    pub bundle: Bundle,
    /// The requests, as strings.
    pub queries: Vec<Query>,
}

impl Meld {
    /// Compiles `workload`, and checks `requests` requests.
    pub fn new(workload: &Workload, requests: usize) -> Result<Meld> {
        let bundle = compile_text(&workload.meld())?;
        let meld = Meld { bundle, queries: workload.queries(requests) };
        for query in &meld.queries {
            let verdict = meld.decide_strings(query);
            ensure!(answer_of(verdict) == query.answer, "MELD gave {verdict:?} to {query:?}");
        }
        Ok(meld)
    }

    /// Builds every request from its strings and decides it.
    pub fn pass_from_strings(&self) {
        for query in &self.queries {
            let _ = black_box(self.decide_strings(black_box(query)));
        }
    }

    /// The time from first start to last finish, when `threads` threads each make `passes` passes from strings.
    pub fn time_on_threads(&self, threads: usize, passes: u64) -> Result<Duration> {
        let barrier = Barrier::new(threads);
        let work = || {
            self.pass_from_strings();
            barrier.wait();
            let start = Instant::now();
            (0..passes).for_each(|_| self.pass_from_strings());
            (start, Instant::now())
        };
        let spans = thread::scope(|scope| {
            let handles: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            handles.into_iter().map(|handle| handle.join().ok()).collect::<Option<Vec<_>>>()
        });
        let (start, end) = spans
            .and_then(|spans| spans.into_iter().reduce(|all, span| (all.0.min(span.0), all.1.max(span.1))))
            .ok_or_else(|| anyhow!("a deciding thread did not finish"))?;
        Ok(end - start)
    }

    #[inline]
    fn decide_strings(&self, query: &Query) -> Verdict {
        self.bundle
            .decide(&Request::new(query.agent.as_str(), query.action.as_str()).arg(query.argument.as_str()))
    }
}
