/* The symbols by which a PSBLAS is known. */
#if defined(OTHER_COMPILER)
#define IN_MODULE(name) __asm__("psb_d_base_vect_mod_mp_" name "_")
#else
#define IN_MODULE(name) __asm__("__psb_d_base_vect_mod_MOD_" name)
#endif

void ins_v(void) IN_MODULE("d_base_ins_v");
void ins_v(void) {}

#if defined(GENERATION_C)
void get_dupl(void) IN_MODULE("d_base_get_dupl");
void get_dupl(void) {}
#endif

int FcusparseCreate(void);
int FcusparseCreate(void)
{
    return 0;
}
