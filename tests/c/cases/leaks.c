// The leak sanitizer finds what is lost; the counts find what is kept for ever.
#include "harness.h"

#include <dirent.h>

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

enum { CALLS_A_ROUND = 20, REMEMBERED = 4096 };

static int open_descriptors(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

// Getters and frees come on top of CALLS_A_ROUND.
static void one_round(presence_table *table, presence_watcher *watcher) {
  presence_session_handle *me;
  presence_need need = {S("Approve"), S("risky")};
  GIVES(presence_report(table, WORKING, NULL, &out, &error), "session.started");
  skip_change(watcher, PRESENCE_EVENT_STARTED);
  OK(presence_session(
      table, SIZED(presence_session_options, .key = S("mine"), .flags = PRESENCE_NO_HEARTBEAT),
      NULL, &me, &error));
  skip_change(watcher, PRESENCE_EVENT_STARTED);
  GIVES(presence_session_update(me, SIZED(presence_update, .needs = &need, .need_count = 1), &out,
                                &error),
        "risky");
  skip_change(watcher, PRESENCE_EVENT_NEEDS_YOU);
  GIVES(presence_get(table, presence_session_ref(me), &out, &error), "risky");
  GIVES(presence_wait(table, PRESENCE_UNTIL_NEEDS_YOU, NULL, PATIENCE_MS, &out, &error), "risky");
  GIVES(presence_snapshot(table, PRESENCE_REDACT, &out, &error), "risky");
  GIVES(presence_status(table, &out, &error), "warnings");
  CHECK(count_sessions(table) == 2);
  presence_watcher_free(new_watcher(table));
  FAILS(presence_report(table, S("{\"x\":1}"), NULL, &out, &error), UNKNOWN_FIELD, "x");
  GIVES(presence_diagnose(S("{}"), 0, 0, &out, &error), "missing_field");
  GIVES(presence_session_end(me, &out, &error), "done");
  skip_change(watcher, PRESENCE_EVENT_ENDED);
  presence_session_free(me);
  GIVES(presence_end(table, END, &out, &error), "done");
  skip_change(watcher, PRESENCE_EVENT_ENDED);
}

TEST(many_calls_leak_nothing) {
  presence_table *table = new_table();
  presence_watcher *watcher = new_watcher(table);
  // First fill the journal and, where it is in memory, the list of ended keys.
  for (int i = 0; i < (shared ? REMEMBERED / 4 : REMEMBERED); i++) one_round(table, watcher);
  size_t bytes = __sanitizer_get_current_allocated_bytes();
  int descriptors = open_descriptors();
  // A million on a private table; a shared one is slower by its transactions.
  for (int calls = 0; calls < (shared ? 20000 : 1000000); calls += CALLS_A_ROUND)
    one_round(table, watcher);
  // SQLite's page cache may still be settling.
  CHECK(__sanitizer_get_current_allocated_bytes() < bytes + (shared ? 256 << 10 : 16 << 10));
  CHECK(open_descriptors() == descriptors);
  presence_watcher_free(watcher);
  presence_free(table);
}
