#include "daemon/image/job.h"

#include "common/fd.h"

bool image_job_begin(struct image_job *job, const struct call *call,
                     const struct image_store *store, const struct settings *settings,
                     int operation, struct error *error)
{
    *job = (struct image_job){
        .call = call,
        .store = store,
        .settings = settings,
        .env = &call->request->env,
        .progress = call->progress,
    };
    job->lock = store_lock(job->store, STORE_LOCK_ALL, operation, call, error);
    return job->lock >= 0;
}

void image_job_end(struct image_job *job)
{
    if (job->store)
        fd_close(&job->lock);
}

bool image_job_is_abandoned(void *job)
{
    return call_is_abandoned(((const struct image_job *)job)->call);
}
