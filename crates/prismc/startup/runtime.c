/* Takes two fixed costs out of each start. */

#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int __real_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes);

extern void *__libc_stack_end;

/* glibc finds the end of the main thread's stack by parsing /proc/self/maps. A safe estimate will do: the arguments and
 * the environment, which lie above the first frame, take at most a quarter of the limit, so that 6 MB are left. */
int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    enum { USUAL_LIMIT = 8 << 20 };
    struct rlimit limit;
    if (syscall(SYS_gettid) != getpid() || getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur < USUAL_LIMIT)
        return __real_pthread_getattr_np(thread, attributes);
    size_t size = USUAL_LIMIT / 4 * 3;
    pthread_attr_init(attributes);
    return pthread_attr_setstack(attributes, (char *)__libc_stack_end - size, size);
}

/* Every run touches this much heap. One call maps it for less than a fault for each page costs. */
__attribute__((constructor)) static void map_heap(void) {
    enum { BYTES = 120 << 10, POPULATE_WRITE = 23 };
    char *start = malloc(BYTES);
    madvise((void *)((uintptr_t)start & -(uintptr_t)getpagesize()), BYTES, POPULATE_WRITE);
    free(start);
}
