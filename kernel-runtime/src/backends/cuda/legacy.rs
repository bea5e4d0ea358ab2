//! Rewrites a kernel's PTX for Maxwell and Pascal, which have neither Volta's memory orders nor all of its instructions.

use std::fmt::Write;

/// Volta's compute capability, as ten times its major number plus its minor.
const VOLTA: u32 = 70;
/// The first that adds `f64` atomically.
const PASCAL: u32 = 60;
/// The first that runs any kernel.
pub(super) const MAXWELL: u32 = 50;

/// The PTX for a card of some compute capability, or what that card lacks.
pub(super) fn fit(ptx: String, capability: u32) -> Result<String, &'static str> {
    if capability >= VOLTA || !ptx.contains("\n.target sm_70\n") {
        return Ok(ptx);
    }
    let mut out = String::new();
    for line in ptx.lines() {
        let instruction = line.strip_prefix('\t').and_then(|it| it.strip_suffix(';')).unwrap_or("");
        let (opcode, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
        let written = match Vec::from_iter(opcode.split('.'))[..] {
            _ if line == ".target sm_70" => {
                writeln!(out, ".target sm_{}", if capability < PASCAL { MAXWELL } else { PASCAL })
            }
            ["fence", _, scope] => writeln!(out, "\t{}", barrier(scope)),
            ["match", "any", "sync", ty] => writeln!(out, "{}", peers(ty, operands)),
            [
                name,
                order @ ("relaxed" | "acquire" | "release" | "acq_rel"),
                scope,
                ref rest @ ..,
            ] => {
                let access = match (name, rest) {
                    (_, [.., "b16" | "f16"]) if name == "atom" => {
                        return Err("atomic halves (compute capability 7.0)");
                    }
                    ("atom", [space, "add", "f64"]) if capability < PASCAL => {
                        add_double(space, operands)
                    }
                    ("atom", _) => format!("atom.{} {operands};", rest.join(".")),
                    _ => format!("{name}.volatile.{} {operands};", rest.join(".")),
                };
                let fence =
                    |own| if order == own || order == "acq_rel" { barrier(scope) } else { "" };
                writeln!(out, "\t{} {access} {}", fence("release"), fence("acquire"))
            }
            _ => writeln!(out, "{line}"),
        };
        written.expect("a string can grow");
    }
    Ok(out)
}

fn barrier(scope: &str) -> &'static str {
    if scope == "cta" { "membar.cta;" } else { "membar.gl;" }
}

/// `match.any`, as a vote on each bit of the value.
fn peers(ty: &str, operands: &str) -> String {
    let [to, value, lanes] = split(operands);
    let mut text = format!(
        "\t{{\n\t.reg .{ty} %bit;\n\t.reg .b32 %votes;\n\t.reg .pred %is_set;\n\
         \tsetp.eq.{ty} %is_set, {value}, {value};\n\tvote.sync.ballot.b32 {to}, %is_set, {lanes};\n"
    );
    for bit in 0..if ty == "b64" { 64 } else { 32 } {
        text += &format!(
            "\tand.{ty} %bit, {value}, {};\n\tsetp.ne.{ty} %is_set, %bit, 0;\n\
             \tvote.sync.ballot.b32 %votes, %is_set, {lanes};\n\
             \t@!%is_set not.b32 %votes, %votes;\n\tand.b32 {to}, {to}, %votes;\n",
            1u64 << bit
        );
    }
    text + "\t}"
}

/// `atom.add.f64`, as a loop.
fn add_double(space: &str, operands: &str) -> String {
    let [to, place, addend] = split(operands);
    format!(
        "{{\n\t.reg .b64 %found, %assumed, %total;\n\t.reg .pred %is_stale;\n\
         \tld.volatile.{space}.b64 %found, {place};\nretry:\n\tmov.b64 %assumed, %found;\n\
         \tadd.rn.f64 %total, %assumed, {addend};\n\tatom.{space}.cas.b64 %found, {place}, %assumed, %total;\n\
         \tsetp.ne.b64 %is_stale, %found, %assumed;\n\t@%is_stale bra retry;\n\tmov.b64 {to}, %found;\n\t}}"
    )
}

fn split(operands: &str) -> [&str; 3] {
    let mut operands = operands.split(", ");
    [(); 3].map(|()| operands.next().unwrap_or_default())
}
