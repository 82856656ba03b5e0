// Each mistake names its cause and changes nothing.
#include "harness.h"

#include <sys/mman.h>
#include <sys/resource.h>

static presence_table *table;
static presence_watcher *watcher;
static presence_session_handle *me;
static presence_change *change;
static presence_list *list;
static presence_alerts_handle *alerts;
static presence_alert *alert;

static void begin(void) {
  table = new_table();
  OK(presence_session(table, SIZED(presence_session_options, .flags = PRESENCE_NO_HEARTBEAT), NULL,
                      &me, &error));
  watcher = new_watcher(table);
}

static void expect_no_change(void) {
  FAILS(presence_watcher_next(watcher, 0, &change, &error), TIMEOUT, NULL);
  CHECK(count_sessions(table) == 1 && !change && !list && !alerts && !alert);
  presence_session_free(me);
  presence_watcher_free(watcher);
  presence_free(table);
}

TEST(null_handles) {
  int fd;
  REFUSES(presence_report(NULL, WORKING, NULL, &out, &error), "table");
  REFUSES(presence_end(NULL, END, &out, &error), "table");
  REFUSES(presence_end_session(NULL, S("a"), PRESENCE_NONE, 0, &out, &error), "table");
  REFUSES(presence_get(NULL, S("a"), &out, &error), "table");
  REFUSES(presence_drift(NULL, S("a"), &out, &error), "table");
  REFUSES(presence_snapshot(NULL, 0, &out, &error), "table");
  REFUSES(presence_entries(NULL, 0, &out, &error), "table");
  REFUSES(presence_list_new(NULL, 0, &list, &error), "table");
  REFUSES(presence_sweep(NULL, &out, &error), "table");
  REFUSES(presence_health(NULL, &out, &error), "table");
  REFUSES(presence_status(NULL, &out, &error), "table");
  REFUSES(presence_cursor(NULL, &out, &error), "table");
  REFUSES(presence_watch(NULL, PRESENCE_NONE, 0, &watcher, &error), "table");
  REFUSES(presence_wait(NULL, PRESENCE_UNTIL_DONE, NULL, 0, &out, &error), "table");
  REFUSES(presence_session(NULL, NULL, NULL, &me, &error), "table");
  REFUSES(presence_board(NULL, 0, &out, &error), "table");
  REFUSES(presence_history(NULL, 0, 0, &out, &error), "table");
  REFUSES(presence_list_board(NULL, 0, &list, &error), "table");
  REFUSES(presence_list_history(NULL, 0, 0, &list, &error), "table");
  REFUSES(presence_mark_seen(NULL, S("a"), &error), "table");
  REFUSES(presence_rename(NULL, S("a"), S("b"), &error), "table");
  REFUSES(presence_end_session_as(NULL, S("a"), PRESENCE_NONE, 0, 0, S("b"), &out, &error), "table");
  REFUSES(presence_alerts(NULL, 1, 0, 0, &alerts, &error), "table");
  REFUSES(presence_alerts_next(NULL, 0, &alert, &error), "alerts");
  REFUSES(presence_alerts_fd(NULL, &fd, &error), "alerts");
  REFUSES(presence_alert_json(NULL, &out, &error), "alert");
  REFUSES(presence_session_end_as(NULL, 0, PRESENCE_NONE, &out, &error), "session");
  REFUSES(presence_watcher_next(NULL, 0, &change, &error), "watcher");
  REFUSES(presence_watcher_fd(NULL, &fd, &error), "watcher");
  REFUSES(presence_session_update(NULL, NULL, &out, &error), "session");
  REFUSES(presence_session_beat(NULL, &out, &error), "session");
  REFUSES(presence_session_end(NULL, &out, &error), "session");
  REFUSES(presence_change_json(NULL, &out, &error), "change");
  REFUSES(presence_error_json(NULL, &out, &error), "failure");
  CHECK(presence_health(NULL, NULL, NULL) == PRESENCE_ERR_INVALID_ARGUMENT);
}

