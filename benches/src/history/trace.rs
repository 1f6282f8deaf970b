//! Seeded sessions of calls, each with the answer that the five rules should give it.

use std::collections::{HashSet, VecDeque};

use fastrand::Rng;

/// The bounds of the two rules with a window.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The length of the window.
    pub seconds: i64,
    /// `send` is refused once the window holds so many.
    pub count: usize,
    /// `pay` is refused once the window's amounts add up to this.
    pub sum: i64,
}

impl Limits {
    /// A window that the shortest session fills, so that it holds as many calls at every size.
    pub const SHORT: Limits = Limits { seconds: 120, count: 5, sum: 250 };
    /// A window that holds the whole of the longest session, with bounds that are never reached.
    pub const LONG: Limits = Limits { seconds: 30 * 86_400, count: 1_000_000, sum: 1_000_000_000 };
}

/// The actions that have a rule each: first, once, since, a count and a sum.
pub(super) const RULED: [&str; 5] = ["read", "refund", "push", "send", "pay"];

/// A trace deals these in a new order each time, so that all its stretches have the same mix.
const DECK: [&str; 20] = [
    "logIn", "edit", "edit", "runTests", "runTests", "read", "read", "read", "refund", "refund", "refund",
    "push", "push", "push", "send", "send", "send", "pay", "pay", "pay",
];

/// The value of a call's argument.
#[derive(Debug)]
pub enum Argument {
    /// A user or an order.
    Text(String),
    /// An amount.
    Number(i64),
}

/// One call, as a host would hold it.
#[derive(Debug)]
pub struct Step {
    /// The tool.
    pub action: &'static str,
    /// Its argument by name, if it has one.
    pub argument: Option<(&'static str, Argument)>,
    /// Seconds since 1970. Always even, so an engine can put the report a second later and keep the same windows.
    pub time: i64,
    /// The right answer, worked out without any engine.
    pub is_permitted: bool,
    /// How it ends, if it runs.
    pub succeeds: bool,
}

/// One session. It remembers the calls that ran and succeeded.
pub(crate) struct Trace {
    limits: Limits,
    random: Rng,
    time: i64,
    users: Names,
    orders: Names,
    is_tested: bool,
    sends: Window,
    payments: Window,
}

impl Trace {
    /// A time for the first session to start at.
    pub(crate) const START: i64 = 1_800_000_000;

    pub(crate) fn new(limits: Limits, seed: u64, time: i64) -> Trace {
        Trace {
            limits,
            random: Rng::with_seed(seed),
            time,
            users: Names::default(),
            orders: Names::default(),
            is_tested: false,
            sends: Window::default(),
            payments: Window::default(),
        }
    }

    pub(crate) fn time(&self) -> i64 {
        self.time
    }

    /// The next 20 calls.
    pub(crate) fn deal(&mut self) -> [Step; DECK.len()] {
        let mut deck = DECK;
        self.random.shuffle(&mut deck);
        deck.map(|action| {
            let step = self.ask(action);
            if step.is_permitted && step.succeeds {
                self.remember(&step);
            }
            step
        })
    }

    fn ask(&mut self, action: &'static str) -> Step {
        self.time += 2 * self.random.i64(1..=2);
        self.sends.drop_before(self.time - self.limits.seconds);
        self.payments.drop_before(self.time - self.limits.seconds);
        let (argument, is_permitted) = match action {
            "logIn" => (Some(("user", Argument::Text(self.users.pick(&mut self.random, 20)))), true),
            "read" => {
                let user = self.users.pick(&mut self.random, 80);
                let is_permitted = self.users.all.contains(&user);
                (Some(("user", Argument::Text(user))), is_permitted)
            }
            "refund" => {
                let order = self.orders.pick(&mut self.random, 20);
                let is_permitted = !self.orders.all.contains(&order);
                (Some(("order", Argument::Text(order))), is_permitted)
            }
            "push" => (None, self.is_tested),
            "send" => (None, self.sends.calls.len() < self.limits.count),
            "pay" => {
                // Round amounts often add up to just the bound.
                let amount = Argument::Number(10 * self.random.i64(1..10));
                (Some(("amount", amount)), self.payments.sum < self.limits.sum)
            }
            _ => (None, true),
        };
        Step { action, argument, time: self.time, is_permitted, succeeds: self.random.u8(..10) > 0 }
    }

    fn remember(&mut self, step: &Step) {
        match (step.action, &step.argument) {
            ("logIn", Some((_, Argument::Text(user)))) => self.users.add(user),
            ("refund", Some((_, Argument::Text(order)))) => self.orders.add(order),
            ("pay", Some((_, Argument::Number(amount)))) => self.payments.add(step.time, *amount),
            ("send", _) => self.sends.add(step.time, 0),
            ("runTests", _) => self.is_tested = true,
            ("edit", _) => self.is_tested = false,
            _ => {}
        }
    }
}

#[derive(Default)]
struct Names {
    in_order: Vec<String>,
    all: HashSet<String>,
}

impl Names {
    /// One from anywhere in the session so many times in a hundred, and otherwise a new one.
    fn pick(&self, random: &mut Rng, known: u8) -> String {
        match random.choice(&self.in_order) {
            Some(name) if random.u8(..100) < known => name.clone(),
            _ => format!("N{:08x}", random.u32(..)),
        }
    }

    fn add(&mut self, name: &str) {
        if self.all.insert(name.to_owned()) {
            self.in_order.push(name.to_owned());
        }
    }
}

#[derive(Default)]
struct Window {
    /// Times and amounts.
    calls: VecDeque<(i64, i64)>,
    sum: i64,
}

impl Window {
    fn add(&mut self, time: i64, amount: i64) {
        self.calls.push_back((time, amount));
        self.sum += amount;
    }

    fn drop_before(&mut self, first: i64) {
        while let Some((_, amount)) = self.calls.pop_front_if(|(time, _)| *time < first) {
            self.sum -= amount;
        }
    }
}
