#include "daemon/lib/net_rule.h"

#include "common/text.h"
#include "daemon/lib/net_port.h"

#include <stdlib.h>
#include <string.h>

enum {
    LABEL_LENGTH_MAX = 63
};

#define DIGITS "0123456789"

/* Resolvers read a name that ends in a number as an address, in decimal, octal or hexadecimal. */
static bool is_number(const char *label)
{
    const char *hex = text_after(label, "0x");
    return hex ? !hex[strspn(hex, DIGITS "abcdef")] : !label[strspn(label, DIGITS)];
}

static bool is_name(const char *name)
{
    for (const char *label = name;;) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz" DIGITS "-_");
        if (length == 0 || length > LABEL_LENGTH_MAX)
            return false;
        if (label[length] != '.')
            return label[length] == '\0' && !is_number(label);
        label += length + 1;
    }
}

bool host_parse(const char *text, size_t length, struct host *host)
{
    if (length > 0 && text[length - 1] == '.')
        length--;
    if (length == 0 || length > HOST_NAME_LENGTH_MAX || memchr(text, '\0', length))
        return false;

    *host = (struct host){0};
    for (size_t i = 0; i < length; i++)
        host->text[i] = text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i];
    if (is_name(host->text))
        return true;

    struct address address;
    if (!address_parse(host->text, &address))
        return false;
    *host = host_from_address(&address);
    return true;
}

bool host_parse_with_port(const char *text, struct host *host, uint16_t *port)
{
    const char *colon = strrchr(text, ':');
    /* Of several colons, the last starts a port only after an address in brackets. */
    bool has_port = colon && (colon == strchr(text, ':') || colon[-1] == ']');

    *port = 0;
    if (!has_port)
        return host_parse(text, strlen(text), host);
    return net_port_parse(colon + 1, port) && host_parse(text, colon - text, host);
}

struct host host_from_address(const struct address *address)
{
    struct host host = {.is_address = true, .address = *address};
    struct address_text formatted = address_format(address);
    memcpy(host.text, formatted.text, strlen(formatted.text));
    return host;
}

static bool is_alias(const char *name)
{
    return text_equal(name, "host.brig.internal") || text_equal(name, "host.docker.internal");
}

bool host_is_alias(const struct host *host)
{
    return is_alias(host->text);
}

bool host_is_localhost(const struct host *host)
{
    return text_equal(host->text, "localhost") || text_ends_with(host->text, ".localhost");
}

char *host_format(const struct host *host, uint16_t port)
{
    if (port == 0)
        return text_copy(host->text);
    if (strchr(host->text, ':'))
        return text_printf("[%s]:%u", host->text, port);
    return text_printf("%s:%u", host->text, port);
}

static unsigned family_offset_bits(const struct address *address)
{
    return address_is_v4(address) ? ADDRESS_V4_OFFSET * 8 : 0;
}

static bool parse_range(const char *text, const char *slash, struct net_rule *rule)
{
    AUTO_FREE char *first = text_slice(text, slash - text);
    AUTO_FREE char *bits = text_slice(slash + 1, strcspn(slash + 1, ":"));
    const char *colon = strchr(slash, ':');
    int64_t count;

    if (!address_parse(first, &rule->range.first))
        return false;
    unsigned offset = family_offset_bits(&rule->range.first);
    if (!text_to_int(bits, 0, ADDRESS_BITS - offset, &count))
        return false;

    rule->kind = RULE_RANGE;
    rule->range.prefix_bits = offset + count;
    for (unsigned bit = rule->range.prefix_bits; bit < ADDRESS_BITS; bit++)
        rule->range.first.bytes[bit / 8] &= ~(0x80 >> bit % 8);
    return !colon || net_port_parse(colon + 1, &rule->port);
}

static bool parse_rule(const char *text, struct net_rule *rule)
{
    const char *slash = strchr(text, '/');
    const char *domain = text_after(text, "*.");
    struct host host;

    if (slash)
        return parse_range(text, slash, rule);
    if (!host_parse_with_port(domain ? domain : text, &host, &rule->port))
        return false;
    if (host.is_address) {
        rule->kind = RULE_RANGE;
        rule->range = (struct address_range){host.address, ADDRESS_BITS};
        return !domain;
    }
    rule->kind = domain ? RULE_DOMAIN : RULE_NAME;
    rule->name = text_copy(host.text);
    return true;
}

