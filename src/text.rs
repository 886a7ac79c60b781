//! Text from outside, cut to what a status, an event or a log line may hold, or hashed.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

/// The longest start of `text` that has at most `bytes` bytes and splits no character.
pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// A message of Kubernetes or of a decoder, without the values that it quotes from the name of a
/// Secret or from a field of the wrong type. People type passwords there by mistake.
pub(crate) fn without_secret_names(message: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(secret[\w.\[\]]*: Invalid value:|\bsecrets?|invalid type: string) "(?:[^"\\]|\\.)*""#)
            .expect("a valid pattern")
    });
    QUOTED.replace_all(message, "$1 (not shown)").into_owned()
}

/// Whether YAML 1.1 takes a character for a line break or refuses it, although JSON needs no escape for it.
pub(crate) fn is_unsafe_in_yaml(character: char) -> bool {
    matches!(character, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether a name can be part of a URL or a selector as it is.
pub(crate) fn is_plain_name(name: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    name.bytes().next().is_some_and(plain) && name.bytes().all(|byte| plain(byte) || b"-.".contains(&byte))
}

/// A short hash that is the same in every release, so it may be stored in the cluster.
pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    let hash = Sha256::digest(bytes);
    let start = std::array::from_fn(|index| hash[index]);
    format!("{:016x}", u64::from_be_bytes(start))
}
