//! `#[repeat([..], [..])]`, which stands in for the macros that `core` is written with.

/// If an item starts with the attribute, its text for each row: with that row's strings in place of the
/// first row's.
pub fn copies(item: &str) -> Option<Vec<String>> {
    let (list, item) = item.trim_start().strip_prefix("#[repeat(")?.split_once(")]\n")?;
    let mut rows = vec![Vec::new()];
    for (position, part) in list.split('"').enumerate() {
        match rows.last_mut() {
            Some(row) if position % 2 == 1 => row.push(part),
            _ if part.contains(']') && part.contains('[') => rows.push(Vec::new()),
            _ => {}
        }
    }
    Some(rows.iter().map(|row| replace(item, &rows[0], row)).collect())
}

/// Replaces in one pass, so that nothing is replaced twice.
fn replace(mut text: &str, from: &[&str], to: &[&str]) -> String {
    assert_eq!(from.len(), to.len(), "the rows of a `repeat` differ in length: {to:?}");
    let mut replaced = String::new();
    while let Some((at, column)) =
        from.iter().zip(0..).filter_map(|(word, column)| Some((text.find(word)?, column))).min()
    {
        replaced.extend([&text[..at], to[column]]);
        text = &text[at + from[column].len()..];
    }
    replaced + text
}
