//! Telling `(( arithmetic ))` from a subshell in a subshell. The parser takes any two `(` in a row for arithmetic.

use brush_parser::Token;

/// Keeps apart each pair of `(` that a shell reads as two subshells. Bash reads arithmetic only if they touch, and
/// so do the two `)` that close them. A POSIX shell never does.
pub(super) fn separate_subshells(tokens: Vec<Token>, is_posix: bool) -> Vec<Token> {
    let is = |at: usize, text: &str| matches!(tokens.get(at), Some(Token::Operator(own, _)) if own == text);
    let touches_next = |at: usize| tokens[at].location().end.index == tokens[at + 1].location().start.index;
    let (mut open, mut closing) = (Vec::new(), vec![None; tokens.len()]);
    for at in 0..tokens.len() {
        if is(at, "(") {
            open.push(at);
        } else if is(at, ")")
            && let Some(opening) = open.pop()
        {
            closing[opening] = Some(at);
        }
    }
    let (mut separated, mut arithmetic_until) = (Vec::with_capacity(tokens.len()), 0);
    for (at, token) in tokens.iter().enumerate() {
        separated.push(token.clone());
        if at < arithmetic_until || !is(at, "(") || !is(at + 1, "(") {
            continue;
        }
        let is_loop = at > 0 && tokens[at - 1].to_str() == "for";
        let end = closing[at + 1].filter(|&end| touches_next(at) && is(end + 1, ")") && touches_next(end));
        match end.filter(|_| is_loop || !is_posix) {
            Some(end) => arithmetic_until = end,
            None => separated.push(Token::Operator("\n".to_owned(), token.location().clone())),
        }
    }
    separated
}
