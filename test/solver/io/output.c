/* tv_output, on each kind of thing that a path can lead to. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

#include "test/solver/io/files.h"

enum { OTHER_USER = 54321, THIRD_USER = 54322 };

#define assert_done(call) assert_int_equal(call, 0)

/* It holds "a.mtx", with the text "the old text". */
static void enter_new_folder(void)
{
    char name[] = "case-XXXXXX";
    assert_true(mkdtemp(name) && chdir(name) == 0);
    save_text("the old text");
}

static tv_status save(const char *path, const char *text)
{
    tv_output *output = NULL;
    tv_status status = tv_output_open(&output, path);
    if (status == TV_OK) {
        (void)tv_output_write(output, text);
        status = tv_output_commit(output);
    }
    tv_output_free(output);
    glob_t drafts;
    assert_int_equal(glob("*.part", 0, NULL, &drafts), GLOB_NOMATCH);
    return status;
}

static struct stat about(const char *path)
{
    struct stat found;
    assert_done(lstat(path, &found));
    return found;
}

static const char *in_folder(const char *folder, int descriptor)
{
    static char path[64];
    (void)snprintf(path, sizeof path, "%s/%d", folder, descriptor);
    return path;
}

static void only_a_commit_touches_the_file(const fixture *f)
{
    (void)f;
    enter_new_folder();
    assert_done(link("a.mtx", "hard"));
    const char *paths[] = {"a.mtx", "absent"};
    for (size_t k = 0; k < COUNT_OF(paths); ++k) {
        tv_output *output = NULL;
        assert_ok(tv_output_check(paths[k]));
        assert_ok(tv_output_open(&output, paths[k]));
        assert_ok(tv_output_print(output, "%200000d", 1));
        tv_output_free(output);
    }
    assert_string_equal(start_of("a.mtx"), "the old text");
    assert_int_equal(access("absent", F_OK), -1);
}

static void long_text_arrives_whole(const fixture *f)
{
    (void)f;
    enum { LENGTH = 300000 };
    static char text[LENGTH + 1], back[2 * LENGTH + 3];
    for (int k = 0; k < LENGTH; ++k)
        text[k] = (char)(1 + random_below(255));
    const char *paths[] = {"long", "long.gz"};
    for (size_t k = 0; k < COUNT_OF(paths); ++k) {
        tv_output *output = NULL;
        assert_ok(tv_output_open(&output, paths[k]));
        assert_ok(tv_output_write(output, text));
        assert_ok(tv_output_print(output, "%d%s", 42, text));
        assert_ok(tv_output_commit(output));
        assert_refused(tv_output_write(output, "more"), "committed already");
        tv_output_free(output);

        gzFile file = gzopen(paths[k], "rb");
        assert_int_equal(gzread(file, back, sizeof back), 2 * LENGTH + 2);
        assert_int_equal(gzdirect(file), k == 0);
        assert_int_equal(gzclose(file), Z_OK);
        assert_memory_equal(back, text, LENGTH);
        assert_memory_equal(back + LENGTH, "42", 2);
        assert_memory_equal(back + LENGTH + 2, text, LENGTH);
    }
}

static void links_stay_links(const fixture *f)
{
    (void)f;
    enter_new_folder();
    assert_done(mkdir("inner", 0777));
    assert_done(symlink("inner/second", "first"));
    assert_done(symlink("../made", "inner/second"));
    const char *texts[] = {"for a new file", "for an old one"};
    for (size_t k = 0; k < COUNT_OF(texts); ++k) {
        assert_ok(save("first", texts[k]));
        assert_string_equal(start_of("made"), texts[k]);
        assert_true(S_ISLNK(about("first").st_mode) && S_ISLNK(about("inner/second").st_mode));
    }

    assert_done(link("a.mtx", "hard"));
    const char *lengths[] = {"a text that is longer than the old", "short", ""};
    for (size_t k = 0; k < COUNT_OF(lengths); ++k) {
        assert_ok(save("hard", lengths[k]));
        assert_string_equal(start_of("a.mtx"), lengths[k]);
    }
}

