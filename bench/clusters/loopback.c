/* Preloaded into YARN's node manager and its containers. MapReduce's shuffle service and a job's
 * master listen on every address, and have no setting for it: this narrows them to 127.0.0.1. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, const struct sockaddr *address, socklen_t size) {
    struct sockaddr_in narrowed;
    if (address->sa_family == AF_INET) {
        narrowed = *(const struct sockaddr_in *)address;
        if (narrowed.sin_addr.s_addr == htonl(INADDR_ANY)) {
            narrowed.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        }
        address = (const struct sockaddr *)&narrowed;
    }
    return (int)syscall(SYS_bind, fd, address, size);
}
