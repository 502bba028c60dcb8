/* The user's browser. Of brig's programs, only brig-attach runs in the user's own session. */
#pragma once

/* Opens a link that the shim has admitted, by $BROWSER or else xdg-open, and does not wait. */
void browser_open(const char *url);
