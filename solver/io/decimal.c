/* From decimal digits to the nearest double, in any locale. strtod alone would take most of the
 * time of reading a file, so it gets only the numbers that a 64-bit product cannot decide. */
#include <stdlib.h>

#include "solver/io/reader.h"

enum { EXPONENT_CAP = 100000 }; /* beyond any double, whatever digits a line can hold */
enum { WIDE_DIGITS = 19 };      /* 10^19 fits in 64 bits */

/* The digits from `start` to `end`, without the point if there is one, times 10^exponent. */
typedef struct decimal {
    const char *start, *end;
    bool has_point;
    int exponent;
    uint64_t integer; /* the digits, modulo 2^64 */
} decimal;

/* Goes from 10^0 in steps of one `direction`. The bits that fall off the end of `wide` add up to
 * far less than the last one that is kept. */
static void fill_powers(tvm_power *power, int direction)
{
    const __uint128_t least = (__uint128_t)1 << 123;
    __uint128_t wide = least;
    double unit = 0x1p-63;
    for (int k = 0; k <= TVM_LARGEST_POWER; ++k, power += direction) {
        *power = (tvm_power){(uint64_t)(wide >> 60), unit};
        wide = direction > 0 ? wide * 10 : wide / 10;
        for (; wide >= 2 * least; wide /= 2)
            unit *= 2;
        for (; wide < least; wide *= 2)
            unit /= 2;
    }
}

void tvm_start_decimals(tv_market *file)
{
    fill_powers(file->powers + TVM_LARGEST_POWER, 1);
    fill_powers(file->powers + TVM_LARGEST_POWER, -1);
}

static const char *scan_digits(const char *text, uint64_t *integer)
{
    uint64_t sum = *integer;
    for (; tvm_is_digit(*text); ++text)
        sum = sum * 10 + (uint64_t)(*text - '0');
    *integer = sum;
    return text;
}

/* Fortran writes D for E, and leaves the letter out to make room for a third digit. Returns `text`
 * if there is no valid exponent. */
static const char *scan_exponent(const char *text, decimal *number)
{
    const bool has_letter = tvm_lower(*text) == 'e' || tvm_lower(*text) == 'd';
    const char *sign = text + has_letter;
    const char *first = sign + (*sign == '+' || *sign == '-'), *next = first;
    int exponent = 0;
    for (; tvm_is_digit(*next); ++next)
        if (exponent < EXPONENT_CAP)
            exponent = exponent * 10 + (*next - '0');
    if (has_letter ? next == first : next - first != 3 || !number->has_point)
        return text;
    number->exponent += *sign == '-' ? -exponent : exponent;
    return next;
}

static bool integer_is_exact(const decimal *number)
{
    int64_t digits = number->end - number->start - number->has_point;
    for (const char *c = number->start; digits > WIDE_DIGITS && (*c == '0' || *c == '.'); ++c)
        digits -= *c == '0';
    return digits <= WIDE_DIGITS;
}

/* The true product lies between `top` and `top + 2`. If both round alike, so does it. */
static bool multiply_quickly(uint64_t integer, tvm_power power, double *value)
{
    const int shift = __builtin_clzll(integer);
    const int64_t top = (int64_t)((__uint128_t)(integer << shift) * power.digits >> 66);
    *value = (double)top * (power.unit * 0x1p66) / (double)(UINT64_C(1) << shift);
    return (double)top == (double)(top + 2);
}

/* strtod gets the digits without a point, which every locale reads alike. */
static double convert_text(const decimal *number)
{
    char text[TVM_LINE_LIMIT + sizeof "e-2147483648"], *next = text;
    for (const char *c = number->start; c < number->end; ++c)
        if (*c != '.')
            *next++ = *c;
    *next++ = 'e';
    *next++ = number->exponent < 0 ? '-' : '+';
    for (int place = 100 * EXPONENT_CAP; place > 0; place /= 10)
        *next++ = (char)('0' + abs(number->exponent) / place % 10);
    *next = '\0';
    return strtod(text, NULL);
}

static double value_of(const tv_market *file, const decimal *number)
{
    if (!integer_is_exact(number) || abs(number->exponent) > TVM_LARGEST_POWER)
        return convert_text(number);
    if (number->exponent == 0 || number->integer == 0)
        return (double)number->integer;
    double value = 0;
    const tvm_power power = file->powers[TVM_LARGEST_POWER + number->exponent];
    return multiply_quickly(number->integer, power, &value) ? value : convert_text(number);
}

const char *tvm_scan_decimal(const tv_market *file, const char *text, double *value)
{
    decimal number = {.start = text};
    number.end = scan_digits(text, &number.integer);
    number.has_point = *number.end == '.';
    if (number.has_point) {
        const char *fraction = number.end + 1;
        number.end = scan_digits(fraction, &number.integer);
        number.exponent = -(int)(number.end - fraction);
    }
    if (number.end == text + number.has_point || number.end - text > TVM_LINE_LIMIT)
        return NULL;
    const char *end = scan_exponent(number.end, &number);
    *value = value_of(file, &number);
    return end;
}
