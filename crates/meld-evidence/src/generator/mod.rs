//! Seeded rule bases that are dense in conflicts, and requests that hit them.
//!
//! Each seed draws its own sizes and its own rate for every feature, so that some rule bases lean on
//! one feature heavily and others lack it. Norms and requests draw on the same small stocks of names.

mod computed;
mod conditions;
mod facts;
mod history;
mod norms;
mod plans;
mod requests;
mod vocabulary;

use ddic_engine::Value;
use fastrand::Rng;

use crate::{FileText, LayerText, RuleText};

/// The size of a rule base, and the features that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The number of norms, in all layers together.
    pub norms: usize,
    /// The number of roles. At least one is made.
    pub roles: usize,
    /// The number of layers. At least one is made.
    pub layers: usize,
    /// Whether norms may be axioms.
    pub axioms: bool,
    /// Whether norms may have `:id` and `:overrides`.
    pub overrides: bool,
    /// Whether actions may need context.
    pub required_context: bool,
    /// Whether conditions may ask `present`.
    pub presence: bool,
    /// Whether conditions may read maps, and requests hold them.
    pub maps: bool,
    /// Whether conditions may compute values, walk lists and use definitions.
    pub computes: bool,
    /// Whether conditions read earlier calls, records and the time, and requests give them. See [`Options::with_facts`].
    pub facts: bool,
    /// Whether conditions on earlier calls may list statuses, or read one.
    pub statuses: bool,
    /// Whether there may be checks, such as `requireApproval`.
    pub checks: bool,
    /// Whether every pattern is a name or `*`, with no conditions. The engine has shortcuts for such rules.
    pub names_only: bool,
}

impl Options {
    /// A mix of features, at a size that is mostly small and now and then up to 1,500 norms.
    pub fn from_seed(seed: u64) -> Options {
        let mut random = Rng::with_seed(!seed);
        let (norms, roles) = match random.u16(..1000) {
            0 => (random.usize(600..1500), random.usize(400..MAX_NUMBERED)),
            1..20 => (random.usize(100..400), random.usize(2..160)),
            20..40 => (random.usize(70..200), random.usize(66..140)),
            40..450 => (random.usize(12..50), random.usize(2..12)),
            _ => (random.usize(1..12), random.usize(1..6)),
        };
        let names_only = random.u8(..3) == 0;
        let layers =
            if names_only && random.u8(..5) > 0 { 1 } else { [1, 1, 1, 2, 2, 3, 4][random.usize(..7)] };
        Options {
            computes: seed % 3 == 1,
            facts: false,
            statuses: true,
            norms,
            roles,
            layers,
            axioms: true,
            overrides: true,
            required_context: true,
            presence: true,
            maps: true,
            checks: random.u8(..4) == 0,
            names_only,
        }
    }

    /// With conditions on earlier calls, records and the time, mostly in so few norms that each often decides.
    #[must_use]
    pub fn with_facts(self) -> Options {
        let is_large = self.norms >= 100 && self.norms.is_multiple_of(4);
        let (norms, roles) =
            if is_large { (90, self.roles.min(8)) } else { (1 + self.norms % 8, self.roles.min(2)) };
        Options {
            facts: true,
            computes: true,
            names_only: false,
            checks: norms % 3 == 0,
            norms,
            roles,
            ..self
        }
    }
}

/// What the norms expect, and requests mostly give, in one argument position.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Name,
    Path,
    Number,
    List,
    Map,
}

/// Chances in percent.
struct Rates {
    axiom: u32,
    dated: u32,
    prohibition: u32,
    overriding: u32,
    condition: u32,
    variable: u32,
    fault: u32,
}

/// Makes rule bases and requests over one stock of names. A seed always gives the same series.
pub struct Generator {
    random: Rng,
    options: Options,
    rates: Rates,
    roles: Vec<&'static str>,
    actions: Vec<&'static str>,
    values: Vec<&'static str>,
    paths: Vec<&'static str>,
    numbers: Vec<&'static str>,
    globs: Vec<String>,
    sorts: Vec<Sort>,
    /// Conditions with holes for variables. Norms share them, so that one can be inside another.
    conditions: Vec<String>,
    /// How many variables for earlier calls are in scope: `?c0` and on.
    call_variables: usize,
}

