use meld_syntax::{MAX_FILE_BYTES, Sources};

use crate::place;

fn refusal(bytes: Vec<u8>) -> (String, String) {
    let mut sources = Sources::default();
    let diagnostic = sources.add_bytes("ward.meld", bytes).expect_err("the bytes are refused");
    (place(&diagnostic, &sources), diagnostic.message)
}

#[test]
fn utf8_is_taken_without_its_byte_order_mark() {
    let mut sources = Sources::default();
    let file = sources.add_bytes("ward.meld", "\u{feff}(ä)".into()).unwrap();
    assert_eq!(sources.get(file).text(), "(ä)");
}

#[test]
fn wide_encodings_are_named() {
    for text in ["(genls a b)", "\u{feff}(genls a b)", "; 看護師\n(a)"] {
        let named = |encoding| ("not-utf8 1:1".to_owned(), format!("this file is {encoding}, not UTF-8"));
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(refusal(text.encode_utf16().flat_map(order).collect()), named("UTF-16"));
        }
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            assert_eq!(refusal(text.chars().map(u32::from).flat_map(order).collect()), named("UTF-32"));
        }
    }
}

#[test]
fn the_first_bad_byte_is_pointed_at() {
    assert_eq!(refusal(b"(a)\n(\xc3\xa4 \xe4rztin \xfc)".to_vec()).0, "not-utf8 2:4");
    assert_eq!(refusal(b"\xef\xbb\xbf(a \xe4)".to_vec()).0, "not-utf8 1:4");
    assert_eq!(refusal(b"(a \xc3".to_vec()).0, "not-utf8 1:4");
}

#[test]
fn a_file_past_the_limit_is_refused() {
    assert_eq!(refusal(vec![0; MAX_FILE_BYTES + 1]).0, "file-too-large 1:1");
}
