//! Text from outside, cut to what a status, an event or a log line may hold.

/// The longest start of `text` that has at most `bytes` bytes and splits no character.
pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
