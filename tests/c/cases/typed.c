// Reporting and reading without JSON.
#include "harness.h"

static const presence_record *only_record(presence_table *table) {
  static presence_list *list;
  presence_list_free(list);
  OK(presence_list_new(table, 0, &list, &error));
  CHECK(presence_list_count(list) == 1);
  return presence_entry_record(presence_list_entry(list, 0));
}

TEST(an_entry_has_every_field) {
  int64_t now = 1000;
  presence_table *table = table_at(&now);
  presence_list *list;
  presence_report_options *mine =
      SIZED(presence_report_options, .key = S("mine"), .pid = (uint32_t)getpid());
  OK(presence_report(table, REPORT("idle", "/srv/oak-1", ",\"spell\":\"s\",\"task\":\"t\""), mine,
                     NULL, &error));
  now = 2000;
  OK(presence_report(table, ASKING, mine, NULL, &error));
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  now = 100000;
  OK(presence_list_new(table, 0, &list, &error));
  presence_free(table);

  const presence_entry *entry = presence_list_entry(list, 0);
  CHECK(equal(presence_entry_key(entry), "mine") && presence_entry_pid(entry) == mine->pid);
  CHECK(presence_entry_process(entry) == PRESENCE_PROCESS_ALIVE &&
        presence_entry_revision(entry) == 2);
  CHECK(presence_entry_needs_since(entry) == 2000 &&
        presence_entry_display_status(entry) == PRESENCE_STATUS_WAITING);
  const presence_record *r = presence_entry_record(entry);
  CHECK(strncmp(r->session.ptr, "arcane:session:", 15) == 0);
  CHECK(equal(r->agent_slug, "lark") && equal(r->agent_name, "Lark") &&
        r->harness == PRESENCE_HARNESS_CODEX);
  CHECK(equal(r->repository_root, "/srv/oak") && equal(r->repository_name, "oak"));
  CHECK(equal(r->remote_url, "https://git.example/oak"));
  CHECK(equal(r->checkout_path, "/srv/oak-1") && equal(r->branch, "trunk") && r->linked_worktree);
  CHECK(equal(r->spell, "s") && equal(r->task, "t") && equal(r->message, NULL));
  CHECK(r->need_count == 1 && equal(r->needs[0].action, "Approve") &&
        equal(r->needs[0].reason, "risky"));
  CHECK(r->started_at == 1000 && r->reported_at == 2000 && r->ended_at == -1);
  CHECK(r->status == PRESENCE_STATUS_WAITING && r->stale);

  entry = presence_list_entry(list, 1);
  CHECK(equal(presence_entry_key(entry), NULL) && presence_entry_pid(entry) == 0);
  CHECK(presence_entry_process(entry) == PRESENCE_PROCESS_UNKNOWN &&
        presence_entry_needs_since(entry) == -1);
  CHECK(presence_entry_display_status(entry) == PRESENCE_STATUS_UNKNOWN);
  CHECK(presence_list_count(list) == 2 && !presence_list_entry(list, 2) &&
        !presence_list_entry(list, SIZE_MAX));
  presence_list_free(list);
}

TEST(a_change_has_every_field_and_a_cursor_resumes) {
  int64_t now = 1000;
  presence_table *table = table_at(&now);
  presence_watcher *watcher = new_watcher(table), *resumed;
  OK(presence_report(table, ASKING, NULL, NULL, &error));
  OK(presence_end(table, END, NULL, &error));
  presence_change *started = next_change(watcher, PRESENCE_EVENT_STARTED);
  presence_watcher_free(watcher);

  const presence_new_need *need = presence_change_new_need(started, 0);
  CHECK(presence_change_new_need_count(started) == 1 && !presence_change_new_need(started, 1));
  CHECK(presence_change_record_count(started) == 1 && !presence_change_record(started, 1));
  CHECK(equal(need->session, presence_change_record(started, 0)->session.ptr));
  CHECK(equal(need->action, "Approve") && equal(need->reason, "risky"));
  CHECK(presence_change_cause(started) == PRESENCE_CAUSE_NONE);
  GIVES(presence_change_json(started, &out, &error), presence_change_cursor(started).ptr);

  OK(presence_watch(table, presence_change_cursor(started), 0, &resumed, &error));
  presence_change *ended = next_change(resumed, PRESENCE_EVENT_ENDED), *none = NULL;
  CHECK(presence_change_cause(ended) == PRESENCE_CAUSE_END &&
        presence_change_record(ended, 0)->ended_at == 1000);
  FAILS(presence_watcher_next(resumed, 0, &none, &error), TIMEOUT, NULL);
  FAILS(presence_watcher_next(resumed, 5, &none, &error), TIMEOUT, NULL);
  CHECK(!none);
  presence_change_free(started);
  presence_change_free(ended);
  presence_watcher_free(resumed);
  presence_free(table);
}

