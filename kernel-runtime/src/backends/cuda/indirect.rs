//! Makes a kernel take its size from memory, for an [indirect launch](Job::count).
//!
//! CUDA has no such launch. So the entry's body goes inside a loop, which loads the count and runs the body for each
//! of the grid's groups that falls to the hardware's group. The body then finds its size and position in registers.

use kernel_ir::abi;

use crate::driver::Job;

/// A job's PTX in that form, unless it is not as the compiler writes it.
pub(super) fn make_indirect(ptx: &str, job: &Job) -> Option<String> {
    let entry = ptx.find(".visible .entry ")?;
    let (head, body) = ptx.split_at(entry + ptx[entry..].find("\n{\n")? + 1);
    let body: String = body.lines().map(|line| redirect(line) + "\n").collect();
    let axes: String = (0..3).map(|axis| measure(axis, job)).collect();
    // One group's use of group memory must end before the next one's starts.
    let barrier = if job.decoded.artifact.group.is_some() { "bar.sync 0;" } else { "" };
    let (count, len) = (abi::GRID_SIZE, abi::GRID_SIZE + 8);
    Some(format!(
        "{head}{{
        .reg .pred %indirect_test;
        .reg .b32 %indirect_word<6>, %indirect_group_x, %indirect_group_y, %indirect_group_z, %indirect_count;
        .reg .b64 %indirect_size<3>, %indirect_groups<3>, %indirect_at<3>;
        .reg .b64 %indirect_address, %indirect_axes, %indirect_step;
        ld.param.b64 %indirect_address, [arguments+{count}];
        ld.param.b64 %indirect_axes, [arguments+{len}];
        {axes}
        cvt.u64.u32 %indirect_at0, %ctaid.x;
        $indirect_loop:
        // Dividing is slow, so it is done only at the end of a row.
        setp.lt.u64 %indirect_test, %indirect_at0, %indirect_groups0;
        @%indirect_test bra $indirect_inside;
        setp.eq.u64 %indirect_test, %indirect_axes, 1;
        @%indirect_test ret;
        div.u64 %indirect_step, %indirect_at0, %indirect_groups0;
        rem.u64 %indirect_at0, %indirect_at0, %indirect_groups0;
        add.u64 %indirect_at1, %indirect_at1, %indirect_step;
        div.u64 %indirect_step, %indirect_at1, %indirect_groups1;
        rem.u64 %indirect_at1, %indirect_at1, %indirect_groups1;
        add.u64 %indirect_at2, %indirect_at2, %indirect_step;
        setp.ge.u64 %indirect_test, %indirect_at2, %indirect_groups2;
        @%indirect_test ret;
        $indirect_inside:
        cvt.u32.u64 %indirect_group_x, %indirect_at0;
        cvt.u32.u64 %indirect_group_y, %indirect_at1;
        cvt.u32.u64 %indirect_group_z, %indirect_at2;
        {body}
        $indirect_next:
        {barrier}
        cvt.u64.u32 %indirect_step, %nctaid.x;
        add.u64 %indirect_at0, %indirect_at0, %indirect_step;
        bra $indirect_loop;
        }}\n"
    ))
}

/// Works out the grid's size and its groups along an axis, and returns if there are none.
fn measure(axis: usize, job: &Job) -> String {
    let (unit, tile) = (job.unit()[axis], job.schedule().tile[axis]);
    let (offset, low, high, rest) = (4 * axis, 2 * axis, 2 * axis + 1, tile - 1);
    format!(
        "mov.b32 %indirect_count, 1;
        setp.gt.u64 %indirect_test, %indirect_axes, {axis};
        @%indirect_test ld.global.b32 %indirect_count, [%indirect_address+{offset}];
        setp.eq.u32 %indirect_test, %indirect_count, 0;
        @%indirect_test ret;
        mul.wide.u32 %indirect_size{axis}, %indirect_count, {unit};
        mov.b64 {{%indirect_word{low}, %indirect_word{high}}}, %indirect_size{axis};
        add.u64 %indirect_groups{axis}, %indirect_size{axis}, {rest};
        div.u64 %indirect_groups{axis}, %indirect_groups{axis}, {tile};
        mov.b64 %indirect_at{axis}, 0;\n"
    )
}

/// A line of the body as it stands in the loop.
fn redirect(line: &str) -> String {
    if let Some(guard) = line.strip_suffix("ret;").filter(|it| it.ends_with(['\t', ' '])) {
        return format!("{guard}bra $indirect_next;");
    }
    if let Some((ty, to, offset)) = argument_read_by(line)
        && (abi::GRID_SIZE..abi::FIRST_GROUP).contains(&offset)
    {
        let (name, size) = if ty.ends_with("64") { ("size", 8) } else { ("word", 4) };
        return format!("\tmov.{ty} {to}, %indirect_{name}{};", (offset - abi::GRID_SIZE) / size);
    }
    line.replace("%ctaid.", "%indirect_group_")
}

/// The type, the register and the offset of a load from the argument block.
fn argument_read_by(line: &str) -> Option<(&str, &str, u32)> {
    let (ty, operands) = line.trim_start().strip_prefix("ld.param.")?.split_once(' ')?;
    let (to, offset) = operands.strip_suffix("];")?.split_once(", [arguments+")?;
    Some((ty, to, offset.parse().ok()?))
}