const ACTIONS: &[&str] = &["act", "db_read", "db_write", "créer", "fs/read", "fs/../read", "db_drop", "send"];
const VALUES: &[&str] = &["data", "secret", "café", "public", "a.md", "true", "5", "src/a", "draft"];
const PATHS: &[&str] = &[
    "a",
    "b",
    "ab",
    "c",
    "a.md",
    "a/b",
    "a/a.md",
    "src",
    "src/a",
    "src/b/a.md",
    "src/é",
    "é",
    ".env",
    "b/.env",
    "a/",
    "/a",
    "a//b",
    "",
    ".",
    "..",
    "./a",
    "src/../a",
    "a/b/.",
    "A",
    "a\nb",
    "SRC/É",
    "Straße",
    "a/a",
    "src-a/src",
    "A.md",
    "a.md.",
];
const NUMBERS: &[&str] = &[
    "0",
    "1",
    "2",
    "2.0",
    "2.5",
    "-1",
    "100",
    "0.1",
    "9007199254740992",
    "9007199254740993",
    "18446744073709551615",
];
const PARAMETERS: [&str; 6] = ["first", "deuxième", "third", "fourth", "fifth", "sixth"];
const SITUATIONS: &[&str] = &["Open", "Day", "Night", "Matinée"];
const TIMES: &[&str] = &["t0", "t1", "t2", "t3"];
const CODES: &[&str] = &["Law", "Office", "Team", "Custom"];

/// Names for the large hierarchies.
static NUMBERED: std::sync::LazyLock<[Vec<String>; 2]> = std::sync::LazyLock::new(|| {
    ["role", "value"].map(|stem| (0..MAX_NUMBERED).map(|index| format!("{stem}{index}")).collect())
});
const MAX_NUMBERED: usize = 1000;

impl Generator {
    /// A generator with [`Options::from_seed`].
    pub fn new(seed: u64) -> Generator {
        Generator::with_options(seed, Options::from_seed(seed))
    }

    /// A generator with the given options. It makes at most a thousand roles.
    pub fn with_options(seed: u64, options: Options) -> Generator {
        let mut random = Rng::with_seed(seed);
        let mut rate = |choices: &[u32]| choices[random.usize(..choices.len())];
        let rates = Rates {
            // More than a few axioms would decide every request.
            axiom: rate(&[0, 0, 100, 300]).div_ceil(options.norms.max(8) as u32) * u32::from(options.axioms),
            dated: rate(&[0, 0, 30, 90]),
            prohibition: rate(&[15, 35, 50, 50]),
            overriding: rate(&[0, 0, 20, 60]) * u32::from(options.overrides),
            condition: rate(if options.facts { &[60, 90] } else { &[0, 15, 40, 80] })
                * u32::from(!options.names_only),
            variable: rate(if options.facts { &[60, 90] } else { &[5, 30, 60] }),
            fault: rate(&[1, 5, 15]),
        };
        let numbered = |stem: usize| NUMBERED[stem].iter().map(String::as_str);
        let mut roles: Vec<&str> = numbered(0).take(options.roles.max(1)).collect();
        if let Some(role) = roles.get_mut(1) {
            *role = "infirmière";
        }
        let mut some = |stock: &[&'static str], most: usize| {
            let mut stock = stock.to_vec();
            random.shuffle(&mut stock);
            stock.truncate(random.usize(1..=most));
            stock
        };
        let actions = some(ACTIONS, if seed.is_multiple_of(2) { 2 } else { 6 });
        let (mut values, paths, numbers) = (some(VALUES, 6), some(PATHS, 12), some(NUMBERS, 4));
        values.extend(numbered(1).take(random.usize(..=options.norms / 3)));
        let sorts =
            [Sort::Name, Sort::Name, Sort::Name, Sort::Path, Sort::Path, Sort::Number, Sort::List, Sort::Map];
        let sorts = &sorts[..if options.names_only { 1 } else { sorts.len() - usize::from(!options.maps) }];
        let positions = [1, 1, 2, 2, 3, 6][random.usize(..6)];
        let sorts = (0..positions).map(|_| sorts[random.usize(..sorts.len())]).collect();

        let (globs, conditions) = Default::default();
        let mut generator = Generator {
            random,
            options,
            rates,
            roles,
            actions,
            values,
            paths,
            numbers,
            globs,
            sorts,
            conditions,
            call_variables: 0,
        };
        generator.globs = generator.several(1..=6, Generator::glob);
        generator.conditions = generator.several(1..=5, |generator| match options.facts {
            true => generator.condition_on_facts(),
            false => generator.condition(2),
        });
        generator
    }

