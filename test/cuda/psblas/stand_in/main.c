/* A PSBLAS application, which names none of tallvec's routines. */
int use_the_plugin(void);

int main(void)
{
    return use_the_plugin();
}
