/*
 * stepped_clock.c
 *		Preloaded into a server, adds to its time of day the seconds that the symbolic link
 *		$CLOCK_OFFSET spells.
 *
 * libfaketime will not do: it allocates memory, and the server reads the clock in a signal handler.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int
gettimeofday(struct timeval *restrict time, void *restrict zone)
{
	char offset[32] = "";
	int caller_errno = errno;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (readlink(getenv("CLOCK_OFFSET"), offset, sizeof(offset) - 1) > 0)
		now.tv_sec += strtol(offset, NULL, 10);
	*time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
	errno = caller_errno;
	return 0;
}
