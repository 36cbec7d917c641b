#pragma once

// Waits until the sidecar creates the file "finished" in the directory, or until SIGTERM.
// An app that runs without a launcher has this beside it, since its exit would otherwise end the pod and its sidecar.
int hold_run(const char *directory);
