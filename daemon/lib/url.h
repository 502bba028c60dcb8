/* URLs as people and their tools write them. Whatever returns `char *` hands over a new string.
 * To judge a URL that a guest sent, use the strict parser in http/url.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The length of the scheme, if the text starts with one and "://"; otherwise 0. */
size_t url_scheme_length(const char *text);

/* Whether it starts with http:// or https://. */
bool url_is_http(const char *text);

/* Places in a text. Each part runs up to the next, and may be empty. */
struct url_parts {
    const char *login; /* "user:password@" */
    const char *host;  /* an IPv6 address has its brackets */
    const char *port;  /* ":8080" */
    const char *rest;
};

/* Takes the first URL in a text apart, and checks nothing. False when there is none. A password
 * may have any character in it but a slash, a space or a line break. */
bool url_split(const char *text, struct url_parts *parts);

/* An http or https URL less its login and its query. NULL for any other text, and for NULL. */
char *url_public(const char *url);

/* Drops "user:password@" from each URL in a text, and "user@" too, where a token often stands. In
 * SSH the user is no secret, and is needed. */
char *url_drop_logins(const char *text);
