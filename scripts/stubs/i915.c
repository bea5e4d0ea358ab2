// An Intel GPU that runs nothing, to preload under Mesa's Vulkan driver. Debian packages no such stub.
//
// STUB_NODE names an ordinary file that stands for the device and holds its buffers. STUB_PCI_ID is the chip's, in hexadecimal.

#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <i915_drm.h>
#include <xf86drm.h>

enum { PAGE = 4096, SUBSLICES = 6, UNITS = 16, HUC_STATUS = 58 };

static int chip(void) { return strtol(getenv("STUB_PCI_ID"), NULL, 16); }

// Arc cards have memory of their own.
static int regions(void) { return chip() >> 8 == 0x56 ? 2 : 1; }

static drmDevicePtr device(void) {
    static char *nodes[DRM_NODE_MAX];
    static drmPciBusInfo bus = {.dev = 2};
    static drmPciDeviceInfo pci = {.vendor_id = 0x8086, .revision_id = 8};
    static drmDevice only = {nodes, 1 << DRM_NODE_RENDER, DRM_BUS_PCI, {&bus}, {&pci}};
    nodes[DRM_NODE_RENDER] = getenv("STUB_NODE");
    pci.device_id = chip();
    return &only;
}

int drmGetDevices2(uint32_t flags, drmDevicePtr *devices, int room) {
    if (devices) *devices = device();
    return 1;
}

int drmGetDevice2(int file, uint32_t flags, drmDevicePtr *found) {
    *found = device();
    return 0;
}

void drmFreeDevices(drmDevicePtr *devices, int count) {}
void drmFreeDevice(drmDevicePtr *device) {}

static int parameter(int name) {
    switch (name) {
    case I915_PARAM_CHIPSET_ID: return chip();
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return 12000000;
    case I915_PARAM_MMAP_GTT_VERSION: return 4;
    case I915_PARAM_HAS_CONTEXT_ISOLATION: return 31;
    case I915_PARAM_PERF_REVISION:
    case HUC_STATUS: return 0;
    default: return 1;
    }
}

// Fills in an answer if there is room for one, and gives its length.
static int query(uint64_t name, void *answer) {
    struct drm_i915_query_topology_info *topology = answer;
    struct drm_i915_query_engine_info *engines = answer;
    struct drm_i915_query_memory_regions *memory = answer;
    switch (name) {
    case DRM_I915_QUERY_TOPOLOGY_INFO:
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
        if (answer) {
            *topology = (struct drm_i915_query_topology_info){
                .max_slices = 1, .max_subslices = SUBSLICES, .max_eus_per_subslice = UNITS,
                .subslice_offset = 1, .subslice_stride = 1, .eu_offset = 2, .eu_stride = UNITS / 8};
            topology->data[0] = 1;
            topology->data[1] = (1 << SUBSLICES) - 1;
            memset(topology->data + 2, 0xff, SUBSLICES * UNITS / 8);
        }
        return sizeof *topology + 64;
    case DRM_I915_QUERY_ENGINE_INFO:
        if (answer) engines->num_engines = 1;
        return sizeof *engines + sizeof engines->engines[0];
    case DRM_I915_QUERY_MEMORY_REGIONS:
        for (int class = 0; answer && class < regions(); class++) {
            struct drm_i915_memory_region_info *region = &memory->regions[memory->num_regions++];
            region->region.memory_class = class;
            region->probed_size = region->unallocated_size = 8ul << 30;
            region->probed_cpu_visible_size = region->unallocated_cpu_visible_size = 8ul << 30;
        }
        return sizeof *memory + regions() * sizeof memory->regions[0];
    default: return -EINVAL;
    }
}

// A buffer's handle is the number of its first page in the file.
static uint32_t allocate(int file, uint64_t size) {
    static uint64_t pages = 1;
    uint64_t first = pages;
    pages += (size + PAGE - 1) / PAGE;
    return ftruncate(file, pages * PAGE) == 0 ? first : 0;
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    union {
        struct drm_version version;
        struct drm_get_cap capability;
        struct drm_i915_getparam parameter;
        struct drm_i915_gem_create buffer;
        struct drm_i915_gem_mmap_offset mapping;
        struct drm_i915_gem_userptr borrowed;
        struct drm_i915_gem_context_param setting;
        struct drm_i915_gem_get_aperture aperture;
        struct drm_i915_query query;
        uint32_t handle;
    } *it = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return syscall(SYS_ioctl, file, request, it);

    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION):
        if (it->version.name) memcpy(it->version.name, "i915", 4);
        if (it->version.date) *it->version.date = *it->version.desc = '0';
        it->version.name_len = 4;
        it->version.date_len = it->version.desc_len = it->version.version_major = 1;
        it->version.version_minor = 6;
        break;
    case _IOC_NR(DRM_IOCTL_GET_CAP): it->capability.value = 1; break;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
    case _IOC_NR(DRM_IOCTL_I915_GEM_VM_CREATE): it->handle = 1; break;
    case _IOC_NR(DRM_IOCTL_I915_GETPARAM): *it->parameter.value = parameter(it->parameter.param); break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE):
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE_EXT): it->buffer.handle = allocate(file, it->buffer.size); break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_USERPTR): it->borrowed.handle = allocate(file, it->borrowed.user_size); break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET): it->mapping.offset = (uint64_t)it->mapping.handle * PAGE; break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_GET_APERTURE): it->aperture.aper_size = 4ul << 30; break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM):
        it->setting.value = it->setting.param == I915_CONTEXT_PARAM_GTT_SIZE ? 1ul << 48 : 0;
        break;
    case _IOC_NR(DRM_IOCTL_I915_QUERY): {
        struct drm_i915_query_item *item = (void *)it->query.items_ptr;
        item->length = query(item->query_id, item->length ? (void *)item->data_ptr : NULL);
        break;
    }
    }
    return 0;
}
