// Names, outcomes, the board, history and alerts.
#include "harness.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
  EVERY_KIND = PRESENCE_ATTENTION_NEEDS_YOU | PRESENCE_ATTENTION_FAILED |
               PRESENCE_ATTENTION_BLOCKED | PRESENCE_ATTENTION_FINISHED
};

static presence_table *table;
static presence_alerts_handle *alerts;
static presence_list *list;
static int64_t now = 1000;

static void report(const char *key, presence_str body) {
  presence_report_options *tied = SIZED(presence_report_options, .key = S(key), .pid = getpid());
  OK(presence_report(table, body, tied, NULL, &error));
}

static void end_as(const char *key, presence_outcome outcome) {
  OK(presence_end_session_as(table, PRESENCE_NONE, S(key), 0, outcome, S("why"), NULL, &error));
}

// These two read a new `list`, and give its length.
static size_t board(uint32_t flags) {
  presence_list_free(list);
  OK(presence_list_board(table, flags, &list, &error));
  return presence_list_count(list);
}

static size_t history(int64_t since_ms) {
  presence_list_free(list);
  OK(presence_list_history(table, since_ms, 0, &list, &error));
  return presence_list_count(list);
}

static const presence_entry *row(size_t index) { return presence_list_entry(list, index); }
static presence_str ref(size_t index) { return presence_entry_record(row(index))->session; }

// One session for each kind, with the kind's name as its key.
static void raise_every_kind(void) {
  report("finished", WORKING);
  report("failed", WORKING);
  now += 10;
  report("finished", REPORT("idle", "/srv/oak-1", ""));
  report("blocked", REPORT("blocked", "/srv/oak-1", ""));
  end_as("failed", PRESENCE_OUTCOME_FAILED);
  report("needs_you", ASKING);
}

TEST(the_board_is_most_urgent_first_until_seen) {
  table = table_at(&now);
  report("busy", WORKING);
  raise_every_kind();
  CHECK(board(0) == 5 && count_sessions(table) == 4);
  for (size_t i = 0; i < 4; i++) {
    CHECK((int)presence_entry_attention(row(i)) == 1 << i);
    CHECK(equal(presence_entry_key(row(i)), presence_attention_name(1 << i)));
  }
  CHECK(presence_entry_attention(row(4)) == PRESENCE_ATTENTION_NONE);
  GIVES(presence_board(table, 0, &out, &error), "\"attention\":\"failed\"");
  GIVES(presence_board(table, PRESENCE_REDACT, &out, &error), "\"path\":\"path:");

  for (size_t i = 0; i < 5; i++) OK(presence_mark_seen(table, ref(i), &error));
  CHECK(board(PRESENCE_REDACT) == 4 && !presence_entry_record(row(0))->remote_url.ptr);
  CHECK(presence_entry_attention(row(1)) == PRESENCE_ATTENTION_BLOCKED);
  CHECK(!presence_entry_attention(row(2)) && !presence_entry_attention(row(3)));
  presence_free(table);
}

TEST(a_session_has_a_name_a_parent_a_key_and_its_times) {
  table = table_at(&now);
  presence_session_handle *parent, *child;
  OK(presence_session(table, SIZED(presence_session_options, .key = S("lead")), NULL, &parent,
                      &error));
  OK(presence_session(table,
                      SIZED(presence_session_options, .name = S("two\nlines\xff"),
                            .parent = presence_session_ref(parent),
                            .harness = PRESENCE_HARNESS_CRON),
                      NULL, &child, &error));
  int32_t statuses[] = {PRESENCE_STATUS_IDLE, PRESENCE_STATUS_WAITING, PRESENCE_STATUS_BLOCKED};
  for (int i = 0; i < 3; i++) {
    now += 1 << i;
    OK(presence_session_update(child, SIZED(presence_update, .status = statuses[i]), NULL, &error));
  }
  now += 8;
  CHECK(board(0) == 2 && equal(presence_session_key(parent), "lead"));
  const presence_entry *entry = row(0);
  CHECK(presence_session_key(child).len &&
        equal(presence_entry_key(entry), presence_session_key(child).ptr));
  CHECK(equal(presence_entry_name(entry), "two lines\xef\xbf\xbd"));
  CHECK(equal(presence_entry_parent(entry), presence_session_ref(parent).ptr));
  CHECK(equal(presence_entry_harness(entry), "cron") && !presence_entry_machine(entry).ptr);
  CHECK(presence_entry_status_since(entry) == 1007 && !presence_entry_outcome(entry));
  CHECK(presence_entry_time_ms(entry, PRESENCE_STATUS_WORKING) == 1);
  for (int i = 0; i < 3; i++) CHECK(presence_entry_time_ms(entry, statuses[i]) == 2u << i);
  CHECK(!presence_entry_time_ms(entry, PRESENCE_STATUS_DONE) && !presence_entry_time_ms(entry, -1));
  CHECK(!presence_entry_name(row(1)).ptr && !presence_entry_parent(row(1)).ptr);

  char long_name[300];
  presence_str name = {memset(long_name, 'x', sizeof long_name), sizeof long_name};
  OK(presence_rename(table, presence_session_ref(child), name, &error));
  CHECK(board(0) && presence_entry_name(row(0)).len < sizeof long_name);
  CHECK(presence_entry_name(row(0)).ptr[254] == 'x');
  OK(presence_rename(table, presence_session_ref(child), PRESENCE_NONE, &error));
  CHECK(board(0) && !presence_entry_name(row(0)).ptr);
  presence_session_free(child);
  presence_session_free(parent);
  presence_free(table);
}

