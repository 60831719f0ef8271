// SPDX-License-Identifier: GPL-2.0-or-later
// Preloaded into slurmctld, for faults that root cannot otherwise be given on a local disk.
//   DENIED_FILE  cannot be opened
//   OUTAGE_FILE  while it exists, the plugin's threads hang on any .csv file, on a folder
//                named published and on looking up a user, as with a dead file or directory server
//   STALL_FILE   while it exists, they hang on opening any file
//   KILL_AT      slurmctld dies after this many renames by the plugin, counting from the one that
//                takes the second request of `spolicy usage`; the first only asks for a save
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define REAL(f) ((__typeof__(f)*)dlsym(RTLD_NEXT, #f))

static int in_plugin(void) {
  char thread[16] = "";
  prctl(PR_GET_NAME, thread);
  return strcmp(thread, "priority") == 0;
}

int rename(const char* old, const char* new) {
  static int requests, renames;
  const int result = REAL(rename)(old, new);
  const char* kill_at = getenv("KILL_AT");
  if (kill_at == NULL || !in_plugin()) return result;
  if (strstr(new, "request.taken") != NULL) ++requests;
  if (requests >= 2 && ++renames == strtol(kill_at, NULL, 10)) kill(getpid(), SIGKILL);
  return result;
}

static void wait_out(const char* variable) {
  const char* outage = getenv(variable);
  while (outage != NULL && in_plugin() && access(outage, F_OK) == 0) {
    usleep(20000);
  }
}

int open(const char* file, int oflag, ...) {
  va_list rest;
  va_start(rest, oflag);
  const int mode = va_arg(rest, int);
  va_end(rest);
  const char* denied = getenv("DENIED_FILE");
  if (denied != NULL && strcmp(file, denied) == 0) {
    errno = EACCES;
    return -1;
  }
  if (strstr(file, ".csv") != NULL || strstr(file, "/published") != NULL) wait_out("OUTAGE_FILE");
  wait_out("STALL_FILE");
  return REAL(open)(file, oflag, mode);
}

int getpwuid_r(uid_t uid, struct passwd* resultbuf, char* buffer, size_t buflen,
               struct passwd** result) {
  wait_out("OUTAGE_FILE");
  return REAL(getpwuid_r)(uid, resultbuf, buffer, buflen, result);
}