TEST(null_is_harmless_where_nothing_can_fail) {
  presence_close(NULL);
  presence_free(NULL);
  presence_watcher_close(NULL);
  presence_watcher_free(NULL);
  presence_session_free(NULL);
  presence_change_free(NULL);
  presence_list_free(NULL);
  presence_alerts_close(NULL);
  presence_alerts_free(NULL);
  presence_alert_free(NULL);
  presence_error_free(NULL);
  presence_text_free(NULL);
  presence_text_free(&out);
  CHECK(!presence_error_code(NULL) && !presence_error_field(NULL).ptr &&
        !presence_error_message(NULL).ptr);
  CHECK(!presence_change_event(NULL) && !presence_change_cause(NULL) &&
        !presence_change_cursor(NULL).ptr);
  CHECK(!presence_change_record_count(NULL) && !presence_change_record(NULL, 0));
  CHECK(!presence_change_new_need_count(NULL) && !presence_change_new_need(NULL, 0));
  CHECK(!presence_list_count(NULL) && !presence_list_entry(NULL, 0) &&
        !presence_session_ref(NULL).ptr);
  CHECK(!presence_entry_record(NULL) && !presence_entry_key(NULL).ptr && !presence_entry_pid(NULL));
  CHECK(!presence_entry_process(NULL) && !presence_entry_revision(NULL));
  CHECK(presence_entry_needs_since(NULL) == -1 && !presence_entry_display_status(NULL));
  CHECK(!presence_entry_name(NULL).ptr && !presence_entry_harness(NULL).ptr);
  CHECK(!presence_entry_parent(NULL).ptr && !presence_entry_machine(NULL).ptr);
  CHECK(presence_entry_status_since(NULL) == -1 && !presence_entry_time_ms(NULL, 1));
  CHECK(!presence_entry_terminal(NULL) && !presence_entry_attention(NULL));
  CHECK(!presence_entry_outcome(NULL) && !presence_session_key(NULL).ptr);
  CHECK(!presence_alert_kind(NULL) && !presence_alert_entry(NULL) && !presence_alert_need(NULL));
}

TEST(null_outputs) {
  begin();
  REFUSES(presence_new(NULL, NULL, &error), "out");
  REFUSES(presence_open(NULL, NULL, &error), "out");
  CHECK(access(".arcane", F_OK) != 0);
  REFUSES(presence_get(table, S("a"), NULL, &error), "out");
  REFUSES(presence_drift(table, S("a"), NULL, &error), "out");
  REFUSES(presence_snapshot(table, 0, NULL, &error), "out");
  REFUSES(presence_entries(table, 0, NULL, &error), "out");
  REFUSES(presence_list_new(table, 0, NULL, &error), "out");
  REFUSES(presence_board(table, 0, NULL, &error), "out");
  REFUSES(presence_history(table, 0, 0, NULL, &error), "out");
  REFUSES(presence_list_board(table, 0, NULL, &error), "out");
  REFUSES(presence_list_history(table, 0, 0, NULL, &error), "out");
  REFUSES(presence_alerts(table, 1, 0, 0, NULL, &error), "out");
  REFUSES(presence_health(table, NULL, &error), "out");
  REFUSES(presence_status(table, NULL, &error), "out");
  REFUSES(presence_cursor(table, NULL, &error), "out");
  REFUSES(presence_watch(table, PRESENCE_NONE, 0, NULL, &error), "out");
  REFUSES(presence_session(table, NULL, NULL, NULL, &error), "out");
  REFUSES(presence_watcher_next(watcher, 0, NULL, &error), "out");
  REFUSES(presence_watcher_fd(watcher, NULL, &error), "out");
  REFUSES(presence_diagnose(END, 0, 0, NULL, &error), "out");
  REFUSES(presence_discover(PRESENCE_NONE, 0, PRESENCE_NONE, NULL, &error), "out");
  expect_no_change();
}

