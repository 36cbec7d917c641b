// Cleans up after commjob run, as a kubelet would after a pod, even if it is killed with SIGKILL.
#pragma once

// Leaves the terminal, so that Ctrl-C reaches only commjob run, and asks for a signal when that dies.
void local_detach(int death_signal);

// Waits for the end of standard input, then removes the directory. Returns the exit code.
int local_sweep(const char *directory);
