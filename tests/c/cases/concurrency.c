// Threads, fork and the descriptor.
#include "harness.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { THREADS = 8, REPORTS = 100, FORKS = 30 };

static presence_table *table;
static presence_watcher *watcher;

static pthread_t spawn(void *(*run)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, argument) == 0);
  return thread;
}

static void *report_many(void *key) {
  for (int i = 0; i < REPORTS; i++) {
    presence_str body = i % 2 ? WORKING : ASKING;
    GIVES(presence_report(table, body, SIZED(presence_report_options, .key = S(key)), &out, &error),
          "record");
  }
  return NULL;
}

TEST(threads_share_a_table_and_lose_nothing) {
  table = new_table();
  watcher = new_watcher(table);
  char keys[THREADS][2] = {{0}};
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    keys[i][0] = (char)('a' + i);
    threads[i] = spawn(report_many, keys[i]);
  }
  int started = 0;
  presence_change *change;
  for (int i = 0; i < THREADS * REPORTS; i++) {
    OK(presence_watcher_next(watcher, PRESENCE_FOREVER, &change, &error));
    started += presence_change_event(change) == PRESENCE_EVENT_STARTED;
    presence_change_free(change);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  FAILS(presence_watcher_next(watcher, 0, &change, &error), TIMEOUT, NULL);
  CHECK(started == THREADS && count_sessions(table) == THREADS);
  presence_watcher_free(watcher);
  presence_free(table);
}

static void *watch_until_closed(void *unused) {
  presence_change *change;
  FAILS(presence_watcher_next(watcher, INT64_MAX, &change, &error), CLOSED, NULL);
  return unused;
}

static void *wait_until_closed(void *unused) {
  FAILS(presence_wait(table, PRESENCE_UNTIL_DONE, NULL, INT64_MAX, &out, &error), CLOSED, NULL);
  return unused;
}

TEST(closing_wakes_blocked_threads) {
  table = new_table();
  pthread_t waiting = spawn(wait_until_closed, NULL);
  for (int close_table = 0; close_table < 2; close_table++) {
    watcher = new_watcher(table);
    pthread_t watching[] = {spawn(watch_until_closed, NULL), spawn(watch_until_closed, NULL)};
    usleep(50000);  // Either order is right; this makes the blocked one likely.
    close_table ? presence_close(table) : presence_watcher_close(watcher);
    for (int i = 0; i < 2; i++) pthread_join(watching[i], NULL);
    presence_watcher_free(watcher);
  }
  pthread_join(waiting, NULL);
  presence_free(table);
}

static int32_t mint_from_the_count(void *unused, char *buffer, size_t capacity) {
  (void)unused;
  return snprintf(buffer, capacity, "ref-%zu", count_sessions(table));
}

TEST(a_callback_may_use_its_table) {
  table = table_with((presence_options){.mint = mint_from_the_count});
  GIVES(presence_report(table, WORKING, NULL, &out, &error), "\"session\":\"ref-0\"");
  presence_free(table);
}

static bool readable(int timeout_ms) {
  struct pollfd fd = {.events = POLLIN};
  OK(presence_watcher_fd(watcher, &fd.fd, &error));
  return poll(&fd, 1, timeout_ms) == 1;
}

// As an event loop would: no read unless the descriptor is ready.
static presence_code read_when_ready(presence_change **change) {
  presence_code code;
  do {
    CHECK(readable(PATIENCE_MS));
    code = presence_watcher_next(watcher, 0, change, NULL);
  } while (code == PRESENCE_ERR_TIMEOUT);
  return code;
}

static void await_event(presence_event wanted) {
  presence_change *change;
  CHECK(read_when_ready(&change) == PRESENCE_OK && presence_change_event(change) == wanted);
  presence_change_free(change);
}

// The slow poll may make it ready at any moment, but not at every one.
static void expect_quiet(void) {
  presence_change *change;
  int tries = 0;
  do {
    FAILS(presence_watcher_next(watcher, 0, &change, &error), TIMEOUT, NULL);
    CHECK(++tries < 100);
  } while (readable(0));
}

