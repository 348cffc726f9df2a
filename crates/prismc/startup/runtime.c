/* Takes two fixed costs out of each start. */

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int __real_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes);

/* Rust asks where the main thread's stack ends, only to word the message for an overflow, and glibc answers by parsing
 * /proc/self/maps. Whatever recurses deeply runs on another thread. */
int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    return syscall(SYS_gettid) == getpid() ? ENOSYS : __real_pthread_getattr_np(thread, attributes);
}

/* Every run touches this much heap. One call maps it for less than a fault for each page costs. */
__attribute__((constructor)) static void map_heap(void) {
    enum { BYTES = 120 << 10, POPULATE_WRITE = 23 };
    char *start = malloc(BYTES);
    madvise((void *)((uintptr_t)start & -(uintptr_t)getpagesize()), BYTES, POPULATE_WRITE);
    free(start);
}