PLAIN_TEST(a_session_knows_its_terminal_unless_redacted) {
  // This process stands for the terminal, and its child for the agent.
  CHECK(prctl(PR_SET_NAME, "kitty") == 0);
  pid_t child = fork();
  if (child) {
    expect_clean_exit(child);
    return;
  }
  setenv("KITTY_WINDOW_ID", "7", 1);
  setenv("KITTY_LISTEN_ON", "unix:kitty.sock", 1);
  table = new_table();
  presence_session_handle *me;
  OK(presence_session(table, NULL, NULL, &me, &error));
  CHECK(board(0) == 1);
  const presence_terminal *at = presence_entry_terminal(row(0));
  CHECK(at && equal(at->program, "kitty") && equal(at->pane, "7"));
  CHECK(equal(at->socket, "unix:kitty.sock"));
  CHECK(board(PRESENCE_REDACT) == 1 && !presence_entry_terminal(row(0)));
  presence_session_free(me);
  presence_free(table);
}

TEST(history_has_each_outcome_newest_first) {
  table = table_at(&now);
  for (int outcome = PRESENCE_OUTCOME_NONE; outcome <= PRESENCE_OUTCOME_LOST; outcome++) {
    now = 1000 + outcome;
    report("job", WORKING);
    end_as("job", outcome);
  }
  CHECK(history(0) == 5 && presence_entry_outcome(row(4)) == PRESENCE_OUTCOME_OK);
  CHECK(history(1001) == 4);
  const char *names[] = {"lost", "cancelled", "failed", "ok"};
  for (size_t i = 0; i < 4; i++) {
    CHECK(equal(S(presence_outcome_name(presence_entry_outcome(row(i)))), names[i]));
    CHECK(equal(presence_entry_record(row(i))->message, "why"));
  }
  GIVES(presence_history(table, 1004, 0, &out, &error), "\"outcome\":\"lost\"");
  GIVES(presence_history(table, 0, PRESENCE_REDACT, &out, &error), "\"path\":\"path:");
  OK(presence_history(table, 1005, 0, &out, &error));
  CHECK(out.len == 2 && take("[]"));

  presence_wait_options *lost = SIZED(presence_wait_options, .session = ref(0));
  GIVES(presence_wait(table, PRESENCE_UNTIL_FAILED, lost, 0, &out, &error), ref(0).ptr);
  presence_wait_options *ok = SIZED(presence_wait_options, .session = ref(3));
  GIVES(presence_wait(table, PRESENCE_UNTIL_SUCCEEDED, ok, 0, &out, &error), ref(3).ptr);
  CHECK(presence_wait(table, PRESENCE_UNTIL_FAILED, ok, 0, NULL, NULL) == PRESENCE_ERR_SESSION_GONE);
  presence_free(table);
}

static int64_t read_now(void *unused) { return (void)unused, now; }

TEST(history_is_kept_for_as_long_as_asked) {
  struct {
    presence_options options;
    size_t at_once, later;
  } cases[] = {{{.clock = read_now}, 1, 1},
               {{.clock = read_now, .history_ms = 50}, 1, 0},
               {{.clock = read_now, .flags = PRESENCE_NO_HISTORY}, 0, 0}};
  for (size_t i = 0; i < 3; i++) {
    table = table_with(cases[i].options);
    report("job", WORKING);
    end_as("job", PRESENCE_OUTCOME_OK);
    CHECK(history(0) == cases[i].at_once);
    now += 100;
    CHECK(history(0) == cases[i].later);
    presence_free(table);
  }
}