TEST(null_text_and_impossible_lengths) {
  begin();
  presence_str bad[] = {PRESENCE_NONE, {NULL, 5}, {"x", SIZE_MAX}};
  for (size_t i = 0; i < 3; i++) {
    REFUSES(presence_report(table, bad[i], NULL, &out, &error), "body");
    REFUSES(presence_end(table, bad[i], &out, &error), "body");
    REFUSES(presence_validate_report(bad[i], 0, &out, &error), "body");
    REFUSES(presence_validate_end(bad[i], &out, &error), "body");
    REFUSES(presence_diagnose(bad[i], 0, 0, &out, &error), "text");
    REFUSES(presence_get(table, bad[i], &out, &error), "session");
    REFUSES(presence_drift(table, bad[i], &out, &error), "session");
    REFUSES(presence_end_session(table, bad[i], PRESENCE_NONE, 0, &out, &error), "session");
    REFUSES(presence_mark_seen(table, bad[i], &error), "session");
    REFUSES(presence_rename(table, bad[i], S("a"), &error), "session");
    presence_need need = {bad[i], PRESENCE_NONE};
    REFUSES(presence_session_update(me, SIZED(presence_update, .needs = &need, .need_count = 1),
                                    &out, &error),
            "needs.0.action");
  }
  REFUSES(presence_session_update(me, SIZED(presence_update, .need_count = 1), &out, &error),
          "needs");
  REFUSES(presence_session_update(me, SIZED(presence_update, .task = bad[1]), &out, &error),
          "task");
  REFUSES(presence_rename(table, presence_session_ref(me), bad[1], &error), "name");
  REFUSES(presence_session_end_as(me, 0, bad[1], &out, &error), "message");
  REFUSES(presence_watch(table, bad[1], 0, &watcher, &error), "cursor");
  REFUSES(presence_open(SIZED(presence_options, .store = bad[1]), &table, &error), "store");
  expect_no_change();
}

