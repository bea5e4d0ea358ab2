//! glam's swizzle traits, which have a method for each choice of lanes. `library/glam/swizzles.rs` implements them.

const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

/// The source of the three traits.
pub fn source() -> String {
    (2..=4).map(declare).collect()
}

/// The trait for vectors of `own` lanes.
fn declare(own: usize) -> String {
    let mut members = String::new();
    for len in 2..=4 {
        let vector = if len == own { "Self".into() } else { format!("Self::Vec{len}") };
        let params = String::from_iter(LANES[..len].iter().map(|lane| format!("{lane}: usize, ")));
        if len != own {
            members += &format!("type Vec{len};");
        }
        members += &format!("fn __take{len}(self, {params}) -> {vector};");
        if len < own {
            members += &format!("fn __put{len}(self, {params} rhs: {vector}) -> Self;");
        }
        for choice in 0..own.pow(len as u32) {
            let lanes = Vec::from_iter((0..len).map(|at| choice / own.pow(at as u32) % own));
            let name = String::from_iter(lanes.iter().map(|&lane| LANES[lane]));
            let args = String::from_iter(lanes.iter().map(|lane| format!("{lane}, ")));
            members += &format!("fn {name}(self) -> {vector} {{ self.__take{len}({args}) }}");
            if len < own && (1..len).all(|at| !lanes[..at].contains(&lanes[at])) {
                members += &format!(
                    "fn with_{name}(self, rhs: {vector}) -> Self {{ self.__put{len}({args} rhs) }}"
                );
            }
        }
    }
    format!("pub trait Vec{own}Swizzles: Sized + Copy {{ {members} }}")
}
