//! Other crates' structs as elements.

/// Makes an element of a `#[repr(C)]` struct whose fields are all public. It is plain if they are, and leave no padding.
macro_rules! struct_element {
    ($name:ident$(<$param:ident>)? { $($field:ident: $ty:ty),* }) => {
        $crate::base::element! {
            impl$(<$param>)? for $name$(<$param>)?,
            plain: $(<$ty>::__PLAIN &&)* size_of::<Self>() == 0 $(+ size_of::<$ty>())*,
            atomic: $(<$ty>::__HAS_ATOMICS)||*,
            layout: $crate::base::struct_layout::<Self>(stringify!($name), &[$((stringify!($field), <$ty>::__layout())),*]),
            encode: |value, bytes| { $(value.$field.__encode(&mut bytes[std::mem::offset_of!(Self, $field)..]);)* },
            decode: |bytes| Self { $($field: <$ty>::__decode(&bytes[std::mem::offset_of!(Self, $field)..])),* },
        }
    };
}

pub(super) use struct_element;
