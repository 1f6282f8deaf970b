//! The JSON form of the engine's types.

use std::borrow::Cow;

use ddic_engine::{
    Bundle, Check, Doubt, EarlierCall, Entry, Evidence, Explanation, Known, Need, Norm, Number, Plan,
    PlanError, PlanVerdict, Request, Value, Verdict, Violation,
};
use serde::ser::{self, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::Error;

/// Makes a reference [`Serialize`]: to a [`Value`], a slice of [`Entry`], a [`Number`], a [`Request`], a
/// [`Norm`], a [`Check`], a [`Verdict`], an [`Explanation`], or an [`Error`], which is written as the verdict
/// `invalid_request`. Verdicts are maps, so `#[serde(flatten)]` can add fields to them.
///
/// Write it with [`write_line`](crate::write_line) or [`to_string`](crate::to_string). Going through a
/// `serde_json::Value` would round numbers.
#[derive(Clone, Copy, Debug)]
pub struct Json<T>(pub T);

/// The items of an iterator, as a list.
struct Each<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.0.clone())
    }
}

/// The pairs of an iterator, as a map.
struct Keyed<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Keyed<I> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(self.0.clone())
    }
}

/// A norm or a check, with its `:because` for one request.
struct Cited<'a, T>(T, Option<Cow<'a, str>>);

impl Serialize for Json<&Number> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.0.to_i64() {
            Some(integer) => output.serialize_i64(integer),
            None => RawValue::from_string(self.0.to_string()).map_err(ser::Error::custom)?.serialize(output),
        }
    }
}

impl Serialize for Json<&Value<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => output.serialize_unit(),
            Value::Text(text) => output.serialize_str(text),
            Value::Number(number) => Json(number).serialize(output),
            Value::List(items) => output.collect_seq(items.iter().map(Json)),
            Value::Map(entries) => Json(entries.as_slice()).serialize(output),
        }
    }
}

impl Serialize for Json<&[Entry<'_>]> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(self.0.iter().map(|(key, value)| (key, Json(value))))
    }
}

/// Empty parts are left out. A request with arguments both by position and by name is invalid, and
/// stays so: its named ones go under `named_args`, which is not read.
impl Serialize for Json<&Request<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let request = self.0;
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("agent", request.agent())?;
        if !request.roles().is_empty() {
            map.serialize_entry("roles", request.roles())?;
        }
        map.serialize_entry("action", request.action())?;
        if !request.arguments().is_empty() {
            map.serialize_entry("args", &Each(request.arguments().iter().map(Json)))?;
        }
        if !request.named_arguments().is_empty() {
            let key = if request.arguments().is_empty() { "args" } else { "named_args" };
            map.serialize_entry(key, &Json(request.named_arguments()))?;
        }
        if !request.context_entries().is_empty() {
            map.serialize_entry("context", &Json(request.context_entries()))?;
        }
        let Some(facts) = request.facts() else { return map.end() };
        if let Some(seconds) = facts.time {
            map.serialize_entry("time", &Time(seconds))?;
        }
        if let Some(id) = &facts.session {
            map.serialize_entry("session", id)?;
        }
        if let Some(history) = &facts.history {
            map.serialize_entry("history", &Each(history.calls().map(Json)))?;
        }
        if !facts.lookups.is_empty() {
            let tables = facts.lookups.tables();
            let tables =
                tables.map(|(table, records)| (table, Keyed(records.map(|(key, it)| (key, Json(it))))));
            map.serialize_entry("lookups", &Keyed(tables))?;
        }
        map.end()
    }
}

/// Seconds since 1970, in RFC 3339.
struct Time(i64);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let time = OffsetDateTime::from_unix_timestamp(self.0).map_err(ser::Error::custom)?;
        output.serialize_str(&time.format(&Rfc3339).map_err(ser::Error::custom)?)
    }
}

/// Only a guard knows a call in part, and JSON has no word for that.
impl Serialize for Json<&EarlierCall> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let (call, mut map) = (self.0, output.serialize_map(None)?);
        let Known::Whole(arguments) = &call.arguments else {
            return Err(ser::Error::custom("the arguments of an earlier call are not known"));
        };
        map.serialize_entry("agent", &call.agent)?;
        map.serialize_entry("action", &call.action)?;
        map.serialize_entry("args", &Json(arguments))?;
        if let Known::Whole(result) = &call.result {
            map.serialize_entry("result", &Json(result))?;
        }
        map.serialize_entry("status", call.status.as_str())?;
        if let Some(seconds) = call.time {
            map.serialize_entry("time", &Time(seconds))?;
        }
        map.end()
    }
}

impl Serialize for Json<&Norm<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Cited(self.0, self.0.because().map(Cow::from)).serialize(output)
    }
}

impl Serialize for Cited<'_, &Norm<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let norm = self.0;
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("file", norm.file())?;
        map.serialize_entry("line", &norm.line())?;
        map.serialize_entry("modality", norm.modality().as_str())?;
        map.serialize_entry("code", &norm.code())?;
        if let Some(id) = norm.id() {
            map.serialize_entry("id", id)?;
        }
        if let Some(because) = &self.1 {
            map.serialize_entry("because", because)?;
        }
        map.end()
    }
}

