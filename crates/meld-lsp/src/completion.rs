//! The words that fit at the cursor.

use ddic_engine::{Quoted, Reason, normalize};
use meld_author::Kind;
use meld_compile::{FORMS, Form};
use meld_syntax::{FileId, Sources, Span, parse, printable};
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::slot::{EXPECT_OPTIONS, NORM_OPTIONS, Slot, form_named, functions, is_rule, tests, text_of, walk};

/// Past this many, only those that fit what is typed are sent, and the editor asks again.
const MOST_OFFERED: usize = 500;

/// The protocol's `CompletionItemKind`s.
const FUNCTION: u8 = 3;
const VARIABLE: u8 = 6;
const CLASS: u8 = 7;
const PROPERTY: u8 = 10;
const KEYWORD: u8 = 14;

struct Offer {
    text: String,
    kind: u8,
    detail: String,
}

/// What stands before the cursor in its form.
struct Context {
    form: Option<&'static Form>,
    /// The atoms, the one being typed last.
    atoms: Vec<(String, Slot)>,
}

pub(crate) fn complete(analysis: &Analysis, file: FileId, offset: usize) -> Value {
    let text = analysis.sources().get(file).text();
    let start = text[..offset].trim_end_matches(is_letter).len();
    let typed = normalize(&text[start..offset]);
    let mut offers =
        context(&text[..start]).map(|context| offers(analysis, file, &context)).unwrap_or_default();
    let is_incomplete = offers.len() > MOST_OFFERED;
    if is_incomplete {
        let typed = typed.to_lowercase();
        offers.retain(|offer| offer.text.to_lowercase().contains(&typed));
        offers.sort_by_cached_key(|offer| !offer.text.to_lowercase().starts_with(&typed));
    }
    // A half-typed name has made its own way into the vocabulary.
    if analysis
        .index()
        .spelt(&typed, &analysis.vocabulary)
        .iter()
        .map(|(word, _)| word.span.start)
        .eq([start as u32])
    {
        offers.retain(|offer| offer.text != typed || offer.kind == KEYWORD || offer.kind == FUNCTION);
    }
    let range = analysis.range(Span::new(file, start, offset));
    let item = |(rank, offer): (usize, Offer)| {
        json!({
            "label": printable(&offer.text),
            "kind": offer.kind,
            "detail": printable(&offer.detail),
            "sortText": format!("{rank:03}"),
            "textEdit": { "range": range, "newText": offer.text },
        })
    };
    let items: Value = offers.into_iter().take(MOST_OFFERED).enumerate().map(item).collect();
    json!({ "isIncomplete": is_incomplete, "items": items })
}

fn is_letter(character: char) -> bool {
    !character.is_whitespace() && !"()\";".contains(character)
}

/// A form that is being typed does not parse, so it is finished with a stand-in and its brackets.
fn context(before: &str) -> Option<Context> {
    let (start, depth) = open_form(before)?;
    let mut sources = Sources::default();
    let file = sources.add("", format!("{} cursor{}", &before[start..], ")".repeat(depth)));
    let tree = parse(&sources, file);
    let form = tree.forms.first()?;
    let (mut atoms, mut end) = (Vec::new(), 0);
    walk(form, &mut |atom, slot| {
        atoms.push((text_of(atom).to_owned(), slot));
        end = atom.span.end as usize;
    });
    let has_cursor = end + depth == sources.get(file).text().len();
    has_cursor.then(|| Context { form: form.call().and_then(|(head, _)| form_named(head)), atoms })
}

/// Where the form that is open at the end of `text` starts, and how many lists are open. There is none
/// in a comment or a string. As in the parser, a `(` in column 1 ends a form that was left open.
fn open_form(text: &str) -> Option<(usize, usize)> {
    let (mut start, mut depth) = (0, 0_usize);
    let mut bytes = text.bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b';' => _ = bytes.find(|&(_, byte)| byte == b'\n')?,
            b'"' => {
                let mut is_escaped = false;
                bytes.find(|&(_, byte)| {
                    let ends = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    ends
                })?;
            }
            b'(' if depth == 0 || text[..offset].ends_with('\n') => (start, depth) = (offset, 1),
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (depth > 0).then_some((start, depth))
}

