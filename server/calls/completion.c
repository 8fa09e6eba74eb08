#include "calls/completion.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static call_list posted = TAILQ_HEAD_INITIALIZER(posted);
static int signal_fd = -1;
static struct event *watcher;
static void (*receiver)(call *);

static void deliver(evutil_socket_t fd, short events, void *unused) {
  (void)events;
  (void)unused;
  eventfd_t count;
  eventfd_read(fd, &count);
  call_list taken = TAILQ_HEAD_INITIALIZER(taken);
  pthread_mutex_lock(&lock);
  TAILQ_CONCAT(&taken, &posted, in_list);
  pthread_mutex_unlock(&lock);
  for (call *request = TAILQ_FIRST(&taken), *next; request; request = next) {
    next = TAILQ_NEXT(request, in_list);
    receiver(request);
  }
}

rpc_error *completion_start(struct event_base *loop, void (*receive)(call *)) {
  signal_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (signal_fd < 0) {
    return fail(RPC_INTERNAL, "cannot make an eventfd: %s", strerror(errno));
  }
  receiver = receive;
  watcher = require_memory(event_new(loop, signal_fd, EV_READ | EV_PERSIST, deliver, NULL));
  event_add(watcher, NULL);
  return NULL;
}

void completion_post(call *request) {
  pthread_mutex_lock(&lock);
  bool is_first = TAILQ_EMPTY(&posted);
  TAILQ_INSERT_TAIL(&posted, request, in_list);
  pthread_mutex_unlock(&lock);
  if (is_first) {
    eventfd_write(signal_fd, 1);
  }
}

void completion_stop(void) {
  event_free(watcher);
  close(signal_fd);
}
