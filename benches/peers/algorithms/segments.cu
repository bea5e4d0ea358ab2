// CUB's algorithms on segments. The first buffer is their offsets.

#define SEGMENTS call.segments, BUFFER(const int, 0), BUFFER(const int, 0) + 1, call.stream

ENTRY(sort_keys) {
    return cub::DeviceSegmentedSort::SortKeys(SCRATCH, BUFFER(const uint32_t, 1), BUFFER(uint32_t, 2), call.len, SEGMENTS);
}

ENTRY(sort_pairs) {
    return cub::DeviceSegmentedSort::StableSortPairs(SCRATCH, BUFFER(const uint32_t, 1), BUFFER(uint32_t, 2),
                                                     BUFFER(const uint32_t, 3), BUFFER(uint32_t, 4), call.len, SEGMENTS);
}

ENTRY(sum) {
    return cub::DeviceSegmentedReduce::Sum(SCRATCH, BUFFER(const uint32_t, 1), BUFFER(uint32_t, 2), SEGMENTS);
}
