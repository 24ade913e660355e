/* Whether an operand with this gate is read, given the column's coefficients. */
TVK_FORMULA bool TYPED(tvk_map_reads)(int gate, const T *c)
{
    return gate == TVK_READ || (gate != TVK_UNREAD && !TYPED(tvk_equals)(c[gate], 0));
}

/* One element of a map, with coefficients c and operands v; the outputs in v are replaced.
 * Callers pass a constant for `map`, so only one case is compiled into each loop. */
TVK_FORMULA void TYPED(tvk_map_element)(tvk_map map, tvk_place place, const T *c, T *v)
{
    switch (map) {
    case TVK_MAP_COPY:
        v[1] = v[0];
        break;
    case TVK_MAP_FILL:
        v[0] = c[0];
        break;
#if IS_INTEGER
    default:
        (void)place;
        break;
#else
    case TVK_MAP_RANDOM:
        v[0] = TYPED(tvk_from_parts)((R)tvk_uniform(place, 0, IS_SINGLE ? 24 : 53),
                                     (R)tvk_uniform(place, 1, IS_SINGLE ? 24 : 53), v);
        break;
    case TVK_MAP_SCAL:
        v[0] = TYPED(tvk_mul)(c[0], v[0]);
        break;
    case TVK_MAP_AXPBY:
    case TVK_MAP_AXPBY2:
    case TVK_MAP_AXPBY3:
        v[1] = TYPED(tvk_combine)(c[0], v[0], c[1], v[1]);
        if (map != TVK_MAP_AXPBY)
            v[2] = TYPED(tvk_combine)(c[2], TYPED(tvk_gated)(c[2], v[1]), c[3], v[2]);
        if (map == TVK_MAP_AXPBY3)
            v[3] = TYPED(tvk_combine)(c[4], TYPED(tvk_gated)(c[4], v[2]), c[5], v[3]);
        break;
    case TVK_MAP_MULTIPLY_ADD:
        v[2] = TYPED(tvk_combine)(c[0], TYPED(tvk_mul)(v[0], v[1]), c[1], v[2]);
        break;
    case TVK_MAP_DIVIDE:
        v[2] = TYPED(tvk_mul)(c[0], TYPED(tvk_gated)(c[0], TYPED(tvk_div)(v[0], v[1])));
        break;
    case TVK_MAP_ABS: { /* a real alpha gives a real result, also from Inf */
        const R size = (R)TYPED(tvk_modulus)(v[0]), im = TYPED(tvk_im)(c[0]);
        v[1] = TYPED(tvk_from_parts)(size * TYPED(tvk_re)(c[0]), im == 0 ? 0 : size * im, v);
        break;
    }
    case TVK_MAP_ROOT_OF_ABS:
        v[0] = TYPED(tvk_from_parts)((R)sqrt((double)TYPED(tvk_modulus)(v[0])), 0, v);
        break;
    case TVK_MAP_ADD_CONSTANT:
        v[1] = TYPED(tvk_add)(v[0], c[0]);
        break;
    case TVK_MAP_RECIPROCAL:
        v[1] = TYPED(tvk_div)(TYPED(tvk_from_parts)(1, 0, v), v[0]);
        break;
    case TVK_MAP_COMPARE:
        v[1] = TYPED(tvk_flag)((R)TYPED(tvk_modulus)(v[0]) >= TYPED(tvk_re)(c[0]), v);
        break;
    case TVK_MAP_REPLACE_SMALL:
        if (TYPED(tvk_modulus)(v[1]) <= TYPED(tvk_re)(c[0]) * TYPED(tvk_re)(v[0]))
            v[1] = c[1];
        break;
    case TVK_MAP_CONJUGATE:
        v[1] = TYPED(tvk_conj)(v[0]);
        break;
#endif
    }
}
