/* Uses every function of the header. tools/checks/bindings builds and runs it. */

#include <assert.h>
#include <prismc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char SOURCE[] = "#version 450\n"
                             "layout(location = 0) in float brightness;\n"
                             "layout(location = 0) out float color;\n"
                             "void main() { color = brightness * GAIN; }\n";
static const prismc_bytes SHADER = {(const uint8_t *)SOURCE, sizeof SOURCE - 1};

static void fails_with(prismc_result *result, const char *message) {
    const char *error = prismc_result_error(result);
    if (!error || !strstr(error, message))
        fprintf(stderr, "expected `%s`, and got `%s`\n", message, error ? error : "no error");
    assert(error && strstr(error, message));
    assert(prismc_result_bytes(result).size == 0 && !prismc_result_assembly(result));
    prismc_result_free(result);
}

/* From GLSL to SPIR-V, and from that to machine code. */
static void *compiles(void *options) {
    prismc_result *optimized = prismc_opt("gain.frag", SHADER, (prismc_options *)options);
    assert(!prismc_result_error(optimized) && !prismc_result_assembly(optimized));
    prismc_bytes spirv = prismc_result_bytes(optimized);
    const uint32_t magic = 0x07230203;
    assert(spirv.size > 20 && !memcmp(spirv.data, &magic, 4));

    prismc_result *compiled = prismc_compile("gain", spirv, "rdna2", NULL);
    assert(!prismc_result_error(compiled) && prismc_result_bytes(compiled).size > 0);
    assert(strstr(prismc_result_assembly(compiled), "v_mul_f32") && strstr(prismc_result_assembly(compiled), "0x40400000"));
    prismc_result_free(compiled);
    prismc_result_free(optimized);
    return NULL;
}

int main(void) {
    prismc_options *options = prismc_options_new();
    prismc_options_set(options, "define", "GAIN=3.0");

    pthread_t threads[4];
    pthread_attr_t small;
    assert(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 64 << 10));
    for (int index = 0; index < 4; index++)
        assert(!pthread_create(&threads[index], &small, compiles, options));
    for (int index = 0; index < 4; index++)
        assert(!pthread_join(threads[index], NULL));

    const prismc_bytes nothing = {NULL, 0};
    fails_with(prismc_opt("gain.frag", SHADER, NULL), "gain.frag:4: 'GAIN': undeclared identifier");
    fails_with(prismc_opt("gain.spv", SHADER, NULL), "gain.spv: not a SPIR-V module");
    fails_with(prismc_opt(NULL, SHADER, NULL), "the name is NULL");
    fails_with(prismc_opt("\xff.frag", SHADER, NULL), "the name is not UTF-8");
    fails_with(prismc_opt("gain.frag", nothing, NULL), "the shader is NULL");
    fails_with(prismc_compile("gain.frag", SHADER, "voodoo", options), "unknown target `voodoo`");
    prismc_options_set(options, "limit", "size=10");
    fails_with(prismc_opt("gain.frag", SHADER, options), "more than 10 bytes");
    prismc_options_set(options, "strip_debug", "maybe");
    prismc_options_set(options, "strip_debug", "true");
    fails_with(prismc_opt("gain.frag", SHADER, options), "takes true or false, not `maybe`");

    prismc_options_free(options);
    prismc_options_free(NULL);
    prismc_result_free(NULL);
    return 0;
}
