/* Compiles SPIR-V modules with whichever Vulkan driver the environment selects and prints, as JSON
 * lines, the driver's statistics and compile time. With --asm it prints the driver's listings.
 *
 * Each stage is compiled alone, as a pipeline library, under one fixed state: 32-bit vertex
 * attributes, RGBA8 targets, no blending, one sample, no robust access. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define S(name) .sType = VK_STRUCTURE_TYPE_##name
#define PROC(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))
enum { MAX_SETS = 8, MAX_BINDINGS = 128, MAX_LOCATIONS = 32, TIMED_RUNS = 3, SECONDS_PER_SHADER = 20 };

static VkDevice device;
static VkPhysicalDeviceProperties properties;
static const char *path;

static void fail(const char *why) {
    printf("{\"shader\":\"%s\",\"error\":\"%s\"}\n", path, why);
    fflush(stdout);
    _exit(0);
}

/* What a pipeline must know of a module. */
struct module {
    uint32_t *words;
    size_t bytes;
    const char *entry;
    VkShaderStageFlagBits stage;
    VkDescriptorSetLayoutBinding bindings[MAX_SETS][MAX_BINDINGS];
    uint32_t binding_count[MAX_SETS], set_count;
    VkVertexInputAttributeDescription attributes[MAX_LOCATIONS];
    uint32_t attribute_count;
    VkFormat targets[8];
    uint32_t target_count;
};

struct id { const uint32_t *def; uint32_t set, binding, location; bool has_location, buffer_block; };

enum { OpEntryPoint = 15, OpTypeInt = 21, OpTypeVector = 23, OpTypeMatrix = 24, OpTypeImage = 25, OpTypeSampler = 26,
       OpTypeSampledImage = 27, OpTypeArray = 28, OpTypeRuntimeArray = 29, OpConstant = 43, OpSpecConstant = 50,
       OpVariable = 59, OpDecorate = 71 };
enum { UniformConstant = 0, Input = 1, Uniform = 2, Output = 3, StorageBuffer = 12 };

static unsigned opcode(const uint32_t *inst) { return inst ? inst[0] & 0xffff : 0; }

static uint32_t strip_arrays(const struct id *ids, uint32_t type, uint32_t *count) {
    for (*count = 1;; type = ids[type].def[2]) {
        const uint32_t *def = ids[type].def;
        if (opcode(def) == OpTypeRuntimeArray) *count *= 64;
        else if (opcode(def) != OpTypeArray) return type;
        else if (ids[def[3]].def) *count *= ids[def[3]].def[3];
    }
}

static VkDescriptorType descriptor_type(const struct id *ids, uint32_t class, uint32_t type) {
    if (class == StorageBuffer || ids[type].buffer_block) return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    if (class == Uniform) return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    const uint32_t *def = ids[type].def;
    if (opcode(def) == OpTypeSampler) return VK_DESCRIPTOR_TYPE_SAMPLER;
    bool combined = opcode(def) == OpTypeSampledImage;
    if (combined) def = ids[def[2]].def;
    if (opcode(def) != OpTypeImage) fail("unsupported descriptor type");
    bool storage = def[7] == 2;
    if (def[3] == 5) return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    if (def[3] == 6) return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    if (combined) return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static void add_binding(struct module *m, const struct id *var, VkDescriptorType type, uint32_t count) {
    if (var->set >= MAX_SETS || var->set >= properties.limits.maxBoundDescriptorSets) fail("too many descriptor sets");
    uint32_t *n = &m->binding_count[var->set];
    for (uint32_t i = 0; i < *n; i++) {
        VkDescriptorSetLayoutBinding *old = &m->bindings[var->set][i];
        if (old->binding != var->binding) continue;
        if (old->descriptorType != type) old->descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        return;
    }
    if (*n == MAX_BINDINGS) fail("too many bindings");
    m->bindings[var->set][(*n)++] = (VkDescriptorSetLayoutBinding){var->binding, type, count, m->stage, NULL};
    if (var->set >= m->set_count) m->set_count = var->set + 1;
}

static void add_locations(struct module *m, const struct id *ids, uint32_t first, uint32_t type, uint32_t count) {
    static const VkFormat attribute[3] = {VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R32G32B32A32_SINT};
    static const VkFormat target[3] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_R8G8B8A8_SINT};
    const uint32_t *def = ids[type].def;
    if (opcode(def) == OpTypeMatrix) count *= def[3], def = ids[def[2]].def;
    if (opcode(def) == OpTypeVector) def = ids[def[2]].def;
    unsigned kind = opcode(def) == OpTypeInt ? 1 + def[3] : 0;
    for (uint32_t at = first; at < first + count; at++) {
        if (m->stage == VK_SHADER_STAGE_VERTEX_BIT && m->attribute_count < MAX_LOCATIONS) {
            m->attributes[m->attribute_count++] = (VkVertexInputAttributeDescription){at, 0, attribute[kind], 16 * at};
        } else if (m->stage == VK_SHADER_STAGE_FRAGMENT_BIT && at < 8) {
            m->targets[at] = target[kind];
            if (at >= m->target_count) m->target_count = at + 1;
        }
    }
}

