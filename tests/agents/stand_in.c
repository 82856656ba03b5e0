/* Stands in for a recorded process. Its arguments mean nothing to it: it takes orders, as packets
 * of NUL-ended words, from the socket that STAND_IN names, and exits when that closes. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The words are "leader" or not, the number of arguments, the arguments and the environment. */
static int spawn(char **words) {
    pid_t child = fork();
    if (child != 0) return child;
    if (strcmp(words[0], "leader") == 0) setsid();
    size_t count = (size_t)atoi(words[1]);
    memmove(words, words + 2, count * sizeof *words);
    words[count] = NULL;
    execve("/proc/self/exe", words, words + 2 + count);
    _exit(1);
}

static int lock(const char *path) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    return flock(file, LOCK_EX | LOCK_NB) == 0 ? file : -1;
}

static int obey(char **words) {
    if (strcmp(words[0], "spawn") == 0) return spawn(words + 1);
    if (strcmp(words[0], "name") == 0) return prctl(PR_SET_NAME, words[1]);
    if (strcmp(words[0], "lock") == 0) return lock(words[1]);
    if (strcmp(words[0], "close") == 0) return close(atoi(words[1]));
    return -1;
}

int main(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *name = getenv("STAND_IN");
    if (!name) return 2;
    /* The first byte stays zero, for an address that needs no file. */
    strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
    socklen_t size = (socklen_t)(sizeof address.sun_family + 1 + strlen(name));
    int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(line, (struct sockaddr *)&address, size) != 0) return 1;
    signal(SIGCHLD, SIG_IGN);

    static char order[16384];
    ssize_t length;
    while ((length = read(line, order, sizeof order - 1)) > 0) {
        char *words[64] = {0};
        for (ssize_t at = 0, n = 0; at < length && n < 63; at += (ssize_t)strlen(order + at) + 1)
            words[n++] = order + at;
        int result = obey(words);
        if (write(line, &result, sizeof result) < 0) return 1;
    }
    return 0;
}
