/*
 * A preloaded library that notes how to undo each change to a file under UNSYNCED_DATA, until the file is synced.
 *
 * For each such file, the folder UNSYNCED_JOURNAL has a hard link INODE and a journal INODE.undo. A record of the journal
 * is three 64-bit numbers in the machine's byte order (the file's size, an offset and a length), and then that many of the
 * file's bytes from the offset on. Changes to folders, and writes through mmap, are not noted.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define LOCKS 251
#define AT_POSITION (-1)

/* A file's lock is held from the note to the end of the change, and throughout a sync. */
static pthread_mutex_t locks[LOCKS];

struct file {
    pthread_mutex_t *lock;
    char descriptor[32];
    char link[PATH_MAX];
    char journal[PATH_MAX + 8];
};

/* Locks the file if it is one of the data's. */
static struct file enter(int fd) {
    struct file file;
    struct stat status;
    char path[PATH_MAX];
    const char *data = getenv("UNSYNCED_DATA");
    file.lock = NULL;
    if (data == NULL || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink == 0) {
        return file;
    }
    snprintf(file.descriptor, sizeof file.descriptor, "/proc/self/fd/%d", fd);
    if (readlink(file.descriptor, path, sizeof path) < (ssize_t) strlen(data) || strncmp(path, data, strlen(data)) != 0) {
        return file;
    }
    snprintf(file.link, sizeof file.link, "%s/%ju", getenv("UNSYNCED_JOURNAL"), (uintmax_t) status.st_ino);
    snprintf(file.journal, sizeof file.journal, "%s.undo", file.link);
    file.lock = &locks[status.st_ino % LOCKS];
    pthread_mutex_lock(file.lock);
    return file;
}

static ssize_t leave(const struct file *file, ssize_t result) {
    if (file->lock != NULL) {
        pthread_mutex_unlock(file->lock);
    }
    return result;
}

static void require(int holds, const char *step) {
    if (!holds) {
        perror(step);
        abort();
    }
}

static void note(const struct file *file, int fd, off64_t offset, uint64_t length) {
    if (file->lock == NULL || (fcntl(fd, F_GETFL) & O_DSYNC) != 0) {
        return;
    }
    struct stat status;
    require(fstat(fd, &status) == 0, "fstat");
    if (offset == AT_POSITION) {
        offset = (fcntl(fd, F_GETFL) & O_APPEND) != 0 ? status.st_size : lseek64(fd, 0, SEEK_CUR);
    }
    uint64_t present = offset < status.st_size ? status.st_size - offset : 0;
    uint64_t header[] = {status.st_size, offset, length < present ? length : present};
    size_t size = sizeof header + header[2];
    char *record = malloc(size);
    if (linkat(AT_FDCWD, file->descriptor, AT_FDCWD, file->link, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST) {
        int old = open(file->link, O_RDONLY);
        int journal = open(file->journal, O_WRONLY | O_CREAT | O_APPEND, 0600);
        memcpy(record, header, sizeof header);
        require(pread(old, record + sizeof header, header[2], offset) == (ssize_t) header[2], "pread");
        require(syscall(SYS_write, journal, record, size) == (long) size, "write");
        close(old);
        close(journal);
    } else {
        require(errno == ENOENT, "linkat");
    }
    free(record);
}

static uint64_t total(const struct iovec *parts, int count) {
    uint64_t bytes = 0;
    while (count-- > 0) {
        bytes += parts[count].iov_len;
    }
    return bytes;
}

#define REAL(name) ((__typeof__(&name)) dlsym(RTLD_NEXT, #name))

#define CHANGE(type, name, parameters, arguments, offset, length) \
    type name parameters { \
        static __typeof__(&name) real; \
        real = real != NULL ? real : REAL(name); \
        struct file file = enter(fd); \
        note(&file, fd, offset, length); \
        return leave(&file, real arguments); \
    }

#define SYNC(name) \
    int name(int fd) { \
        struct file file = enter(fd); \
        int result = REAL(name)(fd); \
        if (file.lock != NULL && result == 0) { \
            unlink(file.journal); \
            unlink(file.link); \
        } \
        return leave(&file, result); \
    }

CHANGE(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size), AT_POSITION, size)
CHANGE(ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count), AT_POSITION, total(parts, count))
CHANGE(ssize_t, pwrite, (int fd, const void *bytes, size_t size, off_t at), (fd, bytes, size, at), at, size)
CHANGE(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), (fd, bytes, size, at), at, size)
CHANGE(int, ftruncate, (int fd, off_t size), (fd, size), size, UINT64_MAX)
CHANGE(int, ftruncate64, (int fd, off64_t size), (fd, size), size, UINT64_MAX)
CHANGE(ssize_t, sendfile, (int fd, int from, off_t *at, size_t size), (fd, from, at, size), AT_POSITION, size)
CHANGE(ssize_t, sendfile64, (int fd, int from, off64_t *at, size_t size), (fd, from, at, size), AT_POSITION, size)
CHANGE(ssize_t, copy_file_range, (int from, off64_t *source, int fd, off64_t *at, size_t size, unsigned flags),
       (from, source, fd, at, size, flags), at == NULL ? AT_POSITION : *at, size)
SYNC(fsync)
SYNC(fdatasync)