TEST(a_parent_says_how_its_killed_child_ended) {
  pid_t child = fork();
  if (child == 0) _exit(pause());
  table = table_at(&now);
  presence_session_handle *job;
  OK(presence_session(table, SIZED(presence_session_options, .pid = (uint32_t)child), NULL, &job,
                      &error));
  CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
  CHECK(history(0) == 1 && presence_entry_outcome(row(0)) == PRESENCE_OUTCOME_LOST);
  GIVES(presence_session_end_as(job, PRESENCE_OUTCOME_CANCELLED, S("too slow"), &out, &error),
        "\"message\":\"too slow\"");
  OK(presence_session_end_as(job, PRESENCE_OUTCOME_FAILED, PRESENCE_NONE, &out, &error));
  CHECK(!out.ptr);
  presence_session_free(job);
  CHECK(history(0) == 1 && presence_entry_outcome(row(0)) == PRESENCE_OUTCOME_CANCELLED);
  CHECK(board(0) == 0);
  presence_free(table);
}

TEST(each_kind_alerts_once_when_it_has_settled) {
  table = table_at(&now);
  presence_alerts_handle *blocks;
  presence_alert *alert, *taken[4];
  OK(presence_alerts(table, EVERY_KIND, 10 * PATIENCE_MS, 0, &alerts, &error));
  raise_every_kind();
  FAILS(presence_alerts_next(alerts, 0, &alert, &error), TIMEOUT, NULL);
  now += 10 * PATIENCE_MS;
  for (int i = 0; i < 4; i++) OK(presence_alerts_next(alerts, PATIENCE_MS, &taken[i], &error));
  report("needs_you", ASKING);
  now += 10 * PATIENCE_MS;
  FAILS(presence_alerts_next(alerts, 5, &alert, &error), TIMEOUT, NULL);
  presence_alerts_free(alerts);

  int kinds = 0;
  for (int i = 0; i < 4; i++) {
    presence_attention kind = presence_alert_kind(taken[i]);
    const presence_need *need = presence_alert_need(taken[i]);
    kinds |= kind;
    CHECK(equal(presence_entry_key(presence_alert_entry(taken[i])), presence_attention_name(kind)));
    CHECK((need != NULL) == (kind == PRESENCE_ATTENTION_NEEDS_YOU));
    CHECK(!need || (equal(need->action, "Approve") && equal(need->reason, "risky")));
    GIVES(presence_alert_json(taken[i], &out, &error), need ? "\"kind\":\"needs_you\"" : "\"action\":null");
    presence_alert_free(taken[i]);
  }
  CHECK(kinds == EVERY_KIND);

  report("blocked", REPORT("blocked", "/srv/oak-1", ""));
  OK(presence_alerts(table, PRESENCE_ATTENTION_BLOCKED, 0, PRESENCE_REDACT, &blocks, &error));
  OK(presence_alerts_next(blocks, PATIENCE_MS, &alert, &error));
  CHECK(presence_alert_kind(alert) == PRESENCE_ATTENTION_BLOCKED);
  CHECK(!presence_entry_record(presence_alert_entry(alert))->remote_url.ptr);
  presence_alert_free(alert);
  FAILS(presence_alerts_next(blocks, 0, &alert, &error), TIMEOUT, NULL);
  presence_alerts_free(blocks);
  presence_free(table);
}

TEST(the_descriptor_turns_readable_when_an_alert_falls_due) {
  table = new_table();
  struct pollfd ready = {.events = POLLIN};
  presence_alert *alert;
  presence_code code;
  OK(presence_alerts(table, EVERY_KIND, 100, 0, &alerts, &error));
  OK(presence_alerts_fd(alerts, &ready.fd, &error));
  report("asks", ASKING);
  do CHECK(poll(&ready, 1, PATIENCE_MS) == 1);
  while ((code = presence_alerts_next(alerts, 0, &alert, NULL)) == PRESENCE_ERR_TIMEOUT);
  CHECK(code == PRESENCE_OK && presence_alert_need(alert));
  presence_alert_free(alert);
  presence_alerts_free(alerts);
  presence_free(table);
}

static void *take_until_closed(void *unused) {
  presence_alert *alert;
  FAILS(presence_alerts_next(alerts, PRESENCE_FOREVER, &alert, &error), CLOSED, NULL);
  return unused;
}

TEST(closing_wakes_a_thread_that_awaits_an_alert) {
  table = new_table();
  report("asks", ASKING);
  for (int close_table = 0; close_table < 2; close_table++) {
    pthread_t thread;
    OK(presence_alerts(table, EVERY_KIND, UINT64_MAX, 0, &alerts, &error));
    CHECK(pthread_create(&thread, NULL, take_until_closed, NULL) == 0);
    usleep(50000);  // Either order is right; this makes the blocked one likely.
    close_table ? presence_close(table) : presence_alerts_close(alerts);
    pthread_join(thread, NULL);
    presence_alerts_free(alerts);
  }
  presence_free(table);
}
