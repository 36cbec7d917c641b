// Holds a pod's namespaces open.
#include <signal.h>
#include <unistd.h>

int main(void) {
    // As process 1 of a pod that shares its processes, it must not leave zombies.
    (void)signal(SIGCHLD, SIG_IGN);
    for (;;) {
        pause();
    }
}
