// The calls that take and give JSON text.
#include "harness.h"

TEST(version_macros_match_the_library) { CHECK(equal(S(presence_version()), PRESENCE_VERSION)); }

TEST(numbers_have_names) {
  CHECK(equal(S(presence_code_name(PRESENCE_OK)), "ok"));
  CHECK(equal(S(presence_code_name(PRESENCE_ERR_STORE_BUSY)), "store_busy"));
  CHECK(equal(S(presence_code_name(PRESENCE_ERR_PANIC)), "panic"));
  CHECK(equal(S(presence_status_name(PRESENCE_STATUS_DONE)), "done"));
  CHECK(equal(S(presence_status_name(PRESENCE_STATUS_UNKNOWN)), "unknown"));
  CHECK(equal(S(presence_harness_name(PRESENCE_HARNESS_CLAUDE_CODE)), "claude-code"));
  CHECK(equal(S(presence_event_name(PRESENCE_EVENT_HELLO)), "server.hello"));
  CHECK(equal(S(presence_cause_name(PRESENCE_CAUSE_PROCESS_EXIT)), "process_exit"));
  CHECK(equal(S(presence_process_name(PRESENCE_PROCESS_UNKNOWN)), "unknown"));
  CHECK(!presence_code_name(-1) && !presence_status_name(0) && !presence_harness_name(99));
  CHECK(!presence_event_name(INT32_MAX) && !presence_cause_name(0) && !presence_process_name(3));
}

TEST(a_report_gives_its_result_its_record_or_nothing) {
  presence_table *table = new_table();
  GIVES(presence_report(table, WORKING, NULL, &out, &error),
        "},\"created\":true,\"event\":\"session.started\"}");
  OK(presence_report(table, ASKING, SIZED(presence_report_options, .flags = PRESENCE_RECORD_ONLY),
                     &out, &error));
  CHECK(strncmp(out.ptr, "{\"session\":", 11) == 0 && take("Approve"));
  OK(presence_report(table, WORKING, NULL, NULL, NULL));
  GIVES(presence_health(table, &out, &error), "\"sessions\":1");
  GIVES(presence_status(table, &out, &error), shared ? "\"binding\":\"c\"" : "\"store\":null");
  GIVES(presence_end(table, END, &out, &error), "\"status\":\"done\"");
  FAILS(presence_end(table, END, &out, &error), NOT_FOUND, "checkout.path");
  presence_free(table);
}

TEST(text_needs_no_terminator) {
  presence_str body = WORKING;
  char *exact = memcpy(malloc(body.len), body.ptr, body.len);
  GIVES(presence_validate_report((presence_str){exact, body.len}, 0, &out, &error), "oak");
  free(exact);
}

TEST(keys_and_revisions) {
  presence_table *table = new_table();
  OK(presence_report(table, WORKING, SIZED(presence_report_options, .key = S("a")), NULL, &error));
  OK(presence_report(table, ASKING, SIZED(presence_report_options, .key = S("b")), NULL, &error));
  GIVES(presence_entries(table, 0, &out, &error), "\"key\":\"b\"");
  FAILS(presence_end_session(table, PRESENCE_NONE, S("b"), 7, &out, &error), REVISION_CONFLICT,
        "if_revision");
  GIVES(presence_end_session(table, PRESENCE_NONE, S("b"), 1, &out, &error), "\"status\":\"done\"");
  CHECK(count_sessions(table) == 1);
  presence_free(table);
}

static int64_t read_clock(void *now) { return *(int64_t *)now; }

TEST(options_take_effect) {
  int64_t now = 0;
  presence_table *table = table_with((presence_options){.dialect = PRESENCE_DIALECT_V1_23,
                                                        .flags = PRESENCE_NO_AUTO_SWEEP,
                                                        .stale_after_ms = 10,
                                                        .expire_after_ms = 100,
                                                        .max_sessions = 1,
                                                        .clock = read_clock,
                                                        .userdata = &now});
  GIVES(presence_report(table, WORKING, NULL, &out, &error), "\"required_actions\":[]");
  FAILS(presence_report(table, REPORT("idle", "/other", ""), NULL, &out, &error), TOO_MANY_SESSIONS,
        NULL);
  now = 50;
  GIVES(presence_snapshot(table, 0, &out, &error), "\"stale\":false");
  GIVES(presence_sweep(table, &out, &error), "session.stale");
  now = 150;
  GIVES(presence_sweep(table, &out, &error), "session.expired");
  presence_free(table);
}

TEST(the_largest_ages_mean_never) {
  int64_t now = 1;
  presence_table *table = table_with((presence_options){.stale_after_ms = UINT64_MAX,
                                                        .expire_after_ms = UINT64_MAX,
                                                        .clock = read_clock,
                                                        .userdata = &now});
  presence_watcher *watcher = new_watcher(table);
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  now = 200000000000000;
  skip_change(watcher, PRESENCE_EVENT_STARTED);
  GIVES(presence_snapshot(table, 0, &out, &error), "\"stale\":false");
  presence_watcher_free(watcher);
  presence_free(table);
}

TEST(the_default_store_is_under_home) {
  presence_table *writer, *reader;
  OK(presence_open(NULL, &writer, &error));
  OK(presence_report(writer, WORKING, NULL, NULL, &error));
  OK(presence_open(SIZED(presence_options, .store = S(".arcane/presence")), &reader, &error));
  CHECK(count_sessions(reader) == 1);
  presence_free(writer);
  presence_free(reader);
}