static void permissions_are_those_of_open(const fixture *f)
{
    (void)f;
    enter_new_folder();
    const mode_t usual = umask(027);
    assert_ok(save("new", "text"));
    assert_int_equal(about("new").st_mode & ALLPERMS, 0640);

    assert_done(chmod("a.mtx", 0765));
    const ino_t old = about("a.mtx").st_ino;
    const bool has_attributes = setxattr("a.mtx", "user.origin", "run 7", 6, 0) == 0;
    assert_ok(save("a.mtx", "text"));
    (void)umask(usual);
    assert_int_equal(about("a.mtx").st_mode & ALLPERMS, 0765);
    assert_int_not_equal(about("a.mtx").st_ino, old); /* it was replaced in one step */
    char origin[6] = "";
    if (has_attributes) {
        assert_int_equal(getxattr("a.mtx", "user.origin", origin, sizeof origin), 6);
        assert_string_equal(origin, "run 7");
    }
}

static tv_status save_as_third_user(const char *path, const char *text)
{
    assert_done(seteuid(THIRD_USER));
    const tv_status status = save(path, text);
    assert_done(seteuid(0));
    return status;
}

static void owners_stay(const fixture *f)
{
    (void)f;
    enter_new_folder();
    if (geteuid() != 0 || chown("a.mtx", OTHER_USER, OTHER_USER) != 0)
        skip();
    assert_ok(save("a.mtx", "from root"));
    assert_true(about("a.mtx").st_uid == OTHER_USER && about("a.mtx").st_gid == OTHER_USER);

    assert_done(chmod(".", 0777));
    assert_done(chmod("a.mtx", 0644));
    assert_fails(save_as_third_user("a.mtx", "not allowed"), TV_ERROR_FILE, "Permission denied");
    assert_string_equal(start_of("a.mtx"), "from root");

    assert_done(chmod("a.mtx", 0666));
    const struct {
        mode_t mode;
        const char *text;
    } folders[] = {
        {0777, "in an open folder"}, {01777, "in a sticky one"}, {0755, "in a closed one"}};
    for (size_t k = 0; k < COUNT_OF(folders); ++k) {
        assert_done(chmod(".", folders[k].mode));
        assert_ok(save_as_third_user("a.mtx", folders[k].text));
        assert_string_equal(start_of("a.mtx"), folders[k].text);
        assert_true(about("a.mtx").st_uid == OTHER_USER && about("a.mtx").st_gid == OTHER_USER);
    }
    assert_fails(save_as_third_user("new", "not allowed"), TV_ERROR_FILE, "Permission denied");
}

static void open_streams_are_continued(const fixture *f)
{
    (void)f;
    enter_new_folder();
    const int log = open("a.mtx", O_WRONLY);
    assert_ok(save(in_folder("/dev/fd", log), " 1"));
    assert_ok(save(in_folder("/proc/self/fd", log), " 2"));
    assert_ok(save(in_folder("/proc/thread-self/fd", log), " 3"));
    assert_done(symlink(in_folder("/dev/fd", log), "link"));
    assert_ok(save("link", " 4"));
    assert_done(fcntl(log, F_SETFL, O_APPEND));
    assert_ok(save("a.mtx", " 5"));
    assert_int_equal(write(log, " 6", 2), 2);
    assert_string_equal(start_of("a.mtx"), "the old text 1 2 3 4 5 6");

    assert_done(unlink("a.mtx"));
    assert_ok(save("link", " 7"));
    assert_string_equal(start_of("link"), "the old text 1 2 3 4 5 6 7");
    assert_done(close(log));
    assert_fails(save("link", "closed"), TV_ERROR_FILE, "not open for writing");

    save_text("input");
    const int input = open("a.mtx", O_RDONLY);
    assert_fails(save(in_folder("/dev/fd", input), "text"), TV_ERROR_FILE, "not open for writing");
    assert_string_equal(start_of("a.mtx"), "input");
    assert_done(close(input));
}

static void *count_arrivals(void *descriptor)
{
    static size_t total;
    char piece[4096];
    for (ssize_t got = 1; got > 0; total += (size_t)got)
        got = read(*(const int *)descriptor, piece, sizeof piece);
    return &total;
}

