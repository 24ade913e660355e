/* Words and numbers, read in ASCII so that the locale has no say. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "solver/market/reader.h"

enum { EXPONENT_CAP = 100000 };             /* beyond any double, whatever digits a line can hold */
enum { WIDE_DIGITS = 19, WIDE_POWER = 27 }; /* 10^19 and 5^27 fit in 64 bits */

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool ends_word(const char *text)
{
    return tvm_is_blank(*text) || tvm_at_end(text);
}

tvm_quote tvm_quote_word(const char *text)
{
    tvm_quote quote = {"", ""};
    const size_t room = sizeof quote.text - sizeof "\\xFF...";
    size_t length = 0;
    for (; *text && !tvm_is_blank(*text) && length <= room; ++text) {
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
        if (lower(*next) != *word)
            return false;
    if (!ends_word(next))
        return false;
    *text = tvm_skip_blanks(next);
    return true;
}

/* A magnitude as digits, without leading zeros, times a power of ten. */
typedef struct decimal {
    int length, exponent;
    bool has_point;
    uint64_t integer; /* the digits, modulo 2^64 */
    char digits[TVM_LINE_LIMIT + sizeof "e-2147483648"];
} decimal;

static const char *scan_digits(const char *text, decimal *number)
{
    int length = number->length;
    uint64_t integer = number->integer;
    for (; is_digit(*text); ++text) {
        number->digits[length] = *text;
        length += length > 0 || *text != '0';
        integer = integer * 10 + (uint64_t)(*text - '0');
    }
    number->length = length;
    number->integer = integer;
    return text;
}

/* Fortran writes D for E, and leaves the letter out to make room for a third digit. Returns `text`
 * if there is no valid exponent. */
static const char *scan_exponent(const char *text, decimal *number)
{
    const bool has_letter = lower(*text) == 'e' || lower(*text) == 'd';
    const char *sign = text + has_letter;
    const char *first = sign + (*sign == '+' || *sign == '-'), *next = first;
    int exponent = 0;
    for (; is_digit(*next); ++next)
        if (exponent < EXPONENT_CAP)
            exponent = exponent * 10 + (*next - '0');
    if (has_letter ? next == first : next - first != 3 || !number->has_point)
        return text;
    number->exponent += *sign == '-' ? -exponent : exponent;
    return next;
}

/* Returns the end of the number, or NULL if the word is none. */
static const char *scan_decimal(const char *text, decimal *number)
{
    number->length = number->exponent = 0;
    number->integer = 0;
    const char *start = text;
    text = scan_digits(text, number);
    number->has_point = *text == '.';
    if (number->has_point) {
        const char *fraction = text + 1;
        text = scan_digits(fraction, number);
        number->exponent = -(int)(text - fraction);
    }
    if (text == start + number->has_point)
        return NULL;
    text = scan_exponent(text, number);
    return ends_word(text) ? text : NULL;
}

/* digits * 10^exponent in whole numbers, for |exponent| <= WIDE_POWER. A quotient has 64 bits or
 * more, so a remainder can be marked in its last without changing how it rounds. */
static double scale_exactly(uint64_t digits, int exponent)
{
    uint64_t power_of_five = 1;
    for (int k = 0; k < abs(exponent); ++k)
        power_of_five *= 5;
    if (exponent >= 0)
        return ldexp((double)((__uint128_t)digits * power_of_five), exponent);
    const int shift = 64 + __builtin_clzll(digits);
    const __uint128_t dividend = (__uint128_t)digits << shift, quotient = dividend / power_of_five;
    return ldexp((double)(quotient | (quotient * power_of_five != dividend)), exponent - shift);
}

/* strtod gets the digits without a point, which every locale reads alike. */
static double convert_text(decimal *number)
{
    char *next = number->digits + number->length;
    *next++ = 'e';
    *next++ = number->exponent < 0 ? '-' : '+';
    for (int place = 100 * EXPONENT_CAP; place > 0; place /= 10)
        *next++ = (char)('0' + abs(number->exponent) / place % 10);
    *next = '\0';
    return strtod(number->digits, NULL);
}

/* Correctly rounded. strtod alone would take most of the time of reading a file. */
static double value_of(decimal *number)
{
    const bool fits = number->length <= WIDE_DIGITS;
    if (fits && (number->exponent == 0 || number->integer == 0))
        return (double)number->integer;
    if (fits && abs(number->exponent) <= WIDE_POWER)
        return scale_exactly(number->integer, number->exponent);
    return convert_text(number);
}

static tv_status refuse_word(const tv_market *file, const char *text, const char *what,
                             const char *fault)
{
    if (tvm_at_end(text))
        return TVM_FAIL(file, "the line ends before %s", what);
    const tvm_quote word = tvm_quote_word(text);
    return TVM_FAIL(file, "%s is '%s', which is %s%s", what, word.text, fault, word.advice);
}

tv_status tvm_take_real(const tv_market *file, const char **text, const char *what,
                           double *value)
{
    const char *word = *text, *next = word + (*word == '+' || *word == '-');
    decimal number;
    const char *end = scan_decimal(next, &number);
    if (end) {
        *value = value_of(&number);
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

tv_status tvm_take_whole(const tv_market *file, const char **text, const char *what,
                            int64_t *value)
{
    enum { SAFE_DIGITS = 18 };
    const char *word = *text, *next = word;
    int64_t whole = 0;
    for (; is_digit(*next) && next - word < SAFE_DIGITS; ++next)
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
