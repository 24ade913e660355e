/* The allocations that the libraries ask of the C library and of zlib. */
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <zlib.h>

#include "test/faults/fault.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(posix_memalign);
WRAPPED(free);
WRAPPED(newlocale);
WRAPPED(freelocale);
WRAPPED(gzopen);
WRAPPED(gzclose);

static void *refused(void)
{
    errno = ENOMEM;
    return NULL;
}

static void *counted(void *made)
{
    count_resources(made != NULL);
    return made;
}

static void *weighed(void *made)
{
    count_bytes((int64_t)malloc_usable_size(made));
    return made;
}

void *__wrap_malloc(size_t bytes)
{
    return allocation_fails() ? refused() : counted(weighed(__real_malloc(bytes)));
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return allocation_fails() ? refused() : counted(weighed(__real_calloc(count, bytes)));
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    if (!memory)
        return __wrap_malloc(bytes);
    const int64_t old_bytes = (int64_t)malloc_usable_size(memory);
    void *moved = allocation_fails() ? refused() : __real_realloc(memory, bytes);
    count_bytes(moved ? -old_bytes : 0);
    return weighed(moved);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    const int error = allocation_fails() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    if (error == 0)
        counted(weighed(*memory));
    return error;
}

void __wrap_free(void *memory)
{
    count_resources(-(memory != NULL));
    count_bytes(-(int64_t)malloc_usable_size(memory));
    __real_free(memory);
}

locale_t __wrap_newlocale(int categories, const char *name, locale_t base)
{
    return allocation_fails() ? refused() : counted(__real_newlocale(categories, name, base));
}

void __wrap_freelocale(locale_t locale)
{
    count_resources(-1);
    __real_freelocale(locale);
}

gzFile __wrap_gzopen(const char *path, const char *mode)
{
    return allocation_fails() ? refused() : counted(__real_gzopen(path, mode));
}

int __wrap_gzclose(gzFile stream)
{
    count_resources(-(stream != NULL));
    return __real_gzclose(stream);
}
// NOLINTEND(bugprone-reserved-identifier)