static void expect_redacted(void) {
  CHECK(!strstr(out.ptr, "/srv/oak") && take("\"remote\":null"));
}

TEST(every_read_can_be_redacted) {
  presence_table *table = new_table();
  presence_watcher *watcher;
  presence_list *list;
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  OK(presence_snapshot(table, PRESENCE_REDACT, &out, &error));
  expect_redacted();
  OK(presence_entries(table, PRESENCE_REDACT, &out, &error));
  expect_redacted();
  OK(presence_watch(table, PRESENCE_NONE, PRESENCE_REDACT, &watcher, &error));
  presence_change *hello = next_change(watcher, PRESENCE_EVENT_HELLO);
  OK(presence_change_json(hello, &out, &error));
  expect_redacted();
  OK(presence_list_new(table, PRESENCE_REDACT, &list, &error));
  CHECK(!presence_entry_record(presence_list_entry(list, 0))->remote_url.ptr);
  presence_list_free(list);
  presence_change_free(hello);
  presence_watcher_free(watcher);
  presence_free(table);
}

TEST(diagnose_lists_every_fault) {
  OK(presence_diagnose(S("{\n \"checkout\": {\"path\": 1},\n \"x\": 1}"), PRESENCE_KIND_END, 0,
                       &out, &error));
  CHECK(strstr(out.ptr, "\"pointer\":\"/x\",\"line\":3") &&
        take("\"pointer\":\"/checkout/path\",\"line\":2"));
  GIVES(presence_diagnose(ASKING, PRESENCE_KIND_REPORT, PRESENCE_DIALECT_V1_18, &out, &error),
        "[]");
  GIVES(presence_diagnose(ASKING, PRESENCE_KIND_REPORT, PRESENCE_DIALECT_V1_23, &out, &error),
        "unknown_field");
}

TEST(discovery_and_drift_read_a_real_checkout) {
  CHECK(system("git init -q -b trunk repo && git -C repo -c user.name=t -c "
               "user.email=t@example.test commit -q --allow-empty -m first") == 0);
  GIVES(presence_discover(S("repo"), PRESENCE_HARNESS_CRON, PRESENCE_NONE, &out, &error),
        "\"harness\":\"cron\"");
  presence_table *table = new_table();
  presence_session_handle *me;
  OK(presence_session(table, SIZED(presence_session_options, .cwd = S("repo")), NULL, &me, &error));
  GIVES(presence_drift(table, presence_session_ref(me), &out, &error), "\"agree\":true");
  CHECK(system("git -C repo switch -q -c topic") == 0);
  GIVES(presence_drift(table, presence_session_ref(me), &out, &error), "\"agree\":false");
  FAILS(presence_drift(table, S("nobody"), &out, &error), NOT_FOUND, "session");
  presence_session_free(me);
  presence_free(table);
  CHECK(chdir("repo") == 0);
  GIVES(presence_discover(PRESENCE_NONE, PRESENCE_HARNESS_DETECT, PRESENCE_NONE, &out, &error),
        "\"branch\":\"topic\"");
}

TEST(waiting_for_each_state) {
  int64_t now = 0;
  presence_table *table = table_at(&now);
  presence_text cursor;
  OK(presence_report(table, ASKING, SIZED(presence_report_options, .key = S("a")), NULL, &error));
  OK(presence_cursor(table, &cursor, &error));
  presence_wait_options *a = SIZED(presence_wait_options, .key = S("a"));
  GIVES(presence_wait(table, PRESENCE_UNTIL_NEEDS_YOU, a, 0, &out, &error), "Approve");
  OK(presence_wait(table, PRESENCE_UNTIL_IDLE | PRESENCE_UNTIL_WAITING, NULL, PRESENCE_FOREVER,
                   NULL, &error));
  FAILS(presence_wait(table, PRESENCE_UNTIL_WORKING | PRESENCE_UNTIL_BLOCKED, a, 5, &out, &error),
        TIMEOUT, NULL);
  FAILS(presence_wait(table, PRESENCE_UNTIL_WAITING,
                      SIZED(presence_wait_options, .checkout = S(".")), 0, &out, &error),
        TIMEOUT, NULL);
  FAILS(presence_wait(table, PRESENCE_UNTIL_DONE,
                      SIZED(presence_wait_options, .session = S("nobody")), 0, &out, &error),
        SESSION_GONE, NULL);
  a->after = S(cursor.ptr);
  FAILS(presence_wait(table, PRESENCE_UNTIL_WAITING, a, 0, &out, &error), TIMEOUT, NULL);
  now = 91000;
  GIVES(presence_wait(table, PRESENCE_UNTIL_STALE, a, PATIENCE_MS, &out, &error), "\"stale\":true");
  OK(presence_end_session(table, PRESENCE_NONE, S("a"), 0, NULL, &error));
  GIVES(presence_wait(table, PRESENCE_UNTIL_DONE, a, PATIENCE_MS, &out, &error),
        "\"status\":\"done\"");
  presence_text_free(&cursor);
  presence_free(table);
}

TEST(close_is_repeatable_and_final) {
  presence_table *table = new_table();
  presence_close(table);
  presence_close(table);
  FAILS(presence_report(table, WORKING, NULL, &out, &error), CLOSED, NULL);
  FAILS(presence_snapshot(table, 0, &out, &error), CLOSED, NULL);
  presence_free(table);
}
