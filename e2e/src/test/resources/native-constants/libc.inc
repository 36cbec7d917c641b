// Our constants for libc and the kernel against their headers. NativeConstantsTest explains the macros.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

SAME(Libc_O_RDWR, O_RDWR);
SAME(Libc_O_CLOEXEC, O_CLOEXEC);
SAME(Libc_O_CLOEXEC, EFD_CLOEXEC);
SAME(Libc_O_NONBLOCK, EFD_NONBLOCK);
SAME(Libc_O_NONBLOCK, O_NONBLOCK);
SAME(Libc_S_IRWXU, S_IRWXU);
SAME(Libc_PROT_READ, PROT_READ);
SAME(Libc_PROT_WRITE, PROT_WRITE);
SAME(Libc_MAP_PRIVATE, MAP_PRIVATE);
SAME(Libc_MAP_ANONYMOUS, MAP_ANONYMOUS);
SAME(Libc_RTLD_LAZY, RTLD_LAZY);
SAME(Libc_RLIMIT_MEMLOCK, RLIMIT_MEMLOCK);
SAME(Libc_RLIMIT_BYTES, sizeof(struct rlimit));
SAME(Libc_CLOCK_PROCESS_CPUTIME_ID, CLOCK_PROCESS_CPUTIME_ID);
SAME(Libc_TIMESPEC_BYTES, sizeof(struct timespec));
SAME(Libc_TIMESPEC_NANOS, offsetof(struct timespec, tv_nsec));
SAME(Libc_EINTR, EINTR);
SAME(Libc_ENOSPC, ENOSPC);
SAME(Libc_AF_INET, AF_INET);
SAME(Libc_AF_INET6, AF_INET6);
SAME(Libc_SOCKADDR_BYTES, sizeof(struct sockaddr_storage));
SAME(Libc_SOCKADDR_PORT, offsetof(struct sockaddr_in, sin_port));
SAME(Libc_SOCKADDR_PORT, offsetof(struct sockaddr_in6, sin6_port));
SAME(Libc_SOCKADDR_IPV4, offsetof(struct sockaddr_in, sin_addr));
SAME(Libc_SOCKADDR_IPV6, offsetof(struct sockaddr_in6, sin6_addr));
SAME(Libc_IPV4_BYTES, sizeof(struct in_addr));
SAME(Libc_IPV6_BYTES, sizeof(struct in6_addr));
AT_LEAST(Libc_MAX_CPUS, CPU_SETSIZE);

SAME(Poller_POLLFD_BYTES, sizeof(struct pollfd));
SAME(Poller_POLLFD_EVENTS, offsetof(struct pollfd, events));
SAME(Poller_POLLFD_REVENTS, offsetof(struct pollfd, revents));
SAME(Poller_POLLIN, POLLIN);

SAME(RdmaPreflight_CAP_IPC_LOCK, CAP_IPC_LOCK);

// The Java code reads these fields at offset 0, and takes a negative limit for none.
SAME(0, offsetof(struct pollfd, fd));
SAME(0, offsetof(struct rlimit, rlim_cur));
SAME(-1, RLIM_INFINITY);

OUR_CHOICE(Libc_THIS_THREAD);
OUR_CHOICE(Poller_DESCRIPTORS);
OUR_CHOICE(Poller_NO_DESCRIPTOR);
OUR_CHOICE(RdmaPreflight_QUEUE_BYTES_PER_PORT);
OUR_CHOICE(RdmaPreflight_STAGING_BYTES_PER_RANK);
SAME(Poller_ADDED_POLLFD, 2 * sizeof(struct pollfd));
