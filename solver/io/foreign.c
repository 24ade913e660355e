/* The files that people mistake for Matrix Market ones. */
#include <string.h>

#include "solver/io/reader.h"

static const char unpack[] = "an archive other than gzip; unpack it and give the .mtx file inside";

static const struct signature {
    size_t offset;
    const char *bytes, *meaning;
} signatures[] = {
    {257, "ustar", "a tar archive; unpack it with 'tar xf' and give the .mtx file inside"},
    {0, "MATLAB ", "a MATLAB file; export the matrix with mmwrite, or scipy.io's mmwrite"},
    {0, "# Created by Octave", "an Octave file; export the matrix with mmwrite"},
    {0, "PK\x03\x04", unpack},
    {0, "BZh", unpack},
    {1, "7zXZ", unpack},
    {0, "\x28\xB5\x2F\xFD", unpack},
    {0, "\x1F\x8B", "gzipped twice; run gunzip on it once"},
};

/* Its third line starts with a type such as RSA. */
static bool is_harwell_boeing(const char *text)
{
    for (int line = 1; line < 3; ++line) {
        text = strchr(text, '\n');
        if (!text)
            return false;
        ++text;
    }
    return strcspn(text, " \n") == 3 && strchr("RCPIQrcpiq", text[0]) &&
           strchr("SUHZRsuhzr", text[1]) && strchr("AEae", text[2]);
}

const char *tvm_foreign_format(const char *start, size_t bytes)
{
    if (*tvm_skip_blanks(start) == '%')
        return NULL;
    for (size_t k = 0; k < sizeof signatures / sizeof *signatures; ++k) {
        const struct signature *s = &signatures[k];
        const size_t length = strlen(s->bytes);
        if (bytes >= s->offset + length && memcmp(start + s->offset, s->bytes, length) == 0)
            return s->meaning;
    }
    if (is_harwell_boeing(start))
        return "a Harwell-Boeing or Rutherford-Boeing file; get its Matrix Market version, or "
               "convert it with scipy.io's hb_read and mmwrite";
    return NULL;
}
