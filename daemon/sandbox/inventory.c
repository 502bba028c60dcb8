#include "daemon/sandbox/inventory.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/guest_files.h"
#include "daemon/sandbox/naming.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It is in the list while it has a record or a queue. */
struct inventory_slot {
    struct inventory_slot *next; /* by name */
    struct inventory *inventory;
    char *name;
    const struct record *record;
    const char *activity;
    uint64_t tickets_given;
    uint64_t tickets_served;
    pthread_cond_t turn;
};

struct inventory {
    char *dir;
    pthread_mutex_t lock; /* for the list and all in it; never held across a system call */
    struct inventory_slot *first;
};

/* The link that points to this name, or to where it would go. */
static struct inventory_slot **find_link(struct inventory *inventory, const char *name)
{
    struct inventory_slot **link = &inventory->first;
    while (*link && strcmp((*link)->name, name) < 0)
        link = &(*link)->next;
    return link;
}

static struct inventory_slot *find_or_add(struct inventory *inventory, const char *name)
{
    struct inventory_slot **link = find_link(inventory, name);
    if (*link && strcmp((*link)->name, name) == 0)
        return *link;
    struct inventory_slot *slot = memory_new(sizeof *slot);
    *slot = (struct inventory_slot){.next = *link, .inventory = inventory, .name = text_copy(name)};
    pthread_cond_init(&slot->turn, NULL);
    *link = slot;
    return slot;
}

static void drop(struct inventory_slot **link)
{
    struct inventory_slot *slot = *link;
    *link = slot->next;
    record_release(slot->record);
    pthread_cond_destroy(&slot->turn);
    free(slot->name);
    free(slot);
}

char *inventory_dir(const struct inventory *inventory, const char *name)
{
    return path_join(inventory->dir, name);
}

struct inventory *inventory_new(const char *state_dir, struct error *error)
{
    AUTO_FREE char *dir = path_join(state_dir, "sandboxes");
    AUTO_STRLIST struct strlist names = {0};
    if (!file_make_dirs(dir, 0700, error) || !file_list(AT_FDCWD, dir, &names, error))
        return NULL;

    struct inventory *inventory = memory_new(sizeof *inventory);
    inventory->dir = STEAL(dir);
    pthread_mutex_init(&inventory->lock, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *sandbox_dir = inventory_dir(inventory, names.items[i]);
        /* An empty directory is from a daemon that was killed before it wrote the record. */
        if (text_after(names.items[i], SANDBOX_PREFIX) && rmdir(sandbox_dir) < 0)
            find_or_add(inventory, names.items[i])->record = record_load(sandbox_dir);
    }
    return inventory;
}

void inventory_free(struct inventory *inventory)
{
    if (!inventory)
        return;
    while (inventory->first)
        drop(&inventory->first);
    pthread_mutex_destroy(&inventory->lock);
    free(inventory->dir);
    free(inventory);
}

struct inventory_slot *inventory_enter(struct inventory *inventory, const char *name,
                                       const struct progress *progress)
{
    pthread_mutex_lock(&inventory->lock);
    struct inventory_slot *slot = find_or_add(inventory, name);
    uint64_t ticket = slot->tickets_given++;
    const char *activity = slot->activity;
    pthread_mutex_unlock(&inventory->lock);

    if (activity)
        progress_say(progress, PROGRESS_DETAIL, "waiting for %s, which is %s", name, activity);

    pthread_mutex_lock(&inventory->lock);
    while (slot->tickets_served != ticket)
        pthread_cond_wait(&slot->turn, &inventory->lock);
    pthread_mutex_unlock(&inventory->lock);
    return slot;
}

void inventory_leave(struct inventory_slot *slot)
{
    if (!slot)
        return;
    struct inventory *inventory = slot->inventory;
    pthread_mutex_lock(&inventory->lock);
    slot->activity = NULL;
    if (++slot->tickets_served < slot->tickets_given)
        pthread_cond_broadcast(&slot->turn);
    else if (!slot->record)
        drop(find_link(inventory, slot->name));
    pthread_mutex_unlock(&inventory->lock);
}

static void replace_record(struct inventory_slot *slot, const struct record *record)
{
    pthread_mutex_lock(&slot->inventory->lock);
    const struct record *old = slot->record;
    slot->record = record_retain(record);
    pthread_mutex_unlock(&slot->inventory->lock);
    record_release(old);
}

bool inventory_store(struct inventory_slot *slot, const struct record *record, struct error *error)
{
    if (slot->record == record)
        return true;
    AUTO_FREE char *dir = inventory_dir(slot->inventory, slot->name);
    if (!file_make_dirs(dir, 0700, error) || !record_save(record, dir, error))
        return false;
    replace_record(slot, record);
    return true;
}

bool inventory_erase(struct inventory_slot *slot, struct error *error)
{
    AUTO_FREE char *dir = inventory_dir(slot->inventory, slot->name);
    if (!guest_files_remove(dir, error))
        return false;
    replace_record(slot, NULL);
    return true;
}

void inventory_set_activity(struct inventory_slot *slot, const char *activity)
{
    pthread_mutex_lock(&slot->inventory->lock);
    slot->activity = activity;
    pthread_mutex_unlock(&slot->inventory->lock);
}

const struct record *inventory_find(struct inventory *inventory, const char *name)
{
    pthread_mutex_lock(&inventory->lock);
    const struct inventory_slot *slot = *find_link(inventory, name);
    bool is_found = slot && strcmp(slot->name, name) == 0;
    const struct record *record = is_found ? record_retain(slot->record) : NULL;
    pthread_mutex_unlock(&inventory->lock);
    return record;
}

void inventory_list(struct inventory *inventory, const char *name,
                    struct inventory_listing *listing)
{
    pthread_mutex_lock(&inventory->lock);
    for (const struct inventory_slot *slot = inventory->first; slot; slot = slot->next)
        if (slot->record && (!name || strcmp(slot->name, name) == 0))
            *ARRAY_PUSH(listing->entries, listing->count) = (struct inventory_entry){
                text_copy(slot->name), record_retain(slot->record), slot->activity};
    pthread_mutex_unlock(&inventory->lock);
}

void inventory_listing_clear(struct inventory_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        free(listing->entries[i].name);
        record_release(listing->entries[i].record);
    }
    free(listing->entries);
    *listing = (struct inventory_listing){0};
}
