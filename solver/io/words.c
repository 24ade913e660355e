/* Words and numbers, read in ASCII so that the locale has no say. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "solver/io/reader.h"

static inline bool ends_word(const char *text)
{
    return tvm_is_blank(*text) || tvm_at_end(text);
}

tvm_quote tvm_quote_word(const char *text)
{
    tvm_quote quote = {"", ""};
    const size_t capacity = sizeof quote.text - sizeof "\\xFF...";
    size_t length = 0;
    for (; *text && !tvm_is_blank(*text) && length <= capacity; ++text) {
        const unsigned char c = (unsigned char)*text;
        if (c > '~')
            quote.advice = "; retype what is not ASCII, such as a no-break space or a long minus";
        else if (c == ',' || c == ';')
            quote.advice = "; write a decimal point, and only blanks between numbers";
        length += snprintf(quote.text + length, sizeof quote.text - length,
                           c > ' ' && c <= '~' ? "%c" : "\\x%02X", c);
    }
    if (*text && !tvm_is_blank(*text))
        memcpy(quote.text + length, "...", sizeof "...");
    return quote;
}

bool tvm_take_word(const char **text, const char *word)
{
    const char *next = *text;
    for (; *word; ++word, ++next)
        if (tvm_lower(*next) != *word)
            return false;
    if (!ends_word(next))
        return false;
    *text = tvm_skip_blanks(next);
    return true;
}

int64_t tvm_count_words(const char *text)
{
    int64_t count = 0;
    for (; !tvm_at_end(text); text = tvm_skip_blanks(text)) {
        ++count;
        while (!ends_word(text))
            ++text;
    }
    return count;
}

static tv_status refuse_word(const tv_market *file, const char *text, const char *what,
                             const char *fault)
{
    if (tvm_at_end(text))
        return TVM_FAIL(file, "the line ends before %s", what);
    const tvm_quote word = tvm_quote_word(text);
    return TVM_FAIL(file, "%s is '%s', which is %s%s", what, word.text, fault, word.advice);
}

tv_status tvm_take_real(const tv_market *file, const char **text, const char *what, double *value)
{
    const char *word = *text, *next = word + (*word == '+' || *word == '-');
    const char *end = tvm_scan_decimal(file, next, value);
    if (end && ends_word(end)) {
        if (isinf(*value))
            return refuse_word(file, word, what, "too large for double");
        next = tvm_skip_blanks(end);
    } else {
        if (tvm_take_word(&next, "nan"))
            *value = NAN;
        else if (tvm_take_word(&next, "inf") || tvm_take_word(&next, "infinity"))
            *value = INFINITY;
        else
            return refuse_word(file, word, what, "not a number");
        if (file->accepted == TV_MARKET_FINITE)
            return refuse_word(file, word, what, "not finite");
    }
    if (*word == '-')
        *value = -*value;
    *text = next;
    return TV_OK;
}

tv_status tvm_take_whole(const tv_market *file, const char **text, const char *what, int64_t *value)
{
    enum { SAFE_DIGITS = 18 };
    const char *word = *text, *next = word;
    int64_t whole = 0;
    for (; tvm_is_digit(*next) && next - word < SAFE_DIGITS; ++next)
        whole = whole * 10 + (*next - '0');
    if (next > word && ends_word(next)) {
        *value = whole;
        *text = tvm_skip_blanks(next);
        return TV_OK;
    }

    /* Tables saved from MATLAB or NumPy have their indices in floating point. */
    double real = 0;
    TVI_TRY(tvm_take_real(file, text, what, &real));
    if (real != floor(real))
        return refuse_word(file, word, what, "not a whole number");
    if (real < 0 || real >= 0x1p53)
        return refuse_word(file, word, what, real < 0 ? "negative" : "too large");
    *value = (int64_t)real;
    return TV_OK;
}
