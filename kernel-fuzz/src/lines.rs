//! Treats a program as lines between braces: indents them, and shrinks it by deleting them.

pub fn indent(text: &str) -> String {
    let (mut indented, mut depth) = (String::new(), 0);
    for line in text.lines() {
        indented += &"    ".repeat(depth - usize::from(line.starts_with('}')));
        indented += line;
        indented.push('\n');
        depth = depth + line.matches('{').count() - line.matches('}').count();
    }
    indented
}

/// Deletes statements, arms and items for as long as `still_fails` holds.
pub fn reduce(program: &str, mut still_fails: impl FnMut(&str) -> bool) -> String {
    let mut lines: Vec<&str> = program.lines().collect();
    // From the end, so that uses go before their declarations.
    for start in (0..lines.len()).rev() {
        let Some(len) = balanced(&lines[start..]) else { continue };
        if still_fails(&[&lines[..start], &lines[start + len..]].concat().join("\n")) {
            lines.drain(start..start + len);
        }
    }
    lines.join("\n") + "\n"
}

/// How many lines it takes to close the braces that the first opens.
fn balanced(lines: &[&str]) -> Option<usize> {
    let mut depth = 0usize;
    for (index, line) in lines.iter().enumerate() {
        for character in line.chars() {
            match character {
                '{' => depth += 1,
                '}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        if depth == 0 {
            return Some(index + 1);
        }
    }
    None
}
