//! The words that fit at the cursor, and the shape of the list that it is in.

use ddic_engine::{Quoted, Reason, Status, normalize};
use meld_author::Kind;
use meld_syntax::{FileId, Node, Sources, Span, parse, printable};
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::shapes::{self, STEPS, Shape, forms, functions, options, tests};
use crate::slot::{Slot, text_of, walk};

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
    /// The atoms, the one being typed last. The variables of loops that have ended are left out.
    atoms: Vec<(String, Slot)>,
    /// The bare names that stand directly in the innermost list.
    siblings: Vec<String>,
    /// The first word of the innermost form, step, test or function.
    head: Option<(String, Slot)>,
}

/// The protocol's `SignatureHelp`.
pub(crate) fn signature(analysis: &Analysis, file: FileId, offset: usize) -> Option<Value> {
    let before = analysis.sources().get(file).text()[..offset].trim_end_matches(is_letter);
    let (head, slot) = context(before)?.head?;
    let label = match slot {
        Slot::Head | Slot::Step => shapes::named(&head).map(shapes::written),
        _ => shapes::built_in(&head).map(shapes::written).or_else(|| {
            analysis.index().definitions().find(|(name, _)| *name == head).map(|(_, header)| header)
        }),
    };
    Some(json!({ "signatures": [{ "label": printable(&label?) }] }))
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
    let cursor_end = (sources.get(file).text().len() - depth) as u32;
    let open: Vec<&[Node<'_>]> = std::iter::successors(form.list(), |items| items.last()?.list()).collect();
    let (mut atoms, mut head, mut end) = (Vec::new(), None, 0);
    walk(form, &mut |atom, slot| {
        end = atom.span.end;
        match slot {
            Slot::Local(loop_end) if loop_end < cursor_end => {}
            Slot::Local(_) => atoms.push((text_of(atom).to_owned(), Slot::Binding)),
            _ => atoms.push((text_of(atom).to_owned(), slot)),
        }
        if matches!(slot, Slot::Head | Slot::Step | Slot::Test | Slot::Function | Slot::Body)
            && open.iter().any(|items| items.len() > 1 && items[0].span == atom.span)
        {
            head = Some((text_of(atom).to_owned(), slot));
        }
    });
    let siblings = open.last()?.iter().filter_map(Node::name).map(str::to_owned).collect();
    (end == cursor_end).then_some(Context { atoms, siblings, head })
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
    // `arg` reads the request itself. All else is about the nearest action, which may be that of a query.
    let head = context.head.as_ref().map_or("", |(head, _)| head);
    let action = if head == "arg" { earlier(Slot::Action).next() } else { earlier(Slot::Action).next_back() };
    let parameters = action.map_or(&[][..], |action| vocabulary.parameters(action));
    let variables = || words(earlier(Slot::Binding), VARIABLE, "variable");
    let of_kind = |kind: Kind, detail: &str| names(vocabulary.choices(kind), CLASS, detail);
    let used = |slots: &[Slot], detail: &str| names(index.texts_in(slots, None), PROPERTY, detail);
    let Some(&(_, slot)) = context.atoms.last() else { return Vec::new() };
    let mut offers = match slot {
        Slot::Head => shaped(forms(), KEYWORD),
        Slot::Step => shaped(STEPS, KEYWORD),
        Slot::Test | Slot::Function | Slot::Body => calls(analysis, slot),
        Slot::Option(owner) => {
            let unused = options(owner).filter(|option| context.siblings.iter().all(|used| used != option));
            words(unused, KEYWORD, "option")
        }
        Slot::Role => of_kind(Kind::Role, "role"),
        Slot::Action | Slot::Signed => of_kind(Kind::Action, "action"),
        Slot::Argument(position) => {
            let mut offers = if matches!(head, "calls" | "called") { variables() } else { Vec::new() };
            offers.extend(match parameters.get(position) {
                Some(parameter) => names(vocabulary.descendants(&parameter.kind), CLASS, &parameter.name),
                None => of_kind(Kind::Value, "value"),
            });
            offers
        }
        Slot::Value => variables().into_iter().chain(of_kind(Kind::Value, "value")).collect(),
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
        Slot::Table => used(&[Slot::Table], "table"),
        Slot::Status => {
            let statuses = Status::ALL.map(Status::as_str).into_iter();
            words(statuses.chain((head != "given").then_some("any")), KEYWORD, "status")
        }
        Slot::Text if matches!(head, "at" | "lookup" | "seconds") => variables(),
        Slot::Id | Slot::Definition | Slot::ParameterDeclaration | Slot::Text => Vec::new(),
        Slot::Binding | Slot::Local(_) | Slot::Variable => Vec::new(),
    };
    offers.dedup_by(|one, other| one.text == other.text);
    offers
}

/// The tests or the functions that fit `slot`, the rules' own first.
fn calls(analysis: &Analysis, slot: Slot) -> Vec<Offer> {
    let fits = |is_test: bool| slot != if is_test { Slot::Function } else { Slot::Test };
    let own = analysis
        .index()
        .definitions()
        .filter(|(name, _)| analysis.is_test.get(*name).is_none_or(|&it| fits(it)));
    let own = own.map(|(name, header)| Offer { text: name.to_owned(), kind: FUNCTION, detail: header });
    let built_in = tests().filter(|_| fits(true)).chain(functions().filter(|_| fits(false)));
    own.chain(shaped(built_in, FUNCTION)).collect()
}

fn shaped(all: impl IntoIterator<Item = Shape>, kind: u8) -> Vec<Offer> {
    all.into_iter()
        .map(|shape| Offer { text: shape.0.to_owned(), kind, detail: shapes::written(shape) })
        .collect()
}

fn words(texts: impl IntoIterator<Item: ToString>, kind: u8, detail: &str) -> Vec<Offer> {
    texts.into_iter().map(|text| Offer { text: text.to_string(), kind, detail: detail.to_owned() }).collect()
}

fn names<'a>(texts: impl IntoIterator<Item = &'a str>, kind: u8, detail: &str) -> Vec<Offer> {
    words(texts.into_iter().map(Quoted), kind, detail)
}