TEST(numbers_out_of_range) {
  begin();
  int32_t bad[] = {-1, 1 << 20, INT32_MIN};
  for (size_t i = 0; i < 3; i++) {
    uint32_t bits = (uint32_t)bad[i];
    REFUSES(try_table((presence_options){.dialect = bad[i]}, &table), "dialect");
    REFUSES(try_table((presence_options){.flags = bits}, &table), "flags");
    REFUSES(presence_validate_report(WORKING, bad[i], &out, &error), "dialect");
    REFUSES(presence_diagnose(WORKING, bad[i], 0, &out, &error), "kind");
    REFUSES(presence_diagnose(WORKING, 0, bad[i], &out, &error), "dialect");
    REFUSES(presence_discover(PRESENCE_NONE, bad[i], PRESENCE_NONE, &out, &error), "harness");
    REFUSES(presence_report(table, WORKING, SIZED(presence_report_options, .flags = bits), &out,
                            &error),
            "flags");
    REFUSES(presence_snapshot(table, bits, &out, &error), "flags");
    REFUSES(presence_entries(table, bits, &out, &error), "flags");
    REFUSES(presence_list_new(table, bits, &list, &error), "flags");
    REFUSES(presence_watch(table, PRESENCE_NONE, bits, &watcher, &error), "flags");
    REFUSES(presence_board(table, bits, &out, &error), "flags");
    REFUSES(presence_history(table, 0, bits, &out, &error), "flags");
    REFUSES(presence_alerts(table, 1, 0, bits, &alerts, &error), "flags");
    REFUSES(presence_alerts(table, bits, 0, 0, &alerts, &error), "on");
    REFUSES(presence_session_end_as(me, bad[i], PRESENCE_NONE, &out, &error), "outcome");
    REFUSES(presence_end_session_as(table, presence_session_ref(me), PRESENCE_NONE, 0, bad[i],
                                    PRESENCE_NONE, &out, &error),
            "outcome");
    REFUSES(presence_wait(table, bits, NULL, 0, &out, &error), "until");
    REFUSES(presence_session(table, SIZED(presence_session_options, .harness = bad[i]), NULL, &me,
                             &error),
            "harness");
    REFUSES(
        presence_session(table, SIZED(presence_session_options, .flags = bits), NULL, &me, &error),
        "flags");
    REFUSES(presence_session(table, SIZED(presence_session_options, .reserved = bits), NULL, &me,
                             &error),
            "reserved");
    REFUSES(presence_session_update(me, SIZED(presence_update, .status = bad[i]), &out, &error),
            "status");
    REFUSES(presence_session_update(me, SIZED(presence_update, .clear = bits), &out, &error),
            "clear");
  }
  REFUSES(presence_alerts(table, 0, 0, 0, &alerts, &error), "on");
  REFUSES(presence_history(table, -1, 0, &out, &error), "since_ms");
  REFUSES(presence_list_history(table, INT64_MAX, 0, &list, &error), "since_ms");
  REFUSES(try_table((presence_options){.flags = PRESENCE_NO_HISTORY, .history_ms = 1}, &table),
          "history_ms");
  REFUSES(presence_wait(table, 0, NULL, 0, &out, &error), "until");
  REFUSES(presence_report(table, WORKING, SIZED(presence_report_options, .pid = UINT32_MAX), &out,
                          &error),
          "pid");
  REFUSES(presence_session_update(me, SIZED(presence_update, .status = PRESENCE_STATUS_UNKNOWN),
                                  &out, &error),
          "status");
  FAILS(presence_session_update(me, SIZED(presence_update, .status = PRESENCE_STATUS_DONE), &out,
                                &error),
        INVALID_FIELD, "status");
  presence_need needs[21];
  for (int i = 0; i < 21; i++) needs[i] = (presence_need){S("Approve"), PRESENCE_NONE};
  FAILS(presence_session_update(me, SIZED(presence_update, .needs = needs, .need_count = SIZE_MAX),
                                &out, &error),
        TOO_MANY_LINES, "needs_you");
  expect_no_change();
}

static presence_code quotes_nobody(presence_code code) {
  CHECK(error && strstr(presence_error_message(error).ptr, "nobody"));
  return code;
}

TEST(an_unknown_ref_is_quoted) {
  begin();
  FAILS(quotes_nobody(presence_mark_seen(table, S("nobody"), &error)), NOT_FOUND, "session");
  FAILS(quotes_nobody(presence_rename(table, S("nobody"), S("a"), &error)), NOT_FOUND, "session");
  FAILS(quotes_nobody(presence_end_session_as(table, S("nobody"), PRESENCE_NONE, 0,
                                              PRESENCE_OUTCOME_FAILED, S("a"), &out, &error)),
        NOT_FOUND, "session");
  presence_session_options *orphan = SIZED(presence_session_options, .parent = S("nobody"));
  FAILS(quotes_nobody(presence_session(table, orphan, NULL, &me, &error)), NOT_FOUND, "parent");
  expect_no_change();
}

TEST(structs_may_be_older_or_newer) {
  // On the heap and exactly this long, so that reading further is caught.
  size_t *oldest = malloc(sizeof *oldest);
  *oldest = sizeof *oldest;
  OK(presence_new((presence_options *)oldest, &table, &error));
  free(oldest);

  struct {
    presence_report_options known;
    uint64_t later;
  } newer = {{.struct_size = sizeof newer, .key = S("a")}, 0};
  OK(presence_report(table, WORKING, &newer.known, NULL, &error));
  GIVES(presence_entries(table, 0, &out, &error), "\"key\":\"a\"");
  newer.later = 1;
  size_t sizes[] = {sizeof newer, 0, 3, sizeof newer.known - 1, SIZE_MAX - 7};
  for (size_t i = 0; i < 5; i++) {
    newer.known.struct_size = sizes[i];
    REFUSES(presence_report(table, WORKING, &newer.known, &out, &error), "options.struct_size");
  }
  presence_free(table);
}

