/* glslang's constructors fill its tables of keywords, which only GLSL needs. They run here, and not when the program
 * starts. The crate `glslang` calls this function once, before anything else that needs them. */

extern void (*const deferred_constructors_start[])(void), (*const deferred_constructors_end[])(void);
int __real_glslang_initialize_process(void);

int __wrap_glslang_initialize_process(void) {
    for (void (*const *next)(void) = deferred_constructors_start; next != deferred_constructors_end; next++)
        (*next)();
    return __real_glslang_initialize_process();
}
