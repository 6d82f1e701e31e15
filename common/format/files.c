/* A small file cannot keep several threads busy. So once the columns are settled, the next few
 * files are read side by side, each by a *scout* with a copy of the census. Its rows are taken in
 * their turn, unless it found something that bears on other files, or an error. Then the file is
 * simply read again. */
#include "common/format/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/format/detect.h"
#include "common/format/formats.h"
#include "common/format/intake.h"
#include "common/format/paths.h"

#define SCOUTS_PER_THREAD 4
#define MOST_SCOUTED_SIZE MIB
#define SCOUT_MEMORY (8 * MIB)

struct scout {
    struct reader reader;
    struct input_options options;
    struct input input;
    struct input_file file;
    const char *path;
    bool succeeded;
};

/* --- One file --- */

static int open_file(const struct opener *opener, const char *path, struct error *error)
{
    if (opener)
        return opener->open(opener, path, error);
    const int descriptor = path_is_standard(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                  : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        path_refuse(path, error);
    return descriptor;
}

static bool open_source(struct reader *reader, const char *path, struct error *error)
{
    const int descriptor = open_file(reader->options->opener, path, error);
    reader->error_is_placed = descriptor < 0;
    return descriptor >= 0 && source_open(&reader->source, descriptor, reader->pool, error);
}

static bool read_source(struct reader *reader, const char *path, struct error *error)
{
    static format_fn *const formats[] = {
        [FORMAT_NPY] = npy_read,          [FORMAT_DELIMITED] = delimited_read,
        [FORMAT_LIBSVM] = libsvm_read,    [FORMAT_FVECS] = vecs_read,
        [FORMAT_BVECS] = vecs_read,       [FORMAT_NPZ] = npz_read,
        [FORMAT_ONEDAL_CSR] = onedal_read};
    return detect_format(&reader->source, path, reader->options, &reader->file->format, error) &&
           formats[reader->file->format](reader, error) && reader_check_lone_headers(reader, error);
}

static bool read_file(struct reader *reader, const char *path, struct error *error)
{
    const bool ok = open_source(reader, path, error) && read_source(reader, path, error);
    source_close(&reader->source);
    return ok;
}

/* --- Scouts --- */

static void scout_begin(struct scout *scout, const struct reader *reader, size_t file,
                        size_t memory)
{
    *scout = (struct scout){.reader = {READ_TO_KEEP, &scout->options, .input = &scout->input,
                                       .census = reader->census, .file = &scout->file},
                            .options = *reader->options,
                            .input = {.files = &scout->file, .file_count = 1},
                            .file = reader->input->files[file],
                            .path = reader->input->paths.items[file]};
    scout->options.memory = memory;
    scout->reader.never_maps = true;
    scout->reader.census.columns.all = columns_copy_blank(&reader->census.columns);
}

static void scout_run(void *context, size_t index, unsigned thread)
{
    (void)thread;
    struct scout *scout = (struct scout *)context + index;
    struct reader *reader = &scout->reader;
    struct error ignored;
    const bool can_be_read_again = scout->options.opener || (S_ISREG(scout->file.status.st_mode) &&
                                                             !path_is_standard(scout->path));
    scout->succeeded = can_be_read_again && open_source(reader, scout->path, &ignored) &&
                       source_file_size(&reader->source) <= MOST_SCOUTED_SIZE &&
                       read_source(reader, scout->path, &ignored);
    source_close(&reader->source);
}

static bool scout_is_trusted(const struct scout *scout, const struct census *census)
{
    const struct census *own = &scout->reader.census;
    return scout->succeeded && own->type == census->type &&
           !columns_have_news(&own->columns, &census->columns);
}

static bool scout_deliver(struct scout *scout, struct reader *reader, struct error *error)
{
    const struct string_list *warnings = &scout->input.warnings;
    for (size_t w = 0; w < warnings->count; w++)
        string_list_add(&reader->input->warnings, alloc_printf("%s", warnings->items[w]));
    census_add_counts(&reader->census, &scout->reader.census, intake_next_row(reader));
    reader->file->format = scout->file.format;
    return scout->file.rows == 0 || intake_copy(reader, &scout->reader.pile.table, 1, error);
}

static void scout_end(struct scout *scout)
{
    struct census *census = &scout->reader.census;
    census->first_file = NULL; /* which was borrowed, as the names were */
    census->columns.names = (struct string_list){0};
    reader_free(&scout->reader);
    string_list_free(&scout->input.warnings);
}

/* --- All files --- */

/* An array in a .npy file is only mapped or copied, which a scout would not speed up. */
static size_t count_scouts(const struct reader *reader, size_t files_left)
{
    const size_t threads = pool_threads(reader->pool);
    const bool is_settled = reader->input->rows > 0 && reader->purpose != READ_TO_COUNT;
    return is_settled && threads > 1 && files_left > 1 && reader->census.format != FORMAT_NPY
               ? MIN(files_left, SCOUTS_PER_THREAD * threads)
               : 0;
}

/* `scout` may be NULL. */
static bool take_file(struct reader *reader, size_t file, struct scout *scout, struct error *error)
{
    reader->file = &reader->input->files[file];
    const bool ok = scout && scout_is_trusted(scout, &reader->census)
                        ? scout_deliver(scout, reader, error)
                        : read_file(reader, reader->input->paths.items[file], error);
    return (ok && intake_end_file(reader, error)) ||
           (!reader->error_is_placed && error_prefix(error, "%s", reader->file->name));
}

static bool take_scouted(struct reader *reader, size_t first, size_t count, struct error *error)
{
    struct scout *scouts = alloc_array(count, sizeof *scouts);
    const size_t memory = clamp_size(reader_memory(reader) / 4 / count, 1, SCOUT_MEMORY);
    for (size_t s = 0; s < count; s++)
        scout_begin(&scouts[s], reader, first + s, memory);
    pool_for(reader->pool, count, scout_run, scouts);
    bool ok = true;
    for (size_t s = 0; s < count; s++) {
        ok = ok && take_file(reader, first + s, &scouts[s], error);
        scout_end(&scouts[s]);
    }
    free(scouts);
    return ok;
}

/* Each file has answered for a count of its own rows. */
static bool check_counters(const struct reader *reader, struct error *error)
{
    const struct input *input = reader->input;
    const bool has_others = input->file_count > 1 || intake_next_row(reader) > input->rows;
    return !has_others || columns_check_counters(&reader->census.columns, input->rows, error) ||
           error_prefix(error, "%s and the other files", reader->census.first_file);
}

bool files_read(struct reader *reader, struct error *error)
{
    for (size_t f = 0, count = reader->input->file_count; f < count;) {
        const size_t scouts = count_scouts(reader, count - f);
        if (!(scouts ? take_scouted(reader, f, scouts, error) : take_file(reader, f, NULL, error)))
            return false;
        f += MAX(scouts, 1);
    }
    return check_counters(reader, error) && intake_end_pile(reader, error);
}