TEST(an_error_is_the_contracts_document) {
  CHECK(presence_validate_report(REPORT("Working", "/a", ""), 0, NULL, &error) ==
        PRESENCE_ERR_INVALID_FIELD);
  CHECK(strstr(presence_error_message(error).ptr, "did you mean \"working\"?"));
  CHECK(presence_error_json(error, &out, NULL) == PRESENCE_OK);
  CHECK(take("{\"error\":{\"code\":\"invalid_field\",\"field\":\"status\",\"message\":"));
  presence_error_free(error);
}

TEST(broken_text) {
  begin();
  presence_str bad[] = {S(""), S("{"), S("\xff\xfe"), {"{}\0", 3}, S("{} {}")};
  for (size_t i = 0; i < 5; i++)
    FAILS(presence_report(table, bad[i], NULL, &out, &error), INVALID_JSON, NULL);
  GIVES(presence_validate_report(REPORT("idle", "/a", ",\"task\":\"\\ud83d\xf0\x9f\""), 0, &out,
                                 &error),
        "\"task\":\"\xef\xbf\xbd\xef\xbf\xbd\"");
  expect_no_change();
}

TEST(a_key_or_a_ref_must_be_utf8) {
  begin();
  // Stray bytes, and the two halves of a surrogate pair.
  presence_str bad[] = {S("a\xff"), S("a\xfe"), S("a\xed\xa0\xbd"), S("a\xed\xb8\x80")};
  for (size_t i = 0; i < 4; i++) {
    for (uint32_t flags = 0; flags <= PRESENCE_JOIN; flags += PRESENCE_JOIN) {
      presence_report_options *keyed = SIZED(presence_report_options, .key = bad[i], .flags = flags);
      REFUSES(presence_report(table, WORKING, keyed, &out, &error), "key");
    }
    REFUSES(
        presence_session(table, SIZED(presence_session_options, .key = bad[i]), NULL, &me, &error),
        "key");
    REFUSES(presence_end_session(table, PRESENCE_NONE, bad[i], 0, &out, &error), "key");
    REFUSES(presence_wait(table, PRESENCE_UNTIL_DONE, SIZED(presence_wait_options, .key = bad[i]),
                          0, &out, &error),
            "key");
    REFUSES(presence_end_session(table, bad[i], PRESENCE_NONE, 0, &out, &error), "session");
    REFUSES(presence_wait(table, PRESENCE_UNTIL_DONE,
                          SIZED(presence_wait_options, .session = bad[i]), 0, &out, &error),
            "session");
    REFUSES(presence_get(table, bad[i], &out, &error), "session");
    REFUSES(presence_drift(table, bad[i], &out, &error), "session");
  }
  expect_no_change();
}

static int64_t now;
static const char *reference;
static int32_t length;

static int64_t read_clock(void *userdata) { return *(int64_t *)userdata; }

static int32_t mint(void *userdata, char *buffer, size_t capacity) {
  CHECK(userdata == &now);
  snprintf(buffer, capacity, "%s", reference);
  return length;
}

TEST(bad_clocks_and_minters) {
  presence_options options = {
      .struct_size = sizeof options, .clock = read_clock, .mint = mint, .userdata = &now};
  REFUSES(presence_open(&options, &table, &error), "clock");
  table = table_with(options);
  reference = "taken", length = 5;
  OK(presence_report(table, REPORT("idle", "/first", ""), NULL, NULL, &error));
  watcher = new_watcher(table);

  struct {
    const char *reference;
    int32_t length;
  } refs[] = {{"", 0},     {"taken", 5},     {"a", -1},  {"a", 9},
              {"a", 1024}, {"a", INT32_MAX}, {"\xff", 1}};
  for (size_t i = 0; i < sizeof refs / sizeof *refs; i++) {
    reference = refs[i].reference, length = refs[i].length;
    REFUSES(presence_report(table, WORKING, NULL, &out, &error), "mint");
  }
  int64_t times[] = {-1, INT64_MIN, INT64_MAX};
  for (size_t i = 0; i < 3; i++) {
    now = times[i];
    REFUSES(presence_report(table, REPORT("working", "/first", ""), NULL, &out, &error), "clock");
    REFUSES(presence_snapshot(table, 0, &out, &error), "clock");
  }
  now = 0;
  expect_no_change();
}

