// What commjob run needs in place of a kubelet, so that even its SIGKILL leaves nothing behind.
#ifndef COMMJOB_LAUNCHER_LOCAL_H
#define COMMJOB_LAUNCHER_LOCAL_H

// Leaves the terminal, so that Ctrl-C reaches only commjob run, and asks for a signal when that dies.
void local_detach(int death_signal);

// Waits for the end of standard input, then removes the directory. Returns the exit code.
int local_sweep(const char *directory);

#endif
