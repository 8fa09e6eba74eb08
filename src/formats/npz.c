// Writes .npz archives: minizip's, into an output.

#include <minizip/zip.h>

#include "formats/npy.h"

// minizip's callbacks can only say that they failed, so the first failure waits here.
typedef struct {
  floe_sink member; // Takes the bytes of the array that is being added.
  zipFile zip;
  floe_writer *writer;
  floe_npz_member_writer *write_array;
  const void *arrays;
  floe_status status;
} archive;

static voidpf open_file(voidpf opaque, const void *name, int mode) {
  (void)name;
  (void)mode;
  return opaque;
}

static uLong write_file(voidpf opaque, voidpf stream, const void *data, uLong size) {
  (void)stream;
  archive *file = opaque;
  file->status = file->status ?: floe_writer_write(&file->writer->sink, data, size);
  return file->status ? 0 : size;
}

static ZPOS64_T tell_file(voidpf opaque, voidpf stream) {
  (void)stream;
  return floe_writer_position(((archive *)opaque)->writer);
}

// minizip goes back to fill in each member's sizes and CRC, always to an absolute position.
static long seek_file(voidpf opaque, voidpf stream, ZPOS64_T offset, int origin) {
  (void)stream;
  archive *file = opaque;
  file->status = file->status ?: floe_writer_seek(file->writer, offset);
  return file->status || origin != ZLIB_FILEFUNC_SEEK_SET ? -1 : 0;
}

static int leave_file(voidpf opaque, voidpf stream) {
  (void)opaque;
  (void)stream;
  return 0;
}

// Apart from writing, all that can go wrong in minizip is an allocation.
static floe_status check(archive *file, int result) {
  floe_status status = file->status;
  file->status = FLOE_OK;
  return status ?: result == ZIP_OK ? FLOE_OK : floe_no_memory();
}

static floe_status write_member(floe_sink *sink, const void *data, size_t size) {
  archive *file = (archive *)sink;
  return check(file, zipWriteInFileInZip(file->zip, data, (unsigned)size));
}

static floe_status add_member(archive *file, const char *name, size_t index) {
  enum {
    UTF8_NAME = 1 << 11
  };
  static const zip_fileinfo earliest = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  FLOE_SCOPED_ARENA(arena);
  FLOE_TRY(floe_arena_printf(&arena, &name, "%s.npy", name));
  FLOE_REQUIRE(strlen(name) <= UINT16_MAX, "the name is too long for a .npz file");
  FLOE_TRY(check(file, zipOpenNewFileInZip4_64(file->zip, name, &earliest, NULL, 0, NULL, 0, NULL,
                                               0, 0, 0, 0, 0, 0, NULL, 0, 0, UTF8_NAME, true)));
  FLOE_TRY(file->write_array(file->arrays, index, &file->member));
  return check(file, zipCloseFileInZip(file->zip));
}

static floe_status add_members(archive *file, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY_IN(add_member(file, names[i], i), "'%.500s'", names[i]);
  }
  return FLOE_OK;
}

floe_status floe_npz_write_members(floe_output *output, const char *const *names,
                                   floe_npz_member_writer *write, const void *arrays,
                                   size_t count) {
  archive file = {{write_member}, .write_array = write, .arrays = arrays};
  zlib_filefunc64_def functions = {open_file, NULL,       write_file, tell_file,
                                   seek_file, leave_file, leave_file, &file};
  FLOE_TRY(floe_output_stream(output, NULL, &file.writer));
  file.zip = zipOpen2_64("", APPEND_STATUS_CREATE, NULL, &functions);
  if (!file.zip) {
    return floe_no_memory();
  }
  floe_status status = add_members(&file, names, count);
  floe_status closing = check(&file, zipClose(file.zip, NULL));
  if (status) {
    floe_status_free(closing);
  }
  return status ?: closing;
}

static floe_status write_tensor(const void *tensors, size_t index, floe_sink *sink) {
  return floe_npy_write(((floe_tensor *const *)tensors)[index], sink);
}

floe_status floe_npz_write(floe_output *output, const char *const *names,
                           floe_tensor *const *tensors, size_t count) {
  return floe_npz_write_members(output, names, write_tensor, tensors, count);
}