fn offers(analysis: &Analysis, file: FileId, context: &Context) -> Vec<Offer> {
    let (index, vocabulary) = (analysis.index(), &analysis.vocabulary);
    let earlier =
        |wanted: Slot| context.atoms.iter().filter(move |(_, slot)| *slot == wanted).map(|(text, _)| &**text);
    let parameters = earlier(Slot::Action).next().map_or(&[][..], |action| vocabulary.parameters(action));
    let of_kind = |kind: Kind, detail: &str| names(vocabulary.choices(kind), CLASS, detail);
    let used = |slots: &[Slot], detail: &str| names(index.texts_in(slots, None), PROPERTY, detail);
    let Some(&(_, slot)) = context.atoms.last() else { return Vec::new() };
    let mut offers = match slot {
        Slot::Head => shapes(FORMS.iter().map(|form| (form.name, form.arguments)), KEYWORD),
        Slot::Test => shapes(tests(), FUNCTION),
        Slot::Function => shapes(functions(), FUNCTION),
        Slot::Option => {
            let unused =
                options(context.form).filter(|&option| earlier(Slot::Option).all(|used| used != option));
            words(unused, KEYWORD, "option")
        }
        Slot::Role => of_kind(Kind::Role, "role"),
        Slot::Action | Slot::Signed => of_kind(Kind::Action, "action"),
        Slot::Argument(position) => match parameters.get(position) {
            Some(parameter) => names(vocabulary.descendants(&parameter.kind), CLASS, &parameter.name),
            None => of_kind(Kind::Value, "value"),
        },
        Slot::Value => {
            let mut offers = words(earlier(Slot::Binding), VARIABLE, "variable");
            offers.extend(of_kind(Kind::Value, "value"));
            offers
        }
        Slot::Child | Slot::Parent | Slot::Mention => {
            let slots = [Slot::Child, Slot::Parent, Slot::Role, Slot::Action, Slot::Signed, Slot::Value];
            let mut all = index.texts_in(&slots, None);
            all.extend(vocabulary.choices(Kind::Value));
            names(all, CLASS, "name")
        }
        Slot::Code | Slot::Ranked => used(&[Slot::Code, Slot::Ranked], "code"),
        Slot::Time => used(&[Slot::Time], "time"),
        Slot::Overridden => names(index.texts_in(&[Slot::Id], analysis.layer(file)), PROPERTY, "id"),
        Slot::Parameter if parameters.is_empty() => used(&[Slot::Parameter], "parameter"),
        Slot::Parameter => names(parameters.iter().map(|parameter| &*parameter.name), PROPERTY, "parameter"),
        Slot::ContextKey => used(&[Slot::ContextKey], "context key"),
        Slot::Setting => names(analysis.settings.keys().iter().map(String::as_str), PROPERTY, "setting"),
        Slot::Verdict => words(["permitted", "forbidden", "undecidable"], KEYWORD, "verdict"),
        Slot::Reason => words(Reason::ALL.iter().map(|reason| reason.as_str()), KEYWORD, "reason"),
        Slot::Id | Slot::Binding | Slot::Variable | Slot::ParameterDeclaration | Slot::Text => Vec::new(),
    };
    offers.dedup_by(|one, other| one.text == other.text);
    offers
}

fn options(form: Option<&'static Form>) -> impl Iterator<Item = &'static str> {
    let shape = form.map_or("", |form| form.arguments).split([' ', '[']);
    let common: &[&str] = match form {
        Some(form) if form.name == "expect" => &EXPECT_OPTIONS,
        // A check has no id, and overrides nothing.
        Some(form) if form.arguments.contains(':') || form.name == "requireApproval" => &NORM_OPTIONS[..2],
        Some(form) if is_rule(form) => &NORM_OPTIONS,
        _ => &[],
    };
    shape.filter(|word| word.starts_with(':')).chain(common.iter().copied())
}

fn shapes<'a>(shapes: impl IntoIterator<Item = (&'a str, &'a str)>, kind: u8) -> Vec<Offer> {
    let offer = |(name, arguments): (&str, &str)| Offer {
        text: name.to_owned(),
        kind,
        detail: format!("({name} {arguments})"),
    };
    shapes.into_iter().map(offer).collect()
}

fn words(texts: impl IntoIterator<Item: ToString>, kind: u8, detail: &str) -> Vec<Offer> {
    texts.into_iter().map(|text| Offer { text: text.to_string(), kind, detail: detail.to_owned() }).collect()
}

fn names<'a>(texts: impl IntoIterator<Item = &'a str>, kind: u8, detail: &str) -> Vec<Offer> {
    words(texts.into_iter().map(Quoted), kind, detail)
}