static void reflect(struct module *m) {
    FILE *file = fopen(path, "rb");
    if (!file) fail("cannot open");
    fseek(file, 0, SEEK_END);
    m->bytes = ftell(file);
    rewind(file);
    m->words = malloc(m->bytes);
    if (m->bytes < 20 || fread(m->words, 1, m->bytes, file) != m->bytes || m->words[0] != 0x07230203) fail("not SPIR-V");

    struct id *ids = calloc(m->words[3], sizeof *ids);
    for (const uint32_t *w = m->words + 5; w < m->words + m->bytes / 4; w += w[0] >> 16) {
        unsigned op = opcode(w);
        if (op == OpEntryPoint && !m->entry) {
            m->entry = (const char *)(w + 3);
            m->stage = w[1] == 0 ? VK_SHADER_STAGE_VERTEX_BIT : w[1] == 4 ? VK_SHADER_STAGE_FRAGMENT_BIT
                     : w[1] == 5 ? VK_SHADER_STAGE_COMPUTE_BIT : 0;
        } else if (op == OpDecorate) {
            struct id *id = &ids[w[1]];
            if (w[2] == 3) id->buffer_block = true;
            if (w[2] == 30) id->location = w[3], id->has_location = true;
            if (w[2] == 33) id->binding = w[3];
            if (w[2] == 34) id->set = w[3];
        } else if ((op >= 19 && op <= 33) || op == 5341) {
            ids[w[1]].def = w;
        } else if (op == OpConstant || op == OpSpecConstant) {
            ids[w[2]].def = w;
        } else if (op == OpVariable) {
            uint32_t class = w[3], count, type = strip_arrays(ids, ids[w[1]].def[3], &count);
            const struct id *var = &ids[w[2]];
            if (class == UniformConstant || class == Uniform || class == StorageBuffer)
                add_binding(m, var, descriptor_type(ids, class, type), count);
            else if (var->has_location && class == (m->stage == VK_SHADER_STAGE_VERTEX_BIT ? Input : Output))
                add_locations(m, ids, var->location, type, count);
        }
    }
    if (!m->stage) fail("not a vertex, fragment or compute shader");
}

