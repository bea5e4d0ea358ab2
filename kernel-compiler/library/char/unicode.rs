//! What needs Unicode's tables. ASCII never reads them.

#[repeat(
    ["alphabetic", "is_alphabetic", "is_ascii_alphabetic"],
    ["lowercase", "is_lowercase", "is_ascii_lowercase"],
    ["uppercase", "is_uppercase", "is_ascii_uppercase"],
)]
impl char {
    pub fn is_alphabetic(self) -> bool {
        if self.is_ascii() {
            self.is_ascii_alphabetic()
        } else {
            is_within(intrinsics::unicode_table("alphabetic"), self)
        }
    }
}

impl char {
    pub fn is_numeric(self) -> bool {
        if self.is_ascii() {
            self.is_ascii_digit()
        } else {
            is_within(intrinsics::unicode_table("numeric"), self)
        }
    }

    pub fn is_alphanumeric(self) -> bool {
        self.is_alphabetic() || self.is_numeric()
    }
}

#[repeat(
    ["ToLowercase", "to_lowercase", "to_ascii_lowercase"],
    ["ToUppercase", "to_uppercase", "to_ascii_uppercase"],
)]
const _: () = {
    #[derive(Clone)]
    pub struct ToLowercase {
        iter: array::IntoIter<char, 3>,
    }

    impl char {
        pub fn to_lowercase(self) -> ToLowercase {
            let iter = if self.is_ascii() {
                alone(self.to_ascii_lowercase())
            } else {
                mapped(intrinsics::unicode_table("to_lowercase"), self)
            };
            ToLowercase { iter }
        }
    }
};

fn is_within(edges: &[u32], c: char) -> bool {
    edges.partition_point(|edge| *edge <= c as u32) % 2 == 1
}

fn alone(c: char) -> array::IntoIter<char, 3> {
    array::IntoIter { array: [c, '\0', '\0'], start: 0, end: 1 }
}

fn mapped(changes: &[u32], c: char) -> array::IntoIter<char, 3> {
    let rows: &[[char; 4]] = intrinsics::slice_at(changes, changes.len() / 4);
    match rows.get(rows.partition_point(|row| row[0] < c)) {
        Some(&[from, first, second, third]) if from == c => {
            let end = 1 + (second != '\0') as usize + (third != '\0') as usize;
            array::IntoIter { array: [first, second, third], start: 0, end }
        }
        _ => alone(c),
    }
}
