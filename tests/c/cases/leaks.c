// The leak sanitizer finds what is lost; the counts find what is kept for ever.
#include "harness.h"

#include <dirent.h>

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

enum { CALLS_A_ROUND = 26, REMEMBERED = 4096 };
static const int64_t YEAR_9000 = 221845392000000;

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
  OK(presence_rename(table, presence_session_ref(me), S("Wren"), &error));
  OK(presence_mark_seen(table, presence_session_ref(me), &error));
  GIVES(presence_board(table, 0, &out, &error), "Wren");
  GIVES(presence_history(table, YEAR_9000, 0, &out, &error), "[]");
  presence_alerts_handle *alerts;
  presence_alert *alert;
  OK(presence_alerts(table, PRESENCE_ATTENTION_NEEDS_YOU, 0, 0, &alerts, &error));
  OK(presence_alerts_next(alerts, PATIENCE_MS, &alert, &error));
  presence_alerts_free(alerts);
  presence_alert_free(alert);
  presence_watcher_free(new_watcher(table));
  FAILS(presence_report(table, S("{\"x\":1}"), NULL, &out, &error), UNKNOWN_FIELD, "x");
  GIVES(presence_diagnose(S("{}"), 0, 0, &out, &error), "missing_field");
  GIVES(presence_session_end_as(me, PRESENCE_OUTCOME_CANCELLED, S("why"), &out, &error), "done");
  skip_change(watcher, PRESENCE_EVENT_ENDED);
  presence_session_free(me);
  GIVES(presence_end(table, END, &out, &error), "done");
  skip_change(watcher, PRESENCE_EVENT_ENDED);
}

TEST(many_calls_leak_nothing) {
  presence_table *table = new_table();
  presence_watcher *watcher = new_watcher(table);
  // First fill the journal, history and, where it is in memory, the list of ended keys.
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