    /// A rule base that compiles.
    pub fn rules(&mut self) -> RuleText {
        let count = self.options.layers.max(1);
        let mut layers: Vec<Vec<Vec<String>>> = vec![Vec::new(); count];
        let later_vocabulary = self.pick(&[0, 10, 40]);
        for group in self.vocabulary() {
            let layer = if self.chance(later_vocabulary) { self.random.usize(..count) } else { 0 };
            layers[layer].push(group);
        }
        if self.options.computes {
            layers[0].extend(computed::DEFINITIONS.map(|form| vec![form.to_owned()]));
        }
        if self.options.facts {
            layers[0].extend(self.definitions_on_facts().into_iter().map(|form| vec![form]));
        }
        let owners: Vec<usize> = (0..self.options.norms).map(|_| self.random.usize(..count)).collect();
        let mut rules = RuleText { layers: Vec::new(), settings: self.settings() };
        for (index, mut groups) in layers.into_iter().enumerate() {
            let norms = self.norms(index, owners.iter().filter(|&&owner| owner == index).count());
            let others = [Vec::from_iter(self.prevalence()), self.constraints(), self.checks()].concat();
            groups.extend(norms.into_iter().chain(others).map(|form| vec![form]));
            self.random.shuffle(&mut groups);
            let mut files: Vec<FileText> = (0..self.random.usize(1..=3))
                .map(|number| FileText { name: format!("layer{index}-{number}.meld"), forms: Vec::new() })
                .collect();
            for group in groups {
                let file = self.random.usize(..files.len());
                files[file].forms.extend(group);
            }
            let name = if count == 1 && self.chance(80) { String::new() } else { format!("layer{index}") };
            rules.layers.push(LayerText { name, files });
        }
        rules
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    /// One of the generator's own stock.
    fn draw<T: Clone>(&mut self, stock: impl Fn(&Generator) -> &[T]) -> T {
        let index = self.random.usize(..stock(self).len());
        stock(self)[index].clone()
    }

    fn several<T>(
        &mut self,
        count: std::ops::RangeInclusive<usize>,
        make: impl Fn(&mut Generator) -> T,
    ) -> Vec<T> {
        (0..self.random.usize(count)).map(|_| make(self)).collect()
    }

    /// A text as MELD: in quotes if it must be, and sometimes if it need not.
    fn written(&mut self, text: &str) -> String {
        let is_name = text.starts_with(char::is_alphabetic) && !text.contains(char::is_whitespace);
        let text = self.maybe_decomposed(text, 10);
        if is_name && self.chance(90) { text } else { format!("\"{text}\"") }
    }

    fn maybe_decomposed(&mut self, text: &str, percent: u32) -> String {
        use unicode_normalization::UnicodeNormalization;
        if !text.is_ascii() && self.chance(percent) { text.nfd().collect() } else { text.into() }
    }

    fn number(&mut self) -> Value<'static> {
        self.draw(|generator| &generator.numbers).parse().map_or(Value::Null, Value::Number)
    }
}
