// One session's life in the current checkout, on a private table and a clock of our own.
#include <presence.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static presence_error *error;

static void check(presence_code code) {
  if (code == PRESENCE_OK) return;
  fprintf(stderr, "%s: %s\n", presence_code_name(code), presence_error_message(error).ptr);
  exit(1);
}

static int64_t read_clock(void *now) { return *(int64_t *)now; }

static void print_changes(presence_watcher *watcher) {
  presence_change *change;
  while (presence_watcher_next(watcher, 0, &change, NULL) == PRESENCE_OK) {
    presence_event event = presence_change_event(change);
    const presence_record *record = presence_change_record(change, 0);
    printf("%-18s ", presence_event_name(event));
    if (event == PRESENCE_EVENT_HELLO)
      printf("%zu sessions", presence_change_record_count(change));
    else
      printf("%-8s %s (%s): %s", presence_status_name(record->status), record->repository_name.ptr,
             record->branch.ptr ? record->branch.ptr : "no branch", record->task.ptr);
    for (size_t i = 0; i < presence_change_new_need_count(change); i++)
      printf("\n%-18s needs you: %s", "", presence_change_new_need(change, i)->action.ptr);
    putchar('\n');
    presence_change_free(change);
  }
}

int main(void) {
  int64_t now = (int64_t)time(NULL) * 1000;
  presence_options options = {.struct_size = sizeof options, .clock = read_clock, .userdata = &now};
  presence_table *table;
  presence_watcher *watcher;
  check(presence_new(&options, &table, &error));
  check(presence_watch(table, PRESENCE_NONE, 0, &watcher, &error));

  presence_session_handle *me;
  presence_update start = {.struct_size = sizeof start,
                           .task = presence_cstr("Migrate the orders table")};
  presence_session_options who = {.struct_size = sizeof who, .name = presence_cstr("migrator")};
  check(presence_session(table, &who, &start, &me, &error));
  print_changes(watcher);

  presence_need need = {presence_cstr("Approve the plan"), presence_cstr("it drops a column")};
  presence_update ask = {.struct_size = sizeof ask,
                         .status = PRESENCE_STATUS_WAITING,
                         .needs = &need,
                         .need_count = 1};
  check(presence_session_update(me, &ask, NULL, &error));
  print_changes(watcher);

  now += 91 * 1000;  // Nobody answers.
  print_changes(watcher);

  presence_update resume = {.struct_size = sizeof resume, .status = PRESENCE_STATUS_WORKING};
  check(presence_session_update(me, &resume, NULL, &error));
  print_changes(watcher);

  check(presence_session_end_as(me, PRESENCE_OUTCOME_OK, presence_cstr("12,000 rows moved"), NULL,
                                &error));
  print_changes(watcher);

  presence_list *history;
  check(presence_list_history(table, 0, 0, &history, &error));
  const presence_entry *ended = presence_list_entry(history, 0);
  printf("%s ended %s, after %d s of waiting for you\n", presence_entry_name(ended).ptr,
         presence_outcome_name(presence_entry_outcome(ended)),
         (int)(presence_entry_time_ms(ended, PRESENCE_STATUS_WAITING) / 1000));
  presence_list_free(history);

  presence_session_free(me);
  presence_watcher_free(watcher);
  presence_free(table);
  return 0;
}
