use kernel_runtime::prelude::*;

/// A register machine that decodes and runs a small program.
#[device]
pub mod bytecode {
    use core::ops::{ControlFlow, Index, IndexMut};
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum Reg {
        A,
        B,
        C,
        D,
    }
    #[derive(Clone, Copy)]
    enum Operand {
        Reg(Reg),
        Imm(i16),
    }
    #[derive(Clone, Copy)]
    enum Alu {
        Add,
        Mul,
        Shr,
        And,
    }
    #[derive(Clone, Copy)]
    enum Op {
        Move(Reg, Operand),
        Alu(Alu, Reg, Operand),
        Branch { unless: Reg, by: i8 },
        Jump(u8),
        Halt,
    }
    impl TryFrom<u8> for Reg {
        type Error = u8;
        fn try_from(n: u8) -> Result<Self, u8> {
            [Self::A, Self::B, Self::C, Self::D].get(n as usize).copied().ok_or(n)
        }
    }
    #[derive(Default)]
    struct Machine {
        registers: [i32; Reg::D as usize + 1],
        pc: usize,
        last: Option<Reg>,
    }
    impl Index<Reg> for Machine {
        type Output = i32;
        fn index(&self, r: Reg) -> &i32 {
            &self.registers[r as usize]
        }
    }
    impl IndexMut<Reg> for Machine {
        fn index_mut(&mut self, r: Reg) -> &mut i32 {
            self.last = self.last.max(Some(r));
            &mut self.registers[r as usize]
        }
    }
    const COLLATZ: &[Op] = {
        use {Alu::*, Operand::Imm, Reg::*};
        &[
            Op::Alu(Add, B, Imm(1)),
            Op::Move(C, Operand::Reg(A)),
            Op::Alu(And, C, Imm(1)),
            Op::Branch { unless: C, by: 2 },
            Op::Alu(Mul, A, Imm(3)),
            Op::Alu(Add, A, Imm(1)),
            Op::Alu(Shr, A, Imm(1)),
            Op::Move(D, Operand::Reg(A)),
            Op::Alu(Shr, D, Imm(1)),
            Op::Branch { unless: D, by: 1 },
            Op::Jump(0),
            Op::Halt,
        ]
    };
    impl Machine {
        fn read(&self, operand: Operand) -> i32 {
            match operand {
                Operand::Reg(r) => self[r],
                Operand::Imm(n) => n.into(),
            }
        }
        fn step(&mut self, code: &[Op]) -> ControlFlow<i32> {
            let op = code[self.pc];
            self.pc += 1;
            match op {
                Op::Move(to, from) => self[to] = self.read(from),
                Op::Alu(alu, to, from) => {
                    let (y, x) = (self.read(from), &mut self[to]);
                    match alu {
                        Alu::Add => *x = x.wrapping_add(y),
                        Alu::Mul => *x = x.saturating_mul(y),
                        Alu::Shr => *x >>= y,
                        Alu::And => *x &= y,
                    }
                }
                Op::Branch { unless, by } if self[unless] == 0 => {
                    self.pc = self.pc.wrapping_add_signed(by.into())
                }
                Op::Branch { .. } => (),
                Op::Jump(to) => self.pc = to as _,
                Op::Halt => return ControlFlow::Break(self[Reg::B]),
            }
            ControlFlow::Continue(())
        }
    }
    pub fn run(a: u8, b: u8) -> i32 {
        let mut machine = Machine::default();
        machine[Reg::A] = a as i32;
        let steps = 'run: {
            if let ControlFlow::Break(steps) = (0..200).try_for_each(|_| machine.step(COLLATZ)) {
                break 'run steps;
            }
            -1
        };
        let peek = Reg::try_from(b % 6).map(|r| machine[r]).unwrap_or_else(i32::from);
        steps ^ peek << 8 ^ (machine.last > Some(Reg::C)) as i32
    }
}
