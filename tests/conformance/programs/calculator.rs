use kernel_runtime::prelude::*;

/// A lexer and a shunting-yard evaluator over byte strings.
#[device]
pub mod calculator {
    use core::iter::Peekable;
    use core::num::TryFromIntError;
    #[derive(Debug, Clone, Copy, PartialEq)]
    enum Token {
        Number(i32),
        Operator(char),
        Open,
        Close,
    }
    #[derive(Debug)]
    enum Error {
        Unexpected { byte: u8, at: usize },
        Overflow,
        Stack(StackError),
    }
    #[derive(Debug)]
    struct StackError;
    impl From<StackError> for Error {
        fn from(e: StackError) -> Self {
            Self::Stack(e)
        }
    }
    impl From<TryFromIntError> for Error {
        fn from(_: TryFromIntError) -> Self {
            Self::Overflow
        }
    }
    struct Lexer<I: Iterator> {
        bytes: Peekable<I>,
    }
    impl<I: Iterator<Item = (usize, u8)>> Iterator for Lexer<I> {
        type Item = Result<Token, Error>;
        fn next(&mut self) -> Option<Self::Item> {
            let (at, byte) = self.bytes.find(|(_, b)| !b.is_ascii_whitespace())?;
            Some(Ok(match byte {
                digit @ b'0'..=b'9' => {
                    let mut n = i32::from(digit - b'0');
                    while let Some(&(_, next)) = self.bytes.peek()
                        && let Some(d) = (next as char).to_digit(10)
                    {
                        n = n * 10 + d as i32;
                        self.bytes.next();
                    }
                    Token::Number(n)
                }
                op @ (b'+' | b'-' | b'*' | b'/') => Token::Operator(op.into()),
                b'(' => Token::Open,
                b')' => Token::Close,
                _ => return Some(Err(Error::Unexpected { byte, at })),
            }))
        }
    }
    struct Stack<T, const N: usize> {
        items: [Option<T>; N],
        len: usize,
    }
    impl<T, const N: usize> Stack<T, N> {
        fn new() -> Self {
            Self { items: [const { None }; N], len: 0 }
        }
        fn push(&mut self, item: T) -> Result<(), StackError> {
            let Some(slot) = self.items.get_mut(self.len) else { return Err(StackError) };
            *slot = Some(item);
            self.len += 1;
            Ok(())
        }
        fn pop(&mut self) -> Result<T, StackError> {
            self.len = self.len.checked_sub(1).ok_or(StackError)?;
            self.items[self.len].take().ok_or(StackError)
        }
        fn top(&self) -> Option<&T> {
            self.items[..self.len].last()?.as_ref()
        }
    }
    fn evaluate(text: &[u8]) -> Result<i32, Error> {
        use Token::*;
        fn rank(op: char) -> u8 {
            1 + matches!(op, '*' | '/') as u8
        }
        let (mut values, mut pending) = (Stack::<_, 8>::new(), Stack::<_, 8>::new());
        for token in (Lexer { bytes: text.iter().cloned().enumerate().peekable() })
            .chain(core::iter::once(Ok(Close)))
        {
            let token = token?;
            let floor = match token {
                Number(n) => {
                    values.push(n)?;
                    continue;
                }
                Open => {
                    pending.push(Open)?;
                    continue;
                }
                Operator(op) => rank(op),
                Close => 0,
            };
            while let Some(&Operator(op)) = pending.top()
                && rank(op) >= floor
            {
                pending.pop()?;
                let (r, l) = (values.pop()? as i64, values.pop()? as i64);
                values.push(
                    match op {
                        '+' => l + r,
                        '-' => l - r,
                        '*' => l * r,
                        _ => l.checked_div(r).ok_or(Error::Overflow)?,
                    }
                    .try_into()?,
                )?;
            }
            if token != Close {
                pending.push(token)?
            } else if pending.top() == Some(&Open) {
                _ = pending.pop();
            }
        }
        Ok(values.pop()?)
    }
    pub fn run(a: u32, b: u32) -> i64 {
        let mut text = *b"12 * (345 - 6) / 7 + 89 * 99999";
        text[a as usize % 31] = b"0123456789+-*/() x"[b as usize % 18];
        match evaluate(&text) {
            Ok(n) => n.into(),
            Err(Error::Unexpected { byte, at }) => (at as i64) << 40 | byte as i64,
            Err(Error::Overflow) => i64::MAX,
            Err(Error::Stack(StackError)) => i64::MIN,
        }
    }
}