/* Such a stream cannot be opened again by its name, and soon refuses to take more. */
static void a_socket_that_does_not_block(const fixture *f)
{
    (void)f;
    enum { LENGTH = 4000000 };
    int ends[2];
    assert_done(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    assert_done(fcntl(ends[1], F_SETFL, O_NONBLOCK));
    char *text = calloc(LENGTH + 1, 1);
    memset(text, 'x', LENGTH);
    pthread_t reader;
    assert_done(pthread_create(&reader, NULL, count_arrivals, &ends[0]));
    assert_ok(save(in_folder("/dev/fd", ends[1]), text));
    free(text);
    assert_done(close(ends[1]));
    void *total = NULL;
    assert_done(pthread_join(reader, &total));
    assert_int_equal(*(size_t *)total, LENGTH);
    assert_done(close(ends[0]));
}

static void pipes(const fixture *f)
{
    (void)f;
    enter_new_folder();
    assert_done(mkfifo("fifo", 0600));
    assert_done(symlink("fifo", "link"));
    assert_ok(tv_output_check("link"));
    const int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_ok(save("link", "text"));
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof text), 4);
    assert_string_equal(text, "text");
    assert_true(S_ISFIFO(about("fifo").st_mode));

    tv_output *output = NULL;
    assert_ok(tv_output_open(&output, "fifo"));
    assert_done(close(reader));
    assert_ok(tv_output_write(output, "unheard"));
    assert_fails(tv_output_commit(output), TV_ERROR_FILE, "cannot write fifo: Broken pipe");
    tv_output_free(output);
}

static void collisions(const fixture *f)
{
    (void)f;
    enter_new_folder();
    assert_done(link("a.mtx", "hard"));
    assert_done(symlink("new", "dangling"));
    assert_done(symlink(".", "here"));
    assert_done(mkdir("inner", 0777));
    assert_done(mkfifo("fifo", 0600));
    assert_true(tv_outputs_collide("a.mtx", "hard"));
    assert_true(tv_outputs_collide("new", "./new"));
    assert_true(tv_outputs_collide("here/new", "inner/../dangling"));
    assert_true(tv_outputs_collide("fifo", "./fifo"));
    assert_false(tv_outputs_collide("new", "inner/new"));
    assert_false(tv_outputs_collide("new", "newer"));
    assert_false(tv_outputs_collide("new", NULL));
    assert_false(tv_outputs_collide("/dev/null", "/dev/null"));

    const int log = open("a.mtx", O_WRONLY);
    const char *stream = in_folder("/dev/fd", log);
    assert_true(tv_outputs_collide(stream, "a.mtx"));
    assert_false(tv_outputs_collide(stream, stream));
    assert_done(close(log));
}

static void bad_paths(const fixture *f)
{
    (void)f;
    enter_new_folder();
    assert_done(symlink("loop", "loop"));
    assert_done(symlink("absent/new", "astray"));
    const char *faults[][2] = {{"", "No such file"},       {"astray", "No such file"},
                               {".", "Is a directory"},    {"new/", "Is a directory"},
                               {"a.mtx/x", "Not a direc"}, {"loop", "symbolic links"}};
    for (size_t k = 0; k < COUNT_OF(faults); ++k) {
        assert_fails(tv_output_check(faults[k][0]), TV_ERROR_FILE, faults[k][1]);
        assert_fails(save(faults[k][0], "text"), TV_ERROR_FILE, faults[k][1]);
    }
    assert_refused(save(NULL, "text"), "path is NULL");
    assert_fails(save("a.mtx", NULL), TV_ERROR_FILE, "cannot write a.mtx");
    assert_string_equal(start_of("a.mtx"), "the old text");
}

int main(void)
{
    const test_case cases[] = {
        CASE(only_a_commit_touches_the_file, ON_HOST, DOUBLE_ONLY),
        CASE(long_text_arrives_whole, ON_HOST, DOUBLE_ONLY),
        CASE(links_stay_links, ON_HOST, DOUBLE_ONLY),
        CASE(permissions_are_those_of_open, ON_HOST, DOUBLE_ONLY),
        CASE(owners_stay, ON_HOST, DOUBLE_ONLY),
        CASE(open_streams_are_continued, ON_HOST, DOUBLE_ONLY),
        CASE(a_socket_that_does_not_block, ON_HOST, DOUBLE_ONLY),
        CASE(pipes, ON_HOST, DOUBLE_ONLY),
        CASE(collisions, ON_HOST, DOUBLE_ONLY),
        CASE(bad_paths, ON_HOST, DOUBLE_ONLY),
    };
    return run_in_scratch(cases, COUNT_OF(cases));
}