static void refuse_as_body(presence_str body) {
  FAILS(presence_report(table, body, NULL, &out, &error), TOO_LARGE, NULL);
  FAILS(presence_end(table, body, &out, &error), TOO_LARGE, NULL);
  FAILS(presence_validate_report(body, 0, &out, &error), TOO_LARGE, NULL);
  FAILS(presence_validate_end(body, &out, &error), TOO_LARGE, NULL);
  GIVES(presence_diagnose(body, 0, 0, &out, &error), "too_large");
}

static void refuse_huge_input(bool capped) {
  enum { HUGE = 100 << 20, DEEP = 100000, FITS = 30000 };
  begin();
  char *bytes = mmap(NULL, HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(bytes != MAP_FAILED);
  // Too little room for a copy. Under the sanitizers, max_allocation_size_mb does the same.
  rlim_t cap = HUGE + (32 << 20);
  if (capped) CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){cap, cap}) == 0);

  memset(bytes, '[', DEEP);
  memset(bytes + DEEP, ']', DEEP);
  refuse_as_body((presence_str){bytes, 2 * DEEP});
  FAILS(presence_report(table, (presence_str){bytes + DEEP - FITS, 2 * FITS}, NULL, &out, &error),
        INVALID_FIELD, NULL);
  FAILS(presence_report(table, (presence_str){bytes, 2 * FITS}, NULL, &out, &error), INVALID_JSON,
        NULL);

  presence_str huge = {memset(bytes, 0xff, HUGE), HUGE};
  presence_need need = {S("Approve"), huge};
  refuse_as_body(huge);
  FAILS(presence_session_update(me, SIZED(presence_update, .task = huge), &out, &error), TOO_LARGE,
        NULL);
  FAILS(presence_session(table, NULL, SIZED(presence_update, .needs = &need, .need_count = 1), &me,
                         &error),
        TOO_LARGE, NULL);
  REFUSES(presence_session(table, SIZED(presence_session_options, .cwd = huge), NULL, &me, &error),
          "cwd");
  REFUSES(
      presence_report(table, WORKING, SIZED(presence_report_options, .key = huge), &out, &error),
      "key");
  REFUSES(presence_end_session(table, PRESENCE_NONE, huge, 0, &out, &error), "key");
  REFUSES(presence_get(table, huge, &out, &error), "session");
  REFUSES(presence_drift(table, huge, &out, &error), "session");
  REFUSES(presence_mark_seen(table, huge, &error), "session");
  REFUSES(presence_rename(table, presence_session_ref(me), huge, &error), "name");
  REFUSES(presence_session_end_as(me, 0, huge, &out, &error), "message");
  REFUSES(presence_session(table, SIZED(presence_session_options, .name = huge), NULL, &me, &error),
          "name");
  REFUSES(presence_watch(table, huge, 0, &watcher, &error), "cursor");
  REFUSES(presence_wait(table, PRESENCE_UNTIL_DONE, SIZED(presence_wait_options, .after = huge), 0,
                        &out, &error),
          "after");
  REFUSES(presence_discover(PRESENCE_NONE, 0, huge, &out, &error), "agent");
  REFUSES(presence_open(SIZED(presence_options, .store = huge), &table, &error), "store");
  expect_no_change();
}

TEST(huge_and_deep_input) { refuse_huge_input(false); }

PLAIN_TEST(huge_and_deep_input_under_a_memory_cap) { refuse_huge_input(true); }
