#include "cli/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* How long clean-up may take. It is cut short by a stalled output, or by a further signal after the
 * first second: programs such as `timeout` send theirs twice at once. */
enum { PATIENCE_SECONDS = 30 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2};

static _Atomic(tn_context *) cancelled, lent;
static _Atomic bool survives_interrupts;
static _Atomic int caught, seconds_waited;

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler}; /* no SA_RESTART: a blocked call must end */
    sigaction(number, &action, NULL);
}

static void die(void) {
    handle(caught, SIG_DFL);
    raise(caught);
}

static bool is_stalled(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) == 0;
}

static void on_tick(int number) {
    (void)number;
    int error = errno;
    if (++seconds_waited == PATIENCE_SECONDS || is_stalled(STDOUT_FILENO) ||
        is_stalled(STDERR_FILENO))
        die();
    alarm(1);
    errno = error;
}

static void on_stop(int number) {
    int none = 0;
    tn_context *job = lent;
    if (job)
        tn_context_cancel(job);
    if (number == SIGINT && survives_interrupts)
        return;
    if (atomic_compare_exchange_strong(&caught, &none, number)) {
        tn_context_cancel(cancelled);
        handle(SIGALRM, on_tick);
        alarm(1);
    } else if (seconds_waited && number != SIGXCPU) { /* which the kernel repeats each second */
        die();
    }
}

/* Unlike SIG_IGN, a handler is not passed on to child programs. */
static void overlook(int number) {
    (void)number;
}

static void handle_stops(void (*handler)(int)) {
    for (size_t i = 0; i < TN_COUNT(stop_signals); i++) {
        struct sigaction before;
        sigaction(stop_signals[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) /* as under nohup */
            handle(stop_signals[i], handler);
    }
}

void tn_signals_catch(tn_context *cx) {
    cancelled = cx;
    handle_stops(on_stop);
    handle(SIGPIPE, overlook);
    handle(SIGXFSZ, overlook);
    handle(SIGCHLD, SIG_DFL); /* if our parent ignores it, a child's status would be lost */
}

void tn_signals_survive_interrupts(void) {
    survives_interrupts = true;
}

tn_context *tn_signals_lend(tn_context *cx) {
    tn_context *earlier = atomic_exchange(&lent, cx);
    if (cx && caught)
        tn_context_cancel(cx);
    return earlier;
}

void tn_signals_reraise(void) {
    handle_stops(SIG_DFL);
    if (caught)
        die();
}
