#include "daemon/helpers/shim/net/names.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    NUMBER_OFFSET = 14
};

struct name_entry {
    char *text;
    uint64_t used;
    /* Its index, plus NAMES_MAX for each earlier name that had the entry: an address that a program
     * has kept for too long leads nowhere, and not to the next name. */
    uint16_t number;
};

void names_clear(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->entries[i].text);
    free(names->entries);
    *names = (struct names){0};
}

static struct name_entry *entry_for(struct names *names, const char *text)
{
    struct name_entry *entry = names->entries;

    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->entries[i].text, text) == 0)
            return &names->entries[i];
        if (names->entries[i].used < entry->used)
            entry = &names->entries[i];
    }
    if (names->count < NAMES_MAX) {
        entry = ARRAY_PUSH(names->entries, names->count);
        entry->number = names->count - 1;
    } else {
        free(entry->text);
        entry->number += NAMES_MAX;
    }
    entry->text = text_copy(text);
    return entry;
}

struct address names_address_of(struct names *names, const struct host *host, enum family family)
{
    struct name_entry *entry = entry_for(names, host->text);
    struct address address = layouts[family].names.first;

    entry->used = ++names->clock;
    address.bytes[NUMBER_OFFSET] = entry->number >> 8;
    address.bytes[NUMBER_OFFSET + 1] = entry->number & 0xff;
    return address;
}

bool names_host_at(struct names *names, const struct address *address, struct host *host)
{
    const struct layout *layout = &layouts[address_is_v4(address) ? FAMILY_V4 : FAMILY_V6];
    unsigned number = address->bytes[NUMBER_OFFSET] << 8 | address->bytes[NUMBER_OFFSET + 1];
    size_t index = number % NAMES_MAX;

    *host = host_from_address(address);
    if (!address_in_range(address, &layout->reserved))
        return true;
    if (!address_in_range(address, &layout->names) || index >= names->count ||
        names->entries[index].number != number)
        return false;

    struct name_entry *entry = &names->entries[index];
    entry->used = ++names->clock;
    return host_parse(entry->text, strlen(entry->text), host);
}