static VkPipelineLayout create_layout(const struct module *m) {
    VkDescriptorSetLayout sets[MAX_SETS];
    for (uint32_t i = 0; i < m->set_count; i++) {
        VkDescriptorSetLayoutCreateInfo info = {S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = m->binding_count[i], .pBindings = m->bindings[i]};
        if (vkCreateDescriptorSetLayout(device, &info, NULL, &sets[i])) fail("descriptor set layout refused");
    }
    VkPushConstantRange push = {m->stage, 0, properties.limits.maxPushConstantsSize};
    VkPipelineLayoutCreateInfo info = {S(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = m->set_count, .pSetLayouts = sets,
                                       .pushConstantRangeCount = 1, .pPushConstantRanges = &push};
    VkPipelineLayout layout;
    if (vkCreatePipelineLayout(device, &info, NULL, &layout)) fail("pipeline layout refused");
    return layout;
}

static VkPipeline compile(const struct module *m, VkShaderModule code, VkPipelineLayout layout, VkPipelineCreateFlags flags) {
    VkPipelineShaderStageCreateInfo stage = {S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = m->stage, .module = code, .pName = m->entry};
    VkPipeline pipeline;
    if (m->stage == VK_SHADER_STAGE_COMPUTE_BIT) {
        VkComputePipelineCreateInfo info = {S(COMPUTE_PIPELINE_CREATE_INFO), .flags = flags, .stage = stage, .layout = layout};
        if (vkCreateComputePipelines(device, NULL, 1, &info, NULL, &pipeline)) fail("pipeline refused");
        return pipeline;
    }
    VkPipelineColorBlendAttachmentState blend[8];
    for (int i = 0; i < 8; i++) blend[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
    VkPipelineRenderingCreateInfo rendering = {S(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = m->target_count,
                                               .pColorAttachmentFormats = m->targets, .depthAttachmentFormat = VK_FORMAT_D32_SFLOAT};
    VkGraphicsPipelineLibraryCreateInfoEXT library = {S(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), .pNext = &rendering,
        .flags = m->stage == VK_SHADER_STAGE_VERTEX_BIT
            ? VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT | VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
            : VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT | VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT};
    VkGraphicsPipelineCreateInfo info = {S(GRAPHICS_PIPELINE_CREATE_INFO), .pNext = &library,
        .flags = flags | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, .stageCount = 1, .pStages = &stage, .layout = layout,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){S(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
            .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){0, 16 * MAX_LOCATIONS},
            .vertexAttributeDescriptionCount = m->attribute_count, .pVertexAttributeDescriptions = m->attributes},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){S(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){S(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .scissorCount = 1,
            .pViewports = &(VkViewport){0, 0, 64, 64, 0, 1}, .pScissors = &(VkRect2D){{0, 0}, {64, 64}}},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){S(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){S(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = 1},
        .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){S(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){S(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = m->target_count, .pAttachments = blend}};
    if (vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipeline)) fail("pipeline refused");
    return pipeline;
}

/* The fastest of a few compiles that capture nothing, in microseconds. */
static double compile_time(const struct module *m, VkShaderModule code, VkPipelineLayout layout) {
    double best = 1e18;
    for (int run = 0; run < TIMED_RUNS && (!run || best < 2e5); run++) {
        struct timespec t0, t1;
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t0);
        VkPipeline pipeline = compile(m, code, layout, 0);
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t1);
        vkDestroyPipeline(device, pipeline, NULL);
        double us = (t1.tv_sec - t0.tv_sec) * 1e6 + (t1.tv_nsec - t0.tv_nsec) / 1e3;
        if (us < best) best = us;
    }
    return best;
}

static void print_statistics(const VkPipelineExecutableInfoKHR *executable) {
    VkPipelineExecutableStatisticKHR stats[64];
    uint32_t count = 64;
    for (uint32_t i = 0; i < count; i++) stats[i] = (VkPipelineExecutableStatisticKHR){S(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
    PROC(vkGetPipelineExecutableStatisticsKHR)(device, executable, &count, stats);
    const char *comma = "";
    for (const VkPipelineExecutableStatisticKHR *s = stats; s < stats + count; s++) {
        if (strcasestr(s->name, "hash")) continue;
        double value = s->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR ? s->value.f64
                     : s->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR ? s->value.b32 : s->value.i64;
        printf("%s\"%s\":%.10g", comma, s->name, value);
        comma = ",";
    }
}

static void print_listings(const VkPipelineExecutableInfoKHR *executable) {
    VkPipelineExecutableInternalRepresentationKHR listings[8];
    uint32_t count = 8;
    for (uint32_t i = 0; i < count; i++)
        listings[i] = (VkPipelineExecutableInternalRepresentationKHR){S(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR),
                                                                      .dataSize = 1 << 26, .pData = calloc(1, 1 << 26)};
    PROC(vkGetPipelineExecutableInternalRepresentationsKHR)(device, executable, &count, listings);
    for (uint32_t i = 0; i < count; i++)
        if (listings[i].isText) printf("--- %s\n%s\n", listings[i].name, (char *)listings[i].pData);
}

static void report(bool listings) {
    static struct module m;
    reflect(&m);
    VkPipelineLayout layout = create_layout(&m);
    VkShaderModule code;
    vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){S(SHADER_MODULE_CREATE_INFO), .codeSize = m.bytes, .pCode = m.words}, NULL, &code);
    VkPipeline pipeline = compile(&m, code, layout, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                                  (listings ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0));
    double us = listings ? 0 : compile_time(&m, code, layout);

    VkPipelineExecutablePropertiesKHR executables[8];
    uint32_t count = 8;
    for (uint32_t i = 0; i < count; i++) executables[i] = (VkPipelineExecutablePropertiesKHR){S(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
    PROC(vkGetPipelineExecutablePropertiesKHR)(device, &(VkPipelineInfoKHR){S(PIPELINE_INFO_KHR), .pipeline = pipeline}, &count, executables);
    if (!count) fail("no executable");
    if (!listings) printf("{\"shader\":\"%s\",\"compile_us\":%.0f,\"executables\":[", path, us);
    for (uint32_t i = 0; i < count; i++) {
        VkPipelineExecutableInfoKHR executable = {S(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipeline, .executableIndex = i};
        if (listings) {
            printf("=== %s: %s\n", path, executables[i].name);
            print_listings(&executable);
            continue;
        }
        printf("%s{\"name\":\"%s\",\"subgroup\":%u,", i ? "," : "", executables[i].name, executables[i].subgroupSize);
        print_statistics(&executable);
        printf("}");
    }
    if (!listings) puts("]}");
}

static void open_device(void) {
    VkApplicationInfo app = {S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstance instance;
    VkPhysicalDevice gpu;
    uint32_t count = 1;
    if (vkCreateInstance(&(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO), .pApplicationInfo = &app}, NULL, &instance) ||
        vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0 || !count)
        fputs("no Vulkan device\n", stderr), exit(1);
    vkGetPhysicalDeviceProperties(gpu, &properties);

    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library = {S(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT)};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executable = {S(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR), &library};
    VkPhysicalDeviceVulkan13Features v13 = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &executable};
    VkPhysicalDeviceVulkan12Features v12 = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
    VkPhysicalDeviceVulkan11Features v11 = {S(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &v12};
    VkPhysicalDeviceFeatures2 features = {S(PHYSICAL_DEVICE_FEATURES_2), &v11};
    vkGetPhysicalDeviceFeatures2(gpu, &features);
    features.features.robustBufferAccess = v13.robustImageAccess = VK_FALSE;

    const char *extensions[] = {"VK_KHR_pipeline_executable_properties", "VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library"};
    VkDeviceCreateInfo info = {S(DEVICE_CREATE_INFO), &features, .enabledExtensionCount = 3, .ppEnabledExtensionNames = extensions,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}}};
    VkResult result = vkCreateDevice(gpu, &info, NULL, &device);
    if (result) fprintf(stderr, "%s: vkCreateDevice gave %d\n", properties.deviceName, result), exit(1);
    fprintf(stderr, "%s\n", properties.deviceName);
}

int main(int argc, char **argv) {
    bool listings = argc > 1 && !strcmp(argv[1], "--asm");
    open_device();
    for (int i = 1 + listings; i < argc; i++) {
        path = argv[i];
        fflush(stdout);
        if (!fork()) { /* a shader that crashes the driver must not end the run */
            alarm(SECONDS_PER_SHADER);
            report(listings);
            fflush(stdout);
            _exit(0);
        }
        int status;
        struct rusage used;
        wait3(&status, 0, &used);
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
            printf("{\"shader\":\"%s\",\"error\":\"timed out\",\"stopped_after_s\":%ld}\n", path, used.ru_utime.tv_sec);
        else if (status) printf("{\"shader\":\"%s\",\"error\":\"driver crashed\"}\n", path);
    }
    fflush(stdout);
    _exit(0);
}
