pub fn index() -> usize {
    intrinsics::grid_index(0)
}

pub fn size() -> usize {
    intrinsics::grid_size(0)
}

pub fn xy() -> [usize; 2] {
    [intrinsics::grid_index(0), intrinsics::grid_index(1)]
}

pub fn xyz() -> [usize; 3] {
    [intrinsics::grid_index(0), intrinsics::grid_index(1), intrinsics::grid_index(2)]
}

pub fn size_xy() -> [usize; 2] {
    [intrinsics::grid_size(0), intrinsics::grid_size(1)]
}

pub fn size_xyz() -> [usize; 3] {
    [intrinsics::grid_size(0), intrinsics::grid_size(1), intrinsics::grid_size(2)]
}
