//! Loading rules, and asking them.

use std::path::PathBuf;

use ddic_engine::Bundle;
use meld_compile::RuleBase;
use meld_json::ExplainedPlan;
use meld_project::{Project, TrustedKeys};
use meld_runtime::Policy;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::value::{write, write_fields};
use crate::verdict::{PlanVerdict, Verdict, without_place};
use crate::{LoadError, compile_error, warn};

#[pyclass(frozen, module = "meld_rules")]
pub(crate) struct Rules {
    pub(crate) policy: Policy,
    /// Where the guard keeps its store by default, if the rules came from files.
    pub(crate) store: Option<PathBuf>,
}

fn load_error(error: meld_project::LoadError) -> PyErr {
    let help = error.help().map_or(String::new(), |help| format!("; {help}"));
    LoadError::new_err(format!("{error}{help}"))
}

impl Rules {
    fn of_bundle(bundle: Bundle) -> Rules {
        Rules { policy: Policy::new(bundle, None), store: None }
    }

    fn compile(py: Python<'_>, project: &Project) -> PyResult<Rules> {
        let (compiled, sources) = (py.detach(|| project.compile()), &project.rule_base.sources);
        let bundle = compiled.bundle.ok_or_else(|| compile_error(py, sources, &compiled.diagnostics))?;
        compiled.diagnostics.iter().try_for_each(|warning| warn(py, sources, warning, 1))?;
        Ok(Rules { policy: Policy::new(bundle, Some(project)), store: None })
    }
}

#[pymethods]
impl Rules {
    #[staticmethod]
    #[pyo3(signature = (*paths, trust = Vec::new()))]
    fn load(py: Python<'_>, paths: Vec<PathBuf>, trust: Vec<PathBuf>) -> PyResult<Rules> {
        let rules = match py.detach(|| meld_project::load_trusted(&paths, &trust)).map_err(load_error)? {
            meld_project::Rules::Bundle(bundle) => Rules::of_bundle(bundle),
            meld_project::Rules::Sources(project) => Rules::compile(py, &project)?,
        };
        Ok(Rules { store: meld_project::store_folder(&paths).ok(), ..rules })
    }

    #[staticmethod]
    #[pyo3(signature = (text, name = "rules.meld"))]
    fn from_text(py: Python<'_>, text: &str, name: &str) -> PyResult<Rules> {
        Rules::compile(py, &RuleBase::from_texts([(name, text)]).into())
    }

    #[staticmethod]
    #[pyo3(signature = (bundle, *, trust = Vec::new()))]
    fn from_bytes(bundle: &[u8], trust: Vec<PathBuf>) -> PyResult<Rules> {
        let opened = TrustedKeys::read(&trust).map_err(load_error)?.open(bundle.to_vec());
        opened.map(Rules::of_bundle).map_err(|error| LoadError::new_err(error.to_string()))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.policy.bundle.as_bytes())
    }

    #[getter]
    fn digest(&self) -> String {
        self.policy.bundle.digest()
    }

    #[pyo3(signature = (agent, action, args = None, *, roles = None, context = None, time = None, session = None, history = None, lookups = None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn decide<'py>(
        &self,
        agent: &Bound<'py, PyAny>,
        action: &Bound<'py, PyAny>,
        args: Option<&Bound<'py, PyAny>>,
        roles: Option<&Bound<'py, PyAny>>,
        context: Option<&Bound<'py, PyAny>>,
        time: Option<&Bound<'py, PyAny>>,
        session: Option<&Bound<'py, PyAny>>,
        history: Option<&Bound<'py, PyAny>>,
        lookups: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Verdict> {
        let fields = [
            ("agent", Some(agent)),
            ("action", Some(action)),
            ("args", args),
            ("roles", roles),
            ("context", context),
            ("time", time),
            ("session", session),
            ("history", history),
            ("lookups", lookups),
        ];
        Ok(Verdict::new(&self.policy.bundle, write_fields(agent.py(), &fields)?))
    }

    fn decide_batch(&self, requests: &Bound<'_, PyAny>) -> PyResult<Vec<Verdict>> {
        requests.try_iter()?.map(|request| Ok(Verdict::new(&self.policy.bundle, write(&request?)?))).collect()
    }

    #[pyo3(signature = (steps, *, initial_state = None))]
    fn decide_plan<'py>(
        &self,
        steps: &Bound<'py, PyAny>,
        initial_state: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<PlanVerdict> {
        let invalid = |cause: &dyn ToString| {
            PyValueError::new_err(format!("the plan is invalid: {}", cause.to_string()))
        };
        let json = write_fields(steps.py(), &[("steps", Some(steps)), ("initial_state", initial_state)])?;
        let json = json.map_err(|error| invalid(&error))?;
        let plan = meld_json::read_plan(&json).map_err(|error| invalid(&without_place(error)))?;
        PlanVerdict::new(&ExplainedPlan::new(&self.policy.bundle, &plan).map_err(|error| invalid(&error))?)
    }

    fn __repr__(&self) -> String {
        format!("<Rules {}>", self.policy.bundle.digest())
    }
}
