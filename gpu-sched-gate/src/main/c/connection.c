#include "connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "settings.h"

// The wait for a successor is counted in tries, since this process is stopped for much of it.
// A process that has become another user only waits until `run` has noticed, and pauses it.
enum { MOST_TRIES = 250, MOST_TRIES_WHEN_DENIED = 75 };
static const int64_t BETWEEN_TRIES = 20 * MILLISECOND;

void connection_close(struct connection *connection) {
  if (connection->socket >= 0) close(connection->socket);
  connection->socket = -1;
}

// Returns 0 or an errno.
static int try_to_connect(struct connection *connection) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", settings.directory,
               connection->name) >= (int)sizeof address.sun_path) {
    return ENAMETOOLONG;
  }
  connection->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection->socket >= 0 &&
      connect(connection->socket, (struct sockaddr *)&address, sizeof address) == 0) {
    return 0;
  }
  int error = errno;
  connection_close(connection);
  return error;
}

// `run` leaves this file once it pauses the command in place of answering.
static bool is_retired(void) {
  char path[sizeof settings.directory + sizeof "/retired"];
  snprintf(path, sizeof path, "%s/retired", settings.directory);
  return access(path, F_OK) == 0;
}

static bool open_connection(struct connection *connection) {
  for (int tries = 1;; tries++) {
    int error = try_to_connect(connection);
    if (!error) connection->abandoned = false;
    if (!error || connection->abandoned || is_retired()) return !error;
    if (tries >= (error == EACCES ? MOST_TRIES_WHEN_DENIED : MOST_TRIES)) {
      fprintf(
          stderr,
          "gpu-sched: process %d cannot reach run (%s), so its calls go straight to the driver\n",
          getpid(), strerror(error));
      connection->abandoned = true;
    }
    sleep_for(BETWEEN_TRIES);
  }
}

bool connection_send(struct connection *connection, const void *bytes, size_t size) {
  bool sent =
      TEMP_FAILURE_RETRY(send(connection->socket, bytes, size, MSG_NOSIGNAL)) == (ssize_t)size;
  if (!sent) connection_close(connection);
  return sent;
}

bool connection_receive(struct connection *connection, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t more =
        TEMP_FAILURE_RETRY(recv(connection->socket, (char *)bytes + done, size - done, 0));
    if (more <= 0) {
      connection_close(connection);
      return false;
    }
    done += more;
  }
  return true;
}

bool connection_ask(struct connection *connection, const void *request, size_t request_size,
                    void *answer, size_t answer_size) {
  while (connection->socket >= 0 || open_connection(connection)) {
    if (connection_send(connection, request, request_size) &&
        connection_receive(connection, answer, answer_size)) {
      return true;
    }
  }
  return false;
}

bool connection_was_ended(const struct connection *connection) {
  return poll(&(struct pollfd){.fd = connection->socket, .events = POLLIN}, 1, 0) > 0;
}
