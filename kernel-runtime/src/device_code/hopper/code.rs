//! The device's half.

use crate::prelude::device;

#[device]
pub mod intrinsics {
    use kernel_runtime::prelude::*;
    use kernel_runtime::{bf16, f16};

    /// Runs the kernel in clusters of `GROUPS` neighbours along x, which can reach each other's group
    /// memory. A launch of anything but whole clusters fails.
    pub fn form_clusters<const GROUPS: usize>() {
        // SAFETY: it changes only which groups run together.
        unsafe { target::ptx_directive(".reqnctapercluster ${0}, 1, 1", GROUPS) }
    }

    /// The group's position in its cluster.
    pub fn cluster_rank() -> u32 {
        // SAFETY: it reads a special register.
        unsafe { target::ptx("mov.u32 $s, %cluster_ctarank;", 0, ()) }
    }

    /// `barrier.cluster`: waits for the cluster's threads, and orders their accesses.
    ///
    /// # Safety
    ///
    /// Each of them that has not finished must call it.
    pub unsafe fn cluster_barrier() {
        // SAFETY: the caller's promise.
        unsafe { target::ptx("barrier.cluster.arrive; barrier.cluster.wait;", (), ()) }
    }

    /// `bar.warp.sync`: waits for the subgroup's threads, and orders their accesses.
    ///
    /// # Safety
    ///
    /// Each of them must call it.
    pub unsafe fn subgroup_barrier() {
        // SAFETY: the caller's promise.
        unsafe { target::ptx("bar.warp.sync 0xffffffff;", (), ()) }
    }

    /// `setmaxnreg.dec`: gives up all but `COUNT` registers, a multiple of 8. It also has the group
    /// start with all of its multiprocessor's registers.
    ///
    /// # Safety
    ///
    /// All 128 threads of a *warpgroup*, four subgroups from a multiple of four on, must call it together.
    pub unsafe fn shrink_registers<const COUNT: usize>() {
        // SAFETY: the caller's promise.
        unsafe {
            target::ptx_directive(".minnctapersm 1", ());
            target::ptx("setmaxnreg.dec.sync.aligned.u32 ${0};", (), COUNT)
        }
    }

    /// `setmaxnreg.inc`: waits until others have given up enough for each thread to have `COUNT` registers.
    ///
    /// # Safety
    ///
    /// As for [`shrink_registers`], and enough must be given up.
    pub unsafe fn grow_registers<const COUNT: usize>() {
        // SAFETY: the caller's promise.
        unsafe { target::ptx("setmaxnreg.inc.sync.aligned.u32 ${0};", (), COUNT) }
    }

    /// An `mbarrier`, which lives in group memory. A *phase* ends when a set number of threads, and all
    /// the bytes that they announced, have arrived.
    ///
    /// # Safety
    ///
    /// Each method needs the barrier to be in group memory, and all but `init` need it initialised.
    #[derive(Debug)]
    #[repr(C)]
    pub struct Barrier(u64);