TEST(the_descriptor_is_level_triggered) {
  table = new_table();
  OK(presence_watch(table, PRESENCE_NONE, 0, &watcher, &error));
  CHECK(readable(0));
  await_event(PRESENCE_EVENT_HELLO);
  expect_quiet();
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  OK(presence_report(table, ASKING, NULL, NULL, &error));
  await_event(PRESENCE_EVENT_STARTED);
  CHECK(readable(0) && readable(0));
  await_event(PRESENCE_EVENT_NEEDS_YOU);
  expect_quiet();

  int fd;
  presence_change *change;
  OK(presence_watcher_fd(watcher, &fd, &error));
  CHECK(fcntl(fd, F_GETFD) == FD_CLOEXEC);
  presence_close(table);
  CHECK(read_when_ready(&change) == PRESENCE_ERR_CLOSED);
  presence_watcher_free(watcher);
  CHECK(fcntl(fd, F_GETFD) == -1);
  presence_free(table);
}

TEST(the_descriptor_wakes_for_deadlines) {
  int64_t now = 0;
  presence_table *tables[] = {table_with((presence_options){.stale_after_ms = 200}),
                              table_at(&now)};
  for (int i = 0; i < 2; i++) {
    watcher = new_watcher(tables[i]);
    OK(presence_report(tables[i], WORKING, NULL, NULL, &error));
    await_event(PRESENCE_EVENT_STARTED);
    now += 91000;
    await_event(PRESENCE_EVENT_STALE);
    presence_watcher_free(watcher);
    presence_free(tables[i]);
  }
}

TEST(the_descriptor_wakes_for_a_death) {
  pid_t child = fork();
  if (child == 0) _exit((int)sleep(600));
  table = new_table();
  watcher = new_watcher(table);
  presence_report_options *tied = SIZED(presence_report_options, .pid = (uint32_t)child);
  OK(presence_report(table, WORKING, tied, NULL, &error));
  await_event(PRESENCE_EVENT_STARTED);
  expect_quiet();
  kill(child, SIGKILL);
  presence_change *change;
  CHECK(read_when_ready(&change) == PRESENCE_OK &&
        presence_change_cause(change) == PRESENCE_CAUSE_PROCESS_EXIT);
  waitpid(child, NULL, 0);
  FAILS(presence_report(table, WORKING, tied, &out, &error), SESSION_GONE, "pid");
  presence_change_free(change);
  presence_watcher_free(watcher);
  presence_free(table);
}

static void use_the_table_and_leave_the_rest(presence_session_handle *parents) {
  presence_change *change;
  FAILS(presence_watcher_next(watcher, 0, &change, &error), CLOSED, NULL);
  presence_watcher_free(watcher);
  presence_session_free(parents);
  watcher = new_watcher(table);
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  presence_watcher_free(watcher);
  presence_close(table);
  presence_free(table);
  _exit(0);
}

TEST(a_forked_child_leaves_its_parent_alone) {
  presence_session_handle *me;
  table = new_table();
  OK(presence_session(table, SIZED(presence_session_options, .flags = PRESENCE_NO_HEARTBEAT), NULL,
                      &me, &error));
  watcher = new_watcher(table);
  expect_quiet();
  pid_t child = fork();
  if (child == 0) use_the_table_and_leave_the_rest(me);
  expect_clean_exit(child);
  if (shared) await_event(PRESENCE_EVENT_STARTED);
  expect_quiet();
  presence_session_free(me);
  await_event(PRESENCE_EVENT_ENDED);
  presence_watcher_free(watcher);
  presence_free(table);
}

static atomic_bool stop;

static void *keep_busy(void *session) {
  while (!stop) {
    presence_change *change;
    OK(presence_session_update(session, NULL, NULL, &error));
    if (presence_watcher_next(watcher, 0, &change, NULL) == PRESENCE_OK)
      presence_change_free(change);
  }
  return NULL;
}

PLAIN_TEST(fork_while_other_threads_report) {
  presence_session_handle *me;
  table = table_with((presence_options){.stale_after_ms = 30});
  OK(presence_session(table, NULL, NULL, &me, &error));
  watcher = new_watcher(table);
  pthread_t busy[] = {spawn(keep_busy, me), spawn(keep_busy, me)};
  for (int i = 0; i < FORKS; i++) {
    pid_t child = fork();
    if (child == 0) use_the_table_and_leave_the_rest(me);
    expect_clean_exit(child);
  }
  stop = true;
  for (int i = 0; i < 2; i++) pthread_join(busy[i], NULL);
  CHECK(count_sessions(table) == (shared ? 2u : 1u));
  presence_session_free(me);
  presence_watcher_free(watcher);
  presence_free(table);
}
