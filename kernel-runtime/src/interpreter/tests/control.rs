//! Random control flow.

use super::{Random, check};

/// Writes random nests of constructs over `i64` values, which press on the register allocator.
struct Generator {
    random: Random,
    names: usize,
}

/// A statement of the generated language, which has mutable variables and no scopes.
enum Statement {
    /// `variables[to] = variables[a] * 3 + variables[b]`.
    Mix { to: usize, a: usize, b: usize },
    /// Runs one of two lists, by a bit of a variable.
    If(usize, [Vec<Statement>; 2]),
    /// Makes from none to three iterations, by a variable's low bits.
    Repeat(usize, Vec<Statement>),
}

const VARIABLES: usize = 4;

impl Generator {
    fn statements(&mut self, depth: usize) -> Vec<Statement> {
        let statement = |this: &mut Self| {
            let [to, a, b] = [(); 3].map(|()| this.random.below(VARIABLES));
            match this.random.below(if depth == 0 { 1 } else { 4 }) {
                2 => Statement::If(a, [(); 2].map(|()| this.statements(depth - 1))),
                3 => Statement::Repeat(a, this.statements(depth - 1)),
                _ => Statement::Mix { to, a, b },
            }
        };
        (0..1 + self.random.below(4)).map(|_| statement(self)).collect()
    }

    /// Returns the statements' IR, and leaves the variables' last values in `now`.
    fn emit(&mut self, statements: &[Statement], now: &mut [String; VARIABLES]) -> String {
        let mut code = String::new();
        for statement in statements {
            self.names += 1;
            let n = self.names;
            let fresh = |kind| std::array::from_fn(|index| format!("%{kind}{n}_{index}"));
            let results: [String; VARIABLES] = fresh('r');
            let bound = results.join(": i64, ") + ": i64";
            code += &match statement {
                &Statement::Mix { to, a, b } => {
                    let mix =
                        format!("%t{n} = mul {}, 3_i64 %v{n} = add %t{n}, {} ", now[a], now[b]);
                    now[to] = format!("%v{n}");
                    code += &mix;
                    continue;
                }
                Statement::If(by, arms) => {
                    let [then, otherwise] = arms.each_ref().map(|arm| {
                        let mut inner = now.clone();
                        format!("{} break '{n} {}", self.emit(arm, &mut inner), inner.join(", "))
                    });
                    format!(
                        "%t{n} = and {}, 4_i64  %c{n} = eq %t{n}, 0_i64
                        {bound} = if '{n} %c{n} {{ {then} }} else {{ {otherwise} }} ",
                        now[*by]
                    )
                }
                Statement::Repeat(by, body) => {
                    let mut inner = fresh('p');
                    let params = inner.join(", ");
                    let init: String =
                        inner.iter().zip(&*now).map(|(p, v)| format!(", {p} = {v}")).collect();
                    format!(
                        "%t{n} = and {}, 3_i64
                        {bound} = loop '{n} (%k{n} = 0_i64{init}) {{
                            %c{n} = ult %k{n}, %t{n}
                            if 'go{n} %c{n} {{ {} %j{n} = add %k{n}, 1_i64 continue '{n} %j{n}, {} }}
                            else {{ break '{n} {params} }}
                            unreachable }} ",
                        now[*by],
                        self.emit(body, &mut inner),
                        inner.join(", ")
                    )
                }
            };
            *now = results;
        }
        code
    }
}

fn execute(statements: &[Statement], variables: &mut [u64; VARIABLES]) {
    for statement in statements {
        match statement {
            &Statement::Mix { to, a, b } => {
                variables[to] = variables[a].wrapping_mul(3).wrapping_add(variables[b])
            }
            Statement::If(by, arms) => {
                execute(&arms[(variables[*by] >> 2 & 1) as usize], variables)
            }
            Statement::Repeat(by, body) => {
                (0..variables[*by] & 3).for_each(|_| execute(body, variables))
            }
        }
    }
}

#[test]
fn random_control_flow_matches_a_plain_walk() {
    let mut generator = Generator { random: Random(1), names: 0 };
    for _ in 0..100 {
        let statements = generator.statements(3);
        let mut now = ["%i", "5_i64", "%eighth", "%i"].map(String::from);
        let code = generator.emit(&statements, &mut now);
        let [a, b, c, d] = now;
        let body = format!(
            "%eighth = ushr %i, 3_i64 {code} %ab = xor {a}, {b} %cd = sub {c}, {d} %out = add %ab, %cd"
        );
        check("", &body, 70, |i| {
            let mut variables = [i, 5, i >> 3, i];
            execute(&statements, &mut variables);
            let [a, b, c, d] = variables;
            (a ^ b).wrapping_add(c.wrapping_sub(d))
        });
    }
}
