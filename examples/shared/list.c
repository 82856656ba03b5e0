// Waits until somebody needs you, then draws the table.
#include <presence.h>
#include <stdio.h>

int main(void) {
  presence_table *table = NULL;
  presence_list *list;
  presence_error *error;
  if (presence_open(NULL, &table, &error) ||
      presence_wait(table, PRESENCE_UNTIL_NEEDS_YOU, NULL, 60000, NULL, &error) ||
      presence_list_new(table, 0, &list, &error)) {
    fprintf(stderr, "%s\n", presence_error_message(error).ptr);
    presence_error_free(error);
    presence_free(table);
    return 1;
  }
  for (size_t i = 0; i < presence_list_count(list); i++) {
    const presence_entry *entry = presence_list_entry(list, i);
    const presence_record *record = presence_entry_record(entry);
    printf("[c]    %-7s pid %-7u %s\n", presence_status_name(presence_entry_display_status(entry)),
           (unsigned)presence_entry_pid(entry), record->task.ptr ? record->task.ptr : "");
  }
  presence_list_free(list);
  presence_free(table);
  return 0;
}
