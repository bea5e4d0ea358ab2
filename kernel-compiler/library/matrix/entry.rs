//! What tiles hold.

pub trait Entry: Copy {
    /// What a register holds: one entry, or several narrow ones.
    type __Word: Copy;
    const __PER_WORD: u32;

    fn __get(word: Self::__Word, part: u32) -> Self;
    /// Parts are put in order, and the first ignores `word`.
    fn __put(word: Self::__Word, part: u32, value: Self) -> Self::__Word;

    /// The value as the multiplier sees it.
    fn __as_factor(self) -> Self {
        self
    }

    /// What `kernel_ir::MatrixType` calls it, if this variant's cooperative matrices take it.
    fn __cooperative() -> &str {
        ""
    }
}

pub trait Factor: Entry {
    type Sum: Entry;

    /// Asks for the variants that multiply it in hardware.
    fn __ask();
    fn __widen(self) -> Self::Sum;
    fn __add_product(sum: Self::Sum, a: Self::Sum, b: Self::Sum) -> Self::Sum;
    /// One lane's part in a product on CUDA, with 8 columns of `b` and of the sum.
    fn __mma(sum: [Self::Sum; 4], a: &[Self::__Word], b: &[Self::__Word]) -> [Self::Sum; 4];
}

#[repeat(["i32"], ["u32"])]
impl Entry for i32 {
    type __Word = i32;
    const __PER_WORD: u32 = 1;

    fn __get(word: i32, part: u32) -> i32 {
        word
    }

    fn __put(word: i32, part: u32, value: i32) -> i32 {
        value
    }
}

impl Entry for f32 {
    type __Word = f32;
    const __PER_WORD: u32 = 1;

    fn __get(word: f32, part: u32) -> f32 {
        word
    }

    fn __put(word: f32, part: u32, value: f32) -> f32 {
        value
    }

    /// The hardware would cut the lower bits off, which biases a sum.
    fn __as_factor(self) -> f32 {
        let bits = if self != self { 0x7fc0_0000 } else { self.to_bits() + 0x1000 };
        f32::from_bits(bits & 0xffff_e000)
    }
}

impl Factor for f32 {
    type Sum = f32;

    fn __ask() {
        ask_for("sm_80", 32);
    }

    fn __widen(self) -> f32 {
        self
    }

    fn __add_product(sum: f32, a: f32, b: f32) -> f32 {
        sum + a * b
    }

    /// The instruction numbers the terms of a sum in another order, but the same for both factors.
    fn __mma(sum: [f32; 4], a: &[f32], b: &[f32]) -> [f32; 4] {
        let text = "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {$s}, {$0, $2, $1, $3}, {$8, $9}, {$s};
	mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {$s}, {$4, $6, $5, $7}, {$10, $11}, {$s};";
        let bits: ([u32; 8], [u32; 4]) =
            intrinsics::transmute((first::<f32, 8>(a), first::<f32, 4>(b)));
        intrinsics::ptx(text, sum, bits, "collective")
    }
}

#[repeat(
    ["f16", "cooperates_on_f16", "ask_for_f16"],
    ["bf16", "cooperates_on_bf16", "ask_for_bf16"],
)]
const _: () = {
    impl Entry for f16 {
        type __Word = u32;
        const __PER_WORD: u32 = 2;

        fn __get(word: u32, part: u32) -> f16 {
            f16::from_bits((word >> (16 * part)) as u16)
        }

        fn __put(word: u32, part: u32, value: f16) -> u32 {
            (if part == 0 { 0 } else { word }) | (value.to_bits() as u32) << (16 * part)
        }

        fn __cooperative() -> &str {
            if cooperates_on_f16() { "f16" } else { "" }
        }
    }

    impl Factor for f16 {
        type Sum = f32;

        fn __ask() {
            ask_for("sm_80", 32);
            ask_for_f16();
        }

        fn __widen(self) -> f32 {
            self.to_f32()
        }

        fn __add_product(sum: f32, a: f32, b: f32) -> f32 {
            sum + a * b
        }

        fn __mma(sum: [f32; 4], a: &[u32], b: &[u32]) -> [f32; 4] {
            let text =
                "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {$s}, {$0..4}, {$4..6}, {$s};";
            intrinsics::ptx(text, sum, (first::<u32, 4>(a), first::<u32, 2>(b)), "collective")
        }
    }
};

impl Entry for i8 {
    type __Word = u32;
    const __PER_WORD: u32 = 4;

    fn __get(word: u32, part: u32) -> i8 {
        (word >> (8 * part)) as i8
    }

    fn __put(word: u32, part: u32, value: i8) -> u32 {
        (if part == 0 { 0 } else { word }) | (value as u8 as u32) << (8 * part)
    }

    fn __cooperative() -> &str {
        if cooperates_on_f16() { "i8" } else { "" }
    }
}

impl Factor for i8 {
    type Sum = i32;

    fn __ask() {
        ask_for("sm_80", 32);
        ask_for_f16();
    }

    fn __widen(self) -> i32 {
        self as i32
    }

    fn __add_product(sum: i32, a: i32, b: i32) -> i32 {
        sum + a * b
    }

    fn __mma(sum: [i32; 4], a: &[u32], b: &[u32]) -> [i32; 4] {
        let text = "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {$s}, {$0..2}, {$2}, {$s};";
        intrinsics::ptx(text, sum, (bytes_by_row(first(a)), *element(b, 0)), "collective")
    }
}
