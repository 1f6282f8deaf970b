//! A request's `time`, `history` and `lookups`.

use ddic_engine::{EarlierCall, History, Lookups, Request, Status, Value, seconds_of};
use serde::de::{self, MapAccess, SeqAccess};

use crate::error::shown;
use crate::reader::{Reader, Scalar, Shape};
use crate::request::{Arguments, fill, missing, unknown, with_arguments};
use crate::value::{Any, KEY, List, Map, Text};

/// A time, as whole seconds since 1970.
pub(crate) struct Time;

impl<'a> Shape<'a> for Time {
    type Output = i64;

    fn rule(&self) -> String {
        "`time` must be text such as `2026-01-31T09:30:00Z`".to_owned()
    }

    fn scalar<E: de::Error>(self, scalar: Scalar<'a>) -> Result<i64, E> {
        match scalar {
            Scalar::Text(text) => seconds_of(&text).ok_or_else(|| self.mismatch("other text")),
            other => Err(self.mismatch(other.kind())),
        }
    }
}

pub(crate) struct StatusShape;

impl<'a> Shape<'a> for StatusShape {
    type Output = Status;

    fn rule(&self) -> String {
        "`status` must be `ok`, `failed` or `unknown`".to_owned()
    }

    fn scalar<E: de::Error>(self, scalar: Scalar<'a>) -> Result<Status, E> {
        match scalar {
            Scalar::Text(text) => Status::named(&text).ok_or_else(|| self.mismatch("other text")),
            other => Err(self.mismatch(other.kind())),
        }
    }
}

pub(crate) struct HistoryShape;

impl<'a> Shape<'a> for HistoryShape {
    type Output = History;

    fn rule(&self) -> String {
        "`history` must be a list".to_owned()
    }

    fn list<A: SeqAccess<'a>>(self, reader: &mut Reader, items: A) -> Result<History, A::Error> {
        Ok(List("`history`", CallShape).list(reader, items)?.into_iter().collect())
    }
}

#[derive(Clone, Copy)]
struct CallShape;

impl<'a> Shape<'a> for CallShape {
    type Output = EarlierCall;

    fn rule(&self) -> String {
        "an earlier call must be a map".to_owned()
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, mut entries: A) -> Result<EarlierCall, A::Error> {
        const KNOWN: &str = "an earlier call has `agent`, `action`, `args`, `result`, `status` and `time`";
        let (mut agent, mut action, mut arguments, mut result, mut status, mut time) = Default::default();
        while let Some(key) = entries.next_key_seed(reader.expect(KEY))? {
            match key.as_ref() {
                "agent" => fill(&mut agent, &key, Text("`agent`"), reader, &mut entries),
                "action" => fill(&mut action, &key, Text("`action`"), reader, &mut entries),
                "args" => fill(&mut arguments, &key, Arguments, reader, &mut entries),
                "result" => fill(&mut result, &key, Any, reader, &mut entries),
                "status" => fill(&mut status, &key, StatusShape, reader, &mut entries),
                "time" => fill(&mut time, &key, Time, reader, &mut entries),
                _ => Err(unknown(&key, KNOWN)),
            }?;
        }
        let request =
            Request::new(agent.ok_or_else(|| missing("agent"))?, action.ok_or_else(|| missing("action"))?);
        let call = EarlierCall::new(&with_arguments(request, arguments.unwrap_or_default()));
        let mut call =
            result.into_iter().fold(call.status(status.unwrap_or(Status::Ok)), EarlierCall::result);
        call.time = time;
        Ok(call)
    }
}

pub(crate) struct LookupsShape;

impl<'a> Shape<'a> for LookupsShape {
    type Output = Lookups;

    fn rule(&self) -> String {
        "`lookups` must be a map".to_owned()
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, entries: A) -> Result<Lookups, A::Error> {
        let mut lookups = Lookups::default();
        for (table, records) in Map("`lookups`").map(reader, entries)? {
            let Value::Map(records) = records else {
                let table = shown(&table);
                return Err(de::Error::custom(format_args!(
                    "the table `{table}` must be a map of records by key"
                )));
            };
            records.into_iter().for_each(|(key, record)| lookups.insert(&table, &key, record.into_owned()));
        }
        Ok(lookups)
    }
}

/// How a call ended, as its host reports it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The number of the call's record.
    pub record: u64,
    /// How it ended.
    pub status: Status,
    /// What it gave, if that is known.
    pub result: Option<Value<'a>>,
}

/// Reads `{"record", "status", "result"}`, of which the first two are required.
///
/// # Errors
///
/// When it is not such a report, or is past a limit.
pub fn read_report(bytes: &[u8]) -> Result<Report<'_>, crate::Error> {
    crate::reader::read(bytes, ReportShape)
}

#[derive(Clone, Copy)]
struct ReportShape;

impl<'a> Shape<'a> for ReportShape {
    type Output = Report<'a>;

    fn rule(&self) -> String {
        "a report must be a map".to_owned()
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, mut entries: A) -> Result<Report<'a>, A::Error> {
        let (mut record, mut status, mut result) = (None, None, None);
        while let Some(key) = entries.next_key_seed(reader.expect(KEY))? {
            match key.as_ref() {
                "record" => fill(&mut record, &key, crate::value::Numeric("`record`"), reader, &mut entries),
                "status" => fill(&mut status, &key, StatusShape, reader, &mut entries),
                "result" => fill(&mut result, &key, Any, reader, &mut entries),
                _ => Err(unknown(&key, "a report has `record`, `status` and `result`")),
            }?;
        }
        let record = record.ok_or_else(|| missing("record"))?.to_i64().and_then(|it| it.try_into().ok());
        let record = record.ok_or_else(|| de::Error::custom("`record` must be a whole number from 0"))?;
        Ok(Report { record, status: status.ok_or_else(|| missing("status"))?, result })
    }
}