    #[allow(
        clippy::missing_safety_doc,
        clippy::undocumented_unsafe_blocks,
        reason = "see the type"
    )]
    impl Barrier {
        /// Sets the arrivals in each phase. Others may use it after the next barrier of the group or cluster.
        pub unsafe fn init(&self, arrivals: u32) {
            let text =
                "mbarrier.init.shared::cta.b64 [$0], $1; fence.mbarrier_init.release.cluster;";
            unsafe { target::ptx(text, (), (shared(self), arrivals)) }
        }

        /// Arrives.
        pub unsafe fn arrive(&self) {
            unsafe { target::ptx("mbarrier.arrive.shared::cta.b64 _, [$0];", (), shared(self)) }
        }

        /// Arrives at its twin in the cluster's group of this rank, which must not have finished.
        pub unsafe fn arrive_in(&self, rank: u32) {
            let text = ".reg .b32 twin; mapa.shared::cluster.u32 twin, $0, $1;
                mbarrier.arrive.shared::cluster.b64 _, [twin];";
            unsafe { target::ptx(text, (), (shared(self), rank)) }
        }

        /// Arrives, and announces bytes that copies will bring.
        pub unsafe fn arrive_expecting(&self, bytes: u32) {
            let text = "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;";
            unsafe { target::ptx(text, (), (shared(self), bytes)) }
        }

        /// Waits for the end of the latest phase that is odd, or even. The first is even, and an odd one
        /// counts as having ended before it.
        pub unsafe fn wait(&self, odd: bool) {
            let text = ".reg .pred ended; again:
                mbarrier.try_wait.parity.shared::cta.b64 ended, [$0], $1; @!ended bra again;";
            unsafe { target::ptx(text, (), (shared(self), u32::from(odd))) }
        }
    }

    /// How a tile's 16-byte pieces are shuffled in group memory, to spread them over its banks. Within
    /// each row of this many bytes, a piece's position is XORed with the number of its 128 bytes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[expect(missing_docs)]
    pub enum Swizzle {
        None,
        Bytes32,
        Bytes64,
        Bytes128,
    }

    /// Describes an array in a buffer to the copy engine. The host makes it, and passes it as a parameter.
    ///
    /// # Safety
    ///
    /// A map does not keep its buffer alive. Each method needs the launch to be given the same elements as
    /// a slice, mutable for `store`. A tile must be group memory of the map's tile size, aligned to 1024
    /// bytes, that nothing else uses during the copy. Positions count elements, with x first.
    #[derive(Clone, Copy, Debug)]
    #[repr(C, align(64))]
    pub struct TensorMap {
        pub(crate) words: [u64; 16],
    }

    #[allow(
        clippy::missing_safety_doc,
        clippy::undocumented_unsafe_blocks,
        reason = "see the type"
    )]
    impl TensorMap {
        /// `prefetch.tensormap`: fetches the map ahead of the first copy.
        pub fn prefetch(self) {
            unsafe { target::ptx("prefetch.tensormap [$0];", (), self.address()) }
        }

        /// `cp.async.bulk.tensor`: starts to copy a tile in, with zeros for what is outside the array.
        /// Its bytes arrive at `barrier`.
        pub unsafe fn load<T>(self, at: [i32; 3], tile: &mut T, barrier: &Barrier) {
            let text = "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes
                [$0], [$1, {$2..5}], [$5];";
            unsafe { target::ptx(text, (), (shared(tile), self.address(), at, shared(barrier))) }
        }

        /// The same, to the twins of `tile` and `barrier` in each group whose rank is a bit of `groups`.
        pub unsafe fn load_for<T>(
            self,
            groups: u16,
            at: [i32; 3],
            tile: &mut T,
            barrier: &Barrier,
        ) {
            let text = ".reg .b16 groups; cvt.u16.u32 groups, $6;
                cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
                [$0], [$1, {$2..5}], [$5], groups;";
            unsafe {
                target::ptx(text, (), (shared(tile), self.address(), at, shared(barrier), groups))
            }
        }

        /// Starts to copy a tile out, but for what is outside the array. See [`publish_writes`] and
        /// [`wait_for_stores`].
        pub unsafe fn store<T>(self, at: [i32; 3], tile: &T) {
            let text = "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$1, {$2..5}], [$0];
                cp.async.bulk.commit_group;";
            unsafe { target::ptx(text, (), (shared(tile), self.address(), at)) }
        }

        fn address(self) -> u64 {
            unsafe { target::ptx("mov.u64 $s, $&0; cvta.param.u64 $s, $s;", 0, self.words[0]) }
        }
    }

    /// `fence.proxy.async`: lets copies and products that start later see what this thread has written to
    /// group memory.
    pub fn publish_writes() {
        // SAFETY: it only orders accesses.
        unsafe { target::ptx("fence.proxy.async.shared::cta;", (), ()) }
    }

    /// Waits until all but the last `PENDING` of this thread's [`TensorMap::store`]s have read their tiles.
    pub fn wait_for_stores<const PENDING: usize>() {
        // SAFETY: a copy that has started always ends.
        unsafe { target::ptx("cp.async.bulk.wait_group.read ${0};", (), PENDING) }
    }

    /// `f16` or `bf16`.
    pub trait Half: Copy {
        #[doc(hidden)]
        const __MULTIPLY: &'static str;
        #[doc(hidden)]
        const __PACK: &'static str;
    }

    // The transposes must be literals in PTX, and the driver drops the lines whose predicates it knows.
    impl Half for f16 {
        const __MULTIPLY: &'static str = "
            @$3 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.f16.f16 {$s}, $0, $1, 1, 1, 1, 0, 0;
            @$4 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.f16.f16 {$s}, $0, $1, 1, 1, 1, 0, 1;
            @$5 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.f16.f16 {$s}, $0, $1, 1, 1, 1, 1, 0;
            @$6 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.f16.f16 {$s}, $0, $1, 1, 1, 1, 1, 1;";
        const __PACK: &'static str = "cvt.rn.f16x2.f32 $s, $1, $0;";
    }

    impl Half for bf16 {
        const __MULTIPLY: &'static str = "
            @$3 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.bf16.bf16 {$s}, $0, $1, 1, 1, 1, 0, 0;
            @$4 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.bf16.bf16 {$s}, $0, $1, 1, 1, 1, 0, 1;
            @$5 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.bf16.bf16 {$s}, $0, $1, 1, 1, 1, 1, 0;
            @$6 wgmma.mma_async.sync.aligned.m64n${2}k16.f32.bf16.bf16 {$s}, $0, $1, 1, 1, 1, 1, 1;";
        const __PACK: &'static str = "cvt.rn.bf16x2.f32 $s, $1, $0;";
    }

    /// Where one factor of [`multiply`] lies in group memory.
    #[derive(Clone, Copy, Debug)]
    pub struct Descriptor {
        descriptor: u64,
        is_transposed: bool,
    }

    impl Descriptor {
        /// Starts at `tile`. `leading` and `stride` are the descriptor's byte offsets of
        /// those names. Neighbours in memory lie along k unless `is_transposed`, which is quick only if it
        /// is a constant or a specialization constant.
        pub fn new<T>(
            tile: &T,
            [leading, stride]: [u32; 2],
            swizzle: Swizzle,
            is_transposed: bool,
        ) -> Descriptor {
            let field = |bytes: u32| bytes >> 4 & 0x3fff;
            let mode = (4 - swizzle as u32) % 4;
            let low = field(shared(tile)) | field(leading) << 16;
            Descriptor {
                descriptor: u64::from(low) | u64::from(field(stride) | mode << 30) << 32,
                is_transposed,
            }
        }

        /// The same, but starting further on, by a multiple of 16 bytes.
        pub fn offset(self, bytes: u32) -> Descriptor {
            let low = (self.descriptor as u32).wrapping_add(bytes >> 4);
            Descriptor { descriptor: self.descriptor & !0xffff_ffff | u64::from(low), ..self }
        }
    }

    /// `wgmma.fence`: goes before a run of [`multiply`].
    ///
    /// # Safety
    ///
    /// A whole warpgroup must call it together.
    pub unsafe fn begin_products() {
        // SAFETY: the caller's promise.
        unsafe { target::ptx("wgmma.fence.sync.aligned;", (), ()) }
    }

    /// `wgmma.mma_async`: starts to add the product of 64 by 16 and 16 by `2 * N` values to the sums.
    ///
    /// Of the warpgroup's threads, `t` holds in `sums[4 * j + 2 * h + e]` row `t / 32 * 16 + t % 32 / 4 + 8 * h`
    /// of column `8 * j + t % 4 * 2 + e`.
    ///
    /// # Safety
    ///
    /// A whole warpgroup must call it together, with the same factors, which lie in group memory. Until
    /// [`wait_for_products`] has covered it, those must not change and only it may use the sums.
    pub unsafe fn multiply<T: Half, const N: usize>(
        sums: &mut [f32; N],
        a: Descriptor,
        b: Descriptor,
    ) {
        let (first, second) = (a.is_transposed, b.is_transposed);
        let cases = [!first & !second, !first & second, first & !second, first & second];
        // SAFETY: the caller's promise.
        *sums = unsafe {
            target::ptx(T::__MULTIPLY, *sums, (a.descriptor, b.descriptor, 2 * N, cases))
        };
    }

    /// `wgmma.commit_group`: ends a run of [`multiply`].
    ///
    /// # Safety
    ///
    /// A whole warpgroup must call it together.
    pub unsafe fn end_products() {
        // SAFETY: the caller's promise.
        unsafe { target::ptx("wgmma.commit_group.sync.aligned;", (), ()) }
    }

    /// `wgmma.wait_group`: waits for all but the last `PENDING` runs.
    ///
    /// # Safety
    ///
    /// A whole warpgroup must call it together.
    pub unsafe fn wait_for_products<const PENDING: usize, const N: usize>(sums: &mut [f32; N]) {
        // SAFETY: the caller's promise.
        *sums = unsafe { target::ptx("wgmma.wait_group.sync.aligned ${0};", *sums, PENDING) };
    }

    /// `stmatrix`: rounds 16 by 16 sums, held as [`multiply`] leaves them, and stores them. Lane `l` gives
    /// the place for eight values of row `l % 16`, from column `l / 16 * 8` on.
    ///
    /// # Safety
    ///
    /// A whole subgroup must call it together, with places in group memory that are aligned to 16 bytes.
    pub unsafe fn store_sums<T: Half>(place: &mut [u32; 4], sums: [f32; 8]) {
        // SAFETY: the caller's promise.
        unsafe {
            let pairs =
                [0, 2, 4, 6].map(|at| target::ptx(T::__PACK, 0u32, (sums[at], sums[at + 1])));
            let text = "stmatrix.sync.aligned.m8n8.x4.shared.b16 [$0], {$1..5};";
            target::ptx(text, (), (shared(place), pairs))
        }
    }

    fn shared<T>(place: &T) -> u32 {
        target::address(place) as u32
    }
}
