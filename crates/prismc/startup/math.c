/* Loads the C library's mathematics when it is first called, which `opt` on SPIR-V never does. These definitions stand
 * in for libm's, so the linker leaves it out. A function that is missing here only brings it back. */

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>

static void *find(void *_Atomic *found, const char *name) {
    void *library;
    if (!*found && !((library = dlopen(LIBM_SO, RTLD_LAZY)) && (*found = dlsym(library, name)))) {
        fprintf(stderr, "error: %s\n", dlerror());
        exit(1);
    }
    return *found;
}

#define STAND_IN(type, name, parameters, arguments) \
    __attribute__((visibility("hidden"))) type name parameters { \
        static void *_Atomic found; \
        return ((type(*) parameters)find(&found, #name))arguments; \
    }
#define UNARY(name) STAND_IN(double, name, (double x), (x)) STAND_IN(float, name##f, (float x), (x))
#define BINARY(name) STAND_IN(double, name, (double x, double y), (x, y)) STAND_IN(float, name##f, (float x, float y), (x, y))

UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp) UNARY(exp2) UNARY(log) UNARY(log2) UNARY(log1p)
BINARY(pow) BINARY(atan2) BINARY(hypot)
STAND_IN(double, frexp, (double x, int *exponent), (x, exponent))
