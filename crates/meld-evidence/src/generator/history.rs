//! What a request is told: the time, the session, earlier calls and records.

use ddic_engine::{EarlierCall, Request, Status, Value};

use super::{Generator, PARAMETERS, Sort};
use crate::RequestParts;

/// Requests come about now, and earlier calls mostly a few seconds apart before that.
pub(super) const NOW: i64 = 1_800_000_000;
pub(super) const TABLES: [&str; 2] = ["orders", "données"];

impl Generator {
    pub(super) fn add_facts(&mut self, request: &mut RequestParts) {
        request.time = (!self.is_fault()).then(|| NOW + self.random.i64(-1..4));
        if !self.is_fault() {
            let id = self.draw(|generator| &generator.values);
            request.session = Some(self.maybe_decomposed(id, 30));
        }
        if self.chance(97) {
            let most = if self.chance(2) { 40 } else { self.pick(&[2, 4, 7]) };
            let length = self.random.usize(..=most);
            request.history = Some(self.earlier_calls(request, length));
        }
        for _ in 0..self.random.usize(..8) {
            let key = match self.random.u8(..5) {
                0 => self.number().to_string(),
                1 => self.draw(|generator| &generator.paths).into(),
                _ => self.draw(|generator| &generator.values).into(),
            };
            let table = TABLES[usize::from(self.chance(20))];
            request.records.push((
                self.maybe_decomposed(table, 30),
                self.maybe_decomposed(&key, 30),
                self.result(),
            ));
        }
    }

    /// Calls that are often like `request`. Some histories have times out of order, or calls that overlap.
    fn earlier_calls(&mut self, request: &RequestParts, length: usize) -> Vec<EarlierCall> {
        let (disorder, overlap, doubt) =
            (self.pick(&[0, 0, 30]), self.pick(&[0, 0, 30]), self.pick(&[0, 10, 30]));
        let mut time = NOW - 2 * length as i64;
        let mut calls = Vec::new();
        for position in 0..length {
            time += self.random.i64(0..4);
            let mut call = EarlierCall::new(&self.call_like(request));
            call.time = match self.chance(disorder) {
                true => self.chance(70).then(|| NOW + self.random.i64(-12..4)),
                false => Some(time),
            };
            call.status = match self.chance(doubt) {
                true => Status::Unknown,
                false => self.pick(&[Status::Ok, Status::Ok, Status::Ok, Status::Failed]),
            };
            if self.chance(overlap) {
                let next = position as u32 + 1;
                call.end = self.pick(&[next, next + 1, next + 2, EarlierCall::RUNNING]).min(length as u32);
                if call.status == Status::Unknown && self.chance(50) {
                    call.end = EarlierCall::RUNNING;
                }
            }
            calls.push(if self.chance(doubt) { call } else { call.result(self.result()) });
        }
        calls
    }

    fn call_like(&mut self, request: &RequestParts) -> Request<'static> {
        let count =
            if self.is_fault() { self.random.usize(..=self.sorts.len() + 1) } else { self.sorts.len() };
        let mut call = RequestParts { agent: self.role(), action: self.action(), ..RequestParts::default() };
        for (position, name) in PARAMETERS.into_iter().cycle().enumerate().take(count) {
            let by_name = || request.named.iter().find(|(key, _)| key == name).map(|(_, value)| value);
            call.arguments.push(match request.arguments.get(position).or_else(by_name) {
                Some(value) if self.chance(40) => value.clone(),
                _ => self.value(self.sorts[position % self.sorts.len()], 2),
            });
        }
        if self.chance(35) {
            let named = PARAMETERS.into_iter().zip(std::mem::take(&mut call.arguments)).collect();
            call.named = self.entries(named);
        }
        call.into()
    }

    /// A result or a record.
    fn result(&mut self) -> Value<'static> {
        match self.random.u8(..20) {
            0 => Value::Null,
            1 => self.value(Sort::List, 1),
            2 => self.value(Sort::Name, 0),
            _ => {
                // Two of the large one are past the limit on numbers.
                let large = self.pick(&["9e37", "-9e37"]).parse().map_or(Value::Null, Value::Number);
                let mut entries = vec![
                    ("propriété", self.value(Sort::Name, 0)),
                    ("total", if self.chance(2) { large } else { self.value(Sort::Number, 0) }),
                ];
                if self.chance(40) {
                    entries
                        .extend([("items", self.value(Sort::List, 1)), ("more", self.value(Sort::Map, 1))]);
                }
                Value::Map(self.entries(entries))
            }
        }
    }
}
