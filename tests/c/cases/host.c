// What belongs to the host: its signals and its descriptors.
#include "harness.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

enum { FEW = 64 };

static presence_table *table;
static presence_session_handle *me;

static sigset_t mask_sigterm(void) {
  sigset_t wanted, before;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGTERM);
  CHECK(pthread_sigmask(SIG_BLOCK, &wanted, &before) == 0);
  CHECK(!sigismember(&before, SIGTERM));
  return wanted;
}

static uint64_t revision(presence_table *table) {
  presence_list *list;
  OK(presence_list_new(table, 0, &list, &error));
  uint64_t revision = presence_entry_revision(presence_list_entry(list, 0));
  presence_list_free(list);
  return revision;
}

static void await_beats(presence_table *table) {
  for (uint64_t first = revision(table); revision(table) < first + 2;) usleep(1000);
}

TEST(a_signal_that_the_host_masks_later_waits_for_it) {
  table = table_with((presence_options){.stale_after_ms = 30});
  OK(presence_session(table, NULL, NULL, &me, &error));
  sigset_t wanted = mask_sigterm();
  CHECK(kill(getpid(), SIGTERM) == 0);
  // A heartbeat that took the signal would have ended the process by now.
  await_beats(table);
  int taken;
  CHECK(sigwait(&wanted, &taken) == 0 && taken == SIGTERM);
  presence_session_free(me);
  presence_free(table);
}

TEST(a_session_beats_on_after_its_table_is_freed) {
  presence_options *options = SIZED(presence_options, .store = S("store"), .stale_after_ms = 30,
                                    .busy_timeout_ms = PATIENCE_MS);
  OK(presence_open(options, &table, &error));
  OK(presence_session(table, NULL, NULL, &me, &error));
  presence_free(table);
  OK(presence_open(options, &table, &error));
  await_beats(table);
  presence_session_free(me);
  CHECK(count_sessions(table) == 0);
  presence_free(table);
}

TEST(a_missing_store_is_made_only_if_that_is_allowed) {
  presence_options *quiet =
      SIZED(presence_options, .store = S("store"), .flags = PRESENCE_NO_CREATE);
  FAILS(presence_open(quiet, &table, &error), NOT_FOUND, "store");
  CHECK(access("store", F_OK) != 0);
  REFUSES(presence_new(SIZED(presence_options, .flags = PRESENCE_NO_CREATE), &table, &error),
          "create");
  OK(presence_open(SIZED(presence_options, .store = S("store")), &table, &error));
  presence_free(table);
  OK(presence_open(quiet, &table, &error));
  GIVES(presence_report(table, WORKING, NULL, &out, &error), "session.started");
  presence_free(table);
}

static void *await_a_start(void *watcher) {
  skip_change(watcher, PRESENCE_EVENT_STARTED);
  return NULL;
}

PLAIN_TEST(a_watcher_gets_its_descriptor_once_there_is_one_to_have) {
  // A private table, which can be read meanwhile.
  OK(presence_new(NULL, &table, &error));
  presence_watcher *watcher = new_watcher(table);
  struct pollfd ready = {.events = POLLIN};
  struct rlimit usual;
  CHECK(getrlimit(RLIMIT_NOFILE, &usual) == 0);
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}) == 0);
  FAILS(presence_watcher_fd(watcher, &ready.fd, &error), INTERNAL, NULL);
  pthread_t blocked;
  CHECK(pthread_create(&blocked, NULL, await_a_start, watcher) == 0);
  usleep(50000);  // Either order is right; this makes it likely to block with no descriptor.
  CHECK(setrlimit(RLIMIT_NOFILE, &usual) == 0);

  OK(presence_watcher_fd(watcher, &ready.fd, &error));
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  pthread_join(blocked, NULL);
  OK(presence_report(table, ASKING, NULL, NULL, &error));
  CHECK(poll(&ready, 1, PATIENCE_MS) == 1);
  skip_change(watcher, PRESENCE_EVENT_NEEDS_YOU);
  presence_watcher_free(watcher);
  presence_free(table);
}

TEST(a_daemon_keeps_the_files_that_took_an_inherited_watchers_numbers) {
  int fd;
  OK(presence_new(NULL, &table, &error));
  presence_watcher *watcher = new_watcher(table);
  OK(presence_watcher_fd(watcher, &fd, &error));
  CHECK(fd < FEW);
  pid_t child = fork();
  if (child == 0) {
    for (fd = 3; fd < FEW; fd++) close(fd);
    for (fd = 3; fd < FEW; fd++) CHECK(open("/dev/null", O_RDONLY) == fd);
    presence_watcher_close(watcher);
    presence_watcher_free(watcher);
    presence_close(table);
    presence_free(table);
    for (fd = 3; fd < FEW; fd++) CHECK(fcntl(fd, F_GETFD) == 0);
    _exit(0);
  }
  expect_clean_exit(child);
  presence_watcher_free(watcher);
  presence_free(table);
}
