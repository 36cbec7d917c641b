// Starts the commands that agents ask of this pod. The launcher runs it for one attempt of a job with launch Once.
#pragma once

// Returns the exit code when the sidecar ends it. The launcher then stops whatever the commands have left behind.
int server_run(int grace_ms);
