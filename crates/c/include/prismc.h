/* prismc, an optimizing GPU shader compiler. Link with -lprismc_c.
 *
 * Any number of threads may call it at once, and may share options that nobody changes. Strings are UTF-8. */

#ifndef PRISMC_H
#define PRISMC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct prismc_options prismc_options;
typedef struct prismc_result prismc_result;

typedef struct prismc_bytes {
    const uint8_t *data;
    size_t size;
} prismc_bytes;

/* The default options, which optimize fully. */
prismc_options *prismc_options_new(void);

/* Sets an option, such as "strip_debug" to "true" or "define" to "RADIUS=4"; docs/bindings.md lists them. A wrong name
 * or value becomes the error of each call that is given these options. `options` must not be NULL. */
void prismc_options_set(prismc_options *options, const char *name, const char *value);

/* Does nothing with NULL. */
void prismc_options_free(prismc_options *options);

/* Optimizes a shader to SPIR-V in the machine's byte order.
 *
 * SPIR-V and Direct3D 9 bytecode are known by their first bytes, and GLSL and WGSL by the extension of `name`, which
 * also names the shader in errors. `options` may be NULL. The result is never NULL. */
prismc_result *prismc_opt(const char *name, prismc_bytes shader, const prismc_options *options);

/* Compiles a shader to machine code for a target such as "rdna2". The other arguments are those of prismc_opt. */
prismc_result *prismc_compile(const char *name, prismc_bytes shader, const char *target, const prismc_options *options);

/* What these three give belongs to the result, which must not be NULL. */

/* Why the call failed, or NULL if it did not. */
const char *prismc_result_error(const prismc_result *result);

/* The SPIR-V or the machine code. Its size is 0 after an error. */
prismc_bytes prismc_result_bytes(const prismc_result *result);

/* The machine code as assembly. It is NULL for SPIR-V, and after an error. */
const char *prismc_result_assembly(const prismc_result *result);

/* Does nothing with NULL. */
void prismc_result_free(prismc_result *result);

#ifdef __cplusplus
}
#endif

#endif