static const char *advice_for(const char *text)
{
    if (strstr(text, "://"))
        return "give just the URL's host";
    if (text_equal(text, "*"))
        return "for every host, use --egress open or --offline";
    for (const char *c = text; *c; c++) {
        if (*c & 0x80)
            return "give an international name in its xn-- form";
    }
    return "write HOST[:PORT], *.DOMAIN or a range such as 10.1.0.0/16";
}

void net_rules_clear(struct net_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        free(rules->items[i].name);
    free(rules->items);
    *rules = (struct net_rules){0};
}

static bool read_rule(const char *text, struct net_rule *rule, struct error *error)
{
    AUTO_FREE char *trimmed = text_trim(text_copy(text));

    if (parse_rule(trimmed, rule))
        return true;
    AUTO_FREE char *shown = text_printable(text);
    return error_set(error, ERROR_INVALID, "\"%s\" is not a host: %s", shown, advice_for(trimmed));
}

bool net_rules_add(struct net_rules *rules, const char *text, struct error *error)
{
    struct net_rule rule = {0};

    if (!read_rule(text, &rule, error))
        return false;
    *ARRAY_PUSH(rules->items, rules->count) = rule;
    return true;
}

bool net_rules_add_all(struct net_rules *rules, const struct strlist *texts, struct error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        if (!net_rules_add(rules, texts->items[i], error))
            return false;
    }
    return true;
}

bool net_rule_check(const char *text, struct error *error)
{
    AUTO_NET_RULES struct net_rules rules = {0};
    return net_rules_add(&rules, text, error);
}

char *net_rule_canonical(const char *text, struct error *error)
{
    struct net_rule rule = {0};
    if (!read_rule(text, &rule, error))
        return NULL;

    AUTO_FREE char *name = rule.name;
    struct buffer out = {0};
    if (rule.kind == RULE_RANGE) {
        struct host first = host_from_address(&rule.range.first);
        if (rule.range.prefix_bits == ADDRESS_BITS)
            return host_format(&first, rule.port);
        buffer_printf(&out, "%s/%u", first.text,
                      rule.range.prefix_bits - family_offset_bits(&first.address));
    } else {
        buffer_printf(&out, "%s%s", rule.kind == RULE_DOMAIN ? "*." : "", name);
    }
    if (rule.port)
        buffer_printf(&out, ":%u", rule.port);
    return buffer_steal(&out);
}

static bool covers(const struct net_rule *rule, const struct host *host)
{
    if (host->is_address) {
        struct address inner = address_unwrap(&host->address);
        return rule->kind == RULE_RANGE && (address_in_range(&host->address, &rule->range) ||
                                            address_in_range(&inner, &rule->range));
    }
    if (rule->kind != RULE_DOMAIN)
        return text_equal(host->text, rule->name) || (is_alias(rule->name) && host_is_alias(host));

    size_t length = strlen(host->text);
    size_t domain_length = strlen(rule->name);
    return length > domain_length && host->text[length - domain_length - 1] == '.' &&
           text_ends_with(host->text, rule->name);
}

bool net_rules_match(const struct net_rules *rules, const struct host *host, uint16_t port)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct net_rule *rule = &rules->items[i];
        if ((rule->port == 0 || rule->port == port) && covers(rule, host))
            return true;
    }
    return false;
}

bool net_rules_mention(const struct net_rules *rules, const struct host *host)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (covers(&rules->items[i], host))
            return true;
    }
    return false;
}

bool net_rule_includes(const struct net_rule *outer, const struct net_rule *inner)
{
    struct host first = {0};

    if (outer->port != 0 && outer->port != inner->port)
        return false;
    if (inner->kind == RULE_RANGE) {
        first = host_from_address(&inner->range.first);
        return covers(outer, &first) && outer->range.prefix_bits <= inner->range.prefix_bits;
    }
    memcpy(first.text, inner->name, strlen(inner->name));
    if (inner->kind == RULE_NAME)
        return covers(outer, &first);
    return outer->kind == RULE_DOMAIN &&
           (text_equal(outer->name, inner->name) || covers(outer, &first));
}
