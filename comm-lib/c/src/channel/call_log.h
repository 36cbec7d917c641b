// Records a call that was finished without the sidecar, for its traces and metrics; see io.commjob.channel.CallLog.
#pragma once

#include "channel/submitter.h"

void call_log_add(struct submitter *submitter, const struct call *call, int64_t finished_before, int64_t start_ns,
                  int64_t end_ns);