impl Serialize for Json<&Check<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Cited(self.0, self.0.because().map(Cow::from)).serialize(output)
    }
}

impl Serialize for Cited<'_, &Check<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let check = self.0;
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("file", check.file())?;
        map.serialize_entry("line", &check.line())?;
        map.serialize_entry("layer", &check.layer())?;
        map.serialize_entry("check", check.kind().as_str())?;
        if let Some(because) = &self.1 {
            map.serialize_entry("because", because)?;
        }
        map.end()
    }
}

impl Serialize for Json<&Doubt<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("value", &self.0.value)?;
        map.serialize_entry("problem", &self.0.problem)?;
        map.serialize_entry("norm", &self.0.norm.as_ref().map(Json))?;
        map.end()
    }
}

impl Serialize for Json<&Evidence<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("file", self.0.norm.file())?;
        map.serialize_entry("line", &self.0.norm.line())?;
        map.serialize_entry("found", &self.0.text)?;
        map.end()
    }
}

impl Serialize for Json<&Need> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map([("table", &self.0.table), ("key", &self.0.key)])
    }
}

fn write_verdict<M: SerializeMap>(map: &mut M, verdict: Verdict) -> Result<(), M::Error> {
    map.serialize_entry("decision", verdict.decision().as_str())?;
    map.serialize_entry("reason", verdict.reason().as_str())?;
    map.serialize_entry("obligatory", &verdict.is_obligatory())
}

/// Only `decision`, `reason` and `obligatory`.
impl Serialize for Json<&Verdict> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        write_verdict(&mut map, *self.0)?;
        map.end()
    }
}

impl Serialize for Json<&Explanation<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let explanation = self.0;
        if explanation.verdict == Verdict::INVALID_REQUEST {
            let error = Error::new("the arguments must be given all by position or all by name");
            return Json(&error).serialize(output);
        }
        let mut map = output.serialize_map(None)?;
        let cite = |norm| Cited(norm, explanation.because(norm));
        write_verdict(&mut map, explanation.verdict)?;
        map.serialize_entry("layer", &explanation.layer)?;
        map.serialize_entry("winning", &Each(explanation.winning.iter().map(cite)))?;
        map.serialize_entry("defeated", &Each(explanation.defeated.iter().map(|defeat| cite(&defeat.norm))))?;
        if !explanation.conflicting.is_empty() {
            map.serialize_entry("conflicting", &Each(explanation.conflicting.iter().map(cite)))?;
        }
        if !explanation.doubts.is_empty() {
            map.serialize_entry("doubts", &Each(explanation.doubts.iter().map(Json)))?;
        }
        if !explanation.checks.is_empty() {
            let checks =
                explanation.checks.iter().map(|check| Cited(check, explanation.because(check.as_norm())));
            map.serialize_entry("checks", &Each(checks))?;
        }
        if !explanation.evidence.is_empty() {
            map.serialize_entry("evidence", &Each(explanation.evidence.iter().map(Json)))?;
        }
        if !explanation.needs.is_empty() {
            map.serialize_entry("needs", &Each(explanation.needs.iter().map(Json)))?;
        }
        map.end()
    }
}

impl Serialize for Json<&Error> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        const NO_NORMS: [(); 0] = [];
        let mut map = output.serialize_map(None)?;
        write_verdict(&mut map, Verdict::INVALID_REQUEST)?;
        map.serialize_entry("layer", &())?;
        map.serialize_entry("winning", &NO_NORMS)?;
        map.serialize_entry("defeated", &NO_NORMS)?;
        map.serialize_entry("error", &self.0.to_string())?;
        map.end()
    }
}

impl Serialize for Json<&Violation<'_>> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let constraint = self.0.constraint;
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("step", &self.0.step.map(|index| index + 1))?;
        map.serialize_entry("file", &constraint.map(|constraint| constraint.file))?;
        map.serialize_entry("line", &constraint.map(|constraint| constraint.line))?;
        map.serialize_entry("constraint", &constraint.map(|constraint| constraint.source))?;
        map.serialize_entry("message", &self.0.message)?;
        map.end()
    }
}

/// A plan's verdict with each step's explanation. It is written as `decision`, `steps` and `violations`,
/// whose `step` is counted from 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainedPlan<'a> {
    /// What [`Bundle::decide_plan`] answers.
    pub verdict: PlanVerdict<'a>,
    /// Why each step got its verdict.
    pub steps: Vec<Explanation<'a>>,
}

impl<'a> ExplainedPlan<'a> {
    /// Judges and explains `plan`.
    ///
    /// # Errors
    ///
    /// As for [`Bundle::decide_plan`].
    pub fn new(bundle: &'a Bundle, plan: &Plan<'_>) -> Result<ExplainedPlan<'a>, PlanError> {
        let mut steps = Vec::new();
        let verdict = bundle.evaluate_plan(plan, |step| steps.push(step.explain()))?;
        Ok(ExplainedPlan { verdict, steps })
    }
}

impl Serialize for ExplainedPlan<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("decision", self.verdict.decision.as_str())?;
        map.serialize_entry("steps", &Each(self.steps.iter().map(Json)))?;
        map.serialize_entry("violations", &Each(self.verdict.violations.iter().map(Json)))?;
        map.end()
    }
}