TEST(an_update_keeps_sets_and_clears) {
  presence_table *table = new_table();
  presence_session_handle *me;
  presence_need needs[] = {{S("Approve"), PRESENCE_NONE}, {S("Log in"), S("expired")}};
  OK(presence_session(
      table, SIZED(presence_session_options, .key = S("mine"), .harness = PRESENCE_HARNESS_CRON),
      SIZED(presence_update, .task = S("t"), .spell = S("s"), .message = S("a\nb\xff")), &me,
      &error));
  const presence_record *r = only_record(table);
  CHECK(equal(r->session, presence_session_ref(me).ptr) && r->status == PRESENCE_STATUS_WORKING);
  CHECK(r->harness == PRESENCE_HARNESS_CRON && equal(r->message, "a b\xef\xbf\xbd"));

  presence_update *ask =
      SIZED(presence_update, .status = PRESENCE_STATUS_BLOCKED, .needs = needs, .need_count = 2);
  GIVES(presence_session_update(me, ask, &out, &error), "{\"action\":\"Approve\",\"reason\":null}");
  OK(presence_session_update(
      me, SIZED(presence_update, .clear = PRESENCE_CLEAR_SPELL | PRESENCE_CLEAR_MESSAGE), NULL,
      &error));
  r = only_record(table);
  CHECK(equal(r->task, "t") && !r->spell.ptr && !r->message.ptr && r->need_count == 2);

  OK(presence_session_update(
      me, SIZED(presence_update, .clear = PRESENCE_CLEAR_TASK | PRESENCE_CLEAR_NEEDS), NULL,
      &error));
  r = only_record(table);
  CHECK(!r->task.ptr && r->need_count == 0 && r->status == PRESENCE_STATUS_BLOCKED);

  OK(presence_session_update(me, ask, NULL, &error));
  GIVES(presence_session_update(me, SIZED(presence_update, .status = PRESENCE_STATUS_IDLE), &out,
                                &error),
        "\"needs_you\":[]");
  presence_session_free(me);
  CHECK(count_sessions(table) == 0);
  presence_free(table);
}

TEST(a_session_beats_and_ends_once) {
  int64_t now = 0;
  presence_table *table = table_at(&now);
  presence_session_handle *me;
  OK(presence_session(table, SIZED(presence_session_options, .flags = PRESENCE_NO_HEARTBEAT), NULL,
                      &me, &error));
  now = 91000;
  GIVES(presence_get(table, presence_session_ref(me), &out, &error), "\"stale\":true");
  GIVES(presence_session_beat(me, &out, &error), "\"stale\":false");
  GIVES(presence_session_end(me, &out, &error), "\"status\":\"done\"");
  presence_text none[3] = {{.len = 1}, {.len = 1}, {.len = 1}};
  OK(presence_session_end(me, &none[0], &error));
  OK(presence_session_beat(me, &none[1], &error));
  OK(presence_get(table, presence_session_ref(me), &none[2], &error));
  for (int i = 0; i < 3; i++) CHECK(!none[i].ptr && none[i].len == 0);
  FAILS(presence_session_update(me, NULL, &out, &error), SESSION_GONE, NULL);
  presence_session_free(me);
  presence_free(table);
}

TEST(a_heartbeat_runs_by_itself) {
  presence_table *table = table_with((presence_options){.stale_after_ms = 60});
  presence_session_handle *me;
  OK(presence_session(table, NULL, NULL, &me, &error));
  int64_t started_at = only_record(table)->started_at;
  while (only_record(table)->reported_at == started_at) usleep(5000);
  presence_session_free(me);
  presence_free(table);
}

TEST(watchers_and_sessions_outlive_the_handle) {
  presence_table *table = new_table();
  presence_watcher *watcher = new_watcher(table);
  presence_session_handle *me;
  OK(presence_session(table, NULL, NULL, &me, &error));
  presence_free(table);
  presence_session_free(me);
  skip_change(watcher, PRESENCE_EVENT_STARTED);
  skip_change(watcher, PRESENCE_EVENT_ENDED);
  presence_watcher_free(watcher);
}
