# Source this file from bash to test with a software Vulkan driver, the validation layer, spirv-val,
# ptxas and a stub of NVIDIA's driver, on x86-64 Linux:
#
#     source .ci/tools.sh && cargo test
#
# The first use installs them from conda-forge with micromamba, under KERNEL_TOOLS_DIR if that is set
# and in the user's cache if not. In this shell, Vulkan then sees the software driver alone.

kernel_install_tools() {
    local prefix=$1
    shift
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install the test tools, and is not on PATH" >&2
        return 1
    fi
    rm -rf "$prefix"
    micromamba create --yes --quiet --root-prefix "$prefix/mamba" --prefix "$prefix/env" \
        --override-channels --channel conda-forge "$@" || return
    rm -rf "$prefix/mamba"

    # The environment also holds a C++ runtime and other libraries, which must not shadow the system's.
    # So only what the tests use goes on the search paths.
    mkdir "$prefix/bin" "$prefix/lib" "$prefix/layers" || return
    ln -s "$prefix"/env/bin/{ptxas,spirv-val,spirv-dis} "$prefix/bin" || return
    ln -s "$prefix/env/lib/libvulkan.so.1" "$prefix/lib" || return
    # Only `cust`'s build looks here. Nothing can run on the stub.
    mkdir -p "$prefix/cuda/lib64" && ln -s "$prefix/env/lib/stubs/libcuda.so" "$prefix/cuda/lib64" || return
    # The layer's manifest gives a bare file name, which the loader would not find.
    local manifest=VkLayer_khronos_validation.json
    sed "s|\"library_path\": \"|&$prefix/env/lib/|" \
        "$prefix/env/share/vulkan/explicit_layer.d/$manifest" >"$prefix/layers/$manifest" || return
    touch "$prefix/installed"
}

kernel_use_tools() {
    local packages=(
        cuda-driver-dev=13.0.96 # the stub
        cuda-nvcc-tools=13.0.88 # ptxas
        libvulkan-loader=1.4.357.0
        mesa-lavapipe=26.2.3
        spirv-tools=2026.4
        vulkan-validation-layers=1.4.341.0
    )
    local cache=${KERNEL_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kernel-runtime}
    # Named after the versions, so that changing one installs afresh.
    local prefix
    prefix=$(realpath -m "$cache")/tools-$(echo "${packages[*]}" | sha256sum | cut -c 1-12)
    [[ -e $prefix/installed ]] || kernel_install_tools "$prefix" "${packages[@]}" || return

    export PATH=$prefix/bin:$PATH
    export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export CUDA_LIBRARY_PATH=${CUDA_LIBRARY_PATH:-$prefix/cuda}
    export VK_DRIVER_FILES=$prefix/env/share/vulkan/icd.d/lvp_icd.x86_64.json
    export VK_LAYER_PATH=$prefix/layers
    export VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true
}

kernel_use_tools
