//! Other crates' structs as elements.

/// Makes an element of a `#[repr(C)]` struct whose fields are all public.
macro_rules! struct_element {
    ($name:ident$(<$param:ident>)? { $($field:ident: $ty:ty),* }) => {
        // SAFETY: it is plain only if its fields are, and they leave no padding.
        #[diagnostic::do_not_recommend]
        unsafe impl$(<$param: Element>)? Element for $name$(<$param>)? {
            const __PLAIN: bool =
                $(<$ty>::__PLAIN &&)* size_of::<Self>() == 0 $(+ size_of::<$ty>())*;

            fn layout() -> kernel_ir::Layout {
                let fields =
                    [$((stringify!($field), std::mem::offset_of!(Self, $field), <$ty>::layout())),*];
                $crate::base::struct_layout::<Self>(stringify!($name), &fields)
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                $(self.$field.encode(&mut bytes[std::mem::offset_of!(Self, $field)..]);)*
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                Self { $($field: <$ty>::decode(&bytes[std::mem::offset_of!(Self, $field)..])),* }
            }
        }
    };
}

pub(super) use struct_element;
