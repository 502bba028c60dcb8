#include "daemon/home/note.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"

#include <fcntl.h>

#define NOTE_SIZE_MAX (64 * KIB)

static const char *describe_network(const struct net_plan *network)
{
    if (network->mode == NET_OFFLINE)
        return "There is no network.";
    if (network->egress == EGRESS_OPEN)
        return "The public internet is open to you; the host and its private networks are not.";
    return "Only some hosts can be reached. If one is refused, ask the user to run "
           "`brig net allow`.";
}

/* The note is a prompt, so it holds no name or path that came from outside. */
static void compose(const struct plan *plan, struct buffer *note)
{
    buffer_add_text(note, "# You are in a brig sandbox\n\n"
                          "brig writes this file at each boot.\n\n"
                          "- Your home and any project are the user's real files. "
                          "The rest of their machine is out of reach.\n");
    if (plan->view.review)
        buffer_add_text(note, "- The project is a private copy, which the user will review.\n");
    if (plan->view.project)
        buffer_add_text(note, "- In the project, secrets such as .env are hidden and files such as "
                              "git hooks are read-only, on purpose.\n");
    buffer_add_text(note, plan->sudo ? "- You may install what you need; sudo asks no password.\n"
                                     : "- You cannot become root.\n");
    if (plan->docker)
        buffer_add_text(note, "- docker works, with an engine of this sandbox's own. A container "
                              "may need the certificates in $SSL_CERT_FILE.\n");
    buffer_printf(note, "- %s\n", describe_network(&plan->network));
    if (plan->network.host_ports.count)
        buffer_add_text(note, "- Some of the host's ports are at host.brig.internal.\n");
    buffer_add_text(note, "- A token may look like a placeholder. Use it as it is: brig puts in "
                          "the real one.\n"
                          "- Do not work around these limits. Tell the user what you need.\n");
}

bool note_write(const struct plan *plan, const char *path, struct error *error)
{
    if (!path)
        return true;
    AUTO_CLOSE int home_fd = open(plan->workspace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (home_fd < 0)
        return error_errno(error, "cannot open %s", plan->workspace);

    AUTO_BUFFER struct buffer note = {0};
    compose(plan, &note);
    AUTO_BUFFER struct buffer old = {0};
    AUTO_ERROR struct error unreadable = {0};
    if (confined_read(home_fd, path, NOTE_SIZE_MAX, &old, &unreadable) && buffer_equal(&old, &note))
        return true;
    return confined_replace(home_fd, path, &note, 0644, error) ||
           error_wrap(error, "cannot write the agent's note in %s", plan->workspace);
}
