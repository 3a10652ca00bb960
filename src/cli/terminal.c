/* Lines of text, the progress bar, and interruptions. */
#include "cli/terminal.h"
#include "core/clock.h"
#include "io/notes.h"
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

static volatile sig_atomic_t caught;
static bool has_bar, hides_bar;

void say(FILE *stream, const char *format, ...) {
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (unsigned char *at = (unsigned char *)line; *at; at++)
        if (*at < ' ' || *at == 0x7f)
            *at = '?';
        else if (*at == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            at[0] = at[1] = '?';
    if (has_bar)
        fputs("\r\033[K", stderr);
    has_bar = false;
    fprintf(stream, "%s\n", line);
    fflush(stream);
}

void say_wrapped(FILE *stream, const char *lead, const char *text) {
    const int indent = (int)strlen(lead);
    do {
        const int length = io_line_length(text, TERMINAL_COLUMNS - indent);
        say(stream, "%-*s%.*s", indent, lead, length, text);
        text += length + strspn(text + length, " ");
        lead = "";
    } while (*text);
}

static void say_each(const char *kind, const char *subject, const json_t *sentences) {
    for (size_t i = 0; i < json_array_size(sentences); i++)
        say(stderr, "%s: %s%s%s", kind, subject ? subject : "", subject ? ": " : "",
            json_string_value(json_array_get(sentences, i)));
}

void say_remarks(const job *work, const char *subject) {
    if (!work->settings.quiet)
        say_each("note", subject, work->notes);
    say_each("warning", subject, work->warnings);
}

void say_failure(const rank_group *ranks, const char *message) {
    if (ranks->size > 1)
        say(stderr, "tomolith: rank %d of %d: %s", ranks->rank, ranks->size, message);
    else
        say(stderr, "tomolith: %s", message);
}

static void remember(int signal_number) {
    caught = signal_number;
}

void catch_interruptions(bool catches) {
    /* A second signal ends the program at once. */
    const struct sigaction action = {.sa_handler = catches ? remember : SIG_DFL,
                                     .sa_flags = SA_RESETHAND | SA_RESTART};
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], SIG_IGN) != SIG_IGN) /* as under nohup */
            sigaction(signals[i], &action, NULL);
}

int interruption(void) {
    return caught;
}

void hide_progress(bool hides) {
    hides_bar = hides;
}

/* An obstacle that passes at once, such as a first file that is half written, is not told. */
static void tell_obstacle(const char *obstacle, double now) {
    static const double PATIENCE_SECONDS = 2;
    static char last[sizeof((tl_error *)0)->message];
    static double due;
    if (strcmp(obstacle, last) != 0) {
        snprintf(last, sizeof last, "%s", obstacle);
        due = now + PATIENCE_SECONDS;
    } else if (now > due) {
        say(stderr, "waiting   %s", obstacle);
        due = INFINITY;
    }
}

int show_progress(void *monitor, double fraction) {
    enum { WIDTH = 40 };
    static double started, drawn;
    const double now = tl_seconds();
    const bool is_waiting = ((const job_monitor *)monitor)->is_waiting;
    if (((const job_monitor *)monitor)->obstacle && !hides_bar)
        tell_obstacle(((const job_monitor *)monitor)->obstacle, now);
    if ((fraction <= 0 && !is_waiting) || started == 0)
        started = drawn = now;
    if (now - drawn > 0.1 && !hides_bar && isatty(STDERR_FILENO)) {
        const char *activity = ((const job_monitor *)monitor)->activity;
        const int width = *activity ? WIDTH / 2 : WIDTH; /* the line must not wrap */
        char bar[WIDTH + 1] = "";
        memset(bar, '#', (size_t)(width * fmin(fraction, 1)));
        if (is_waiting)
            fprintf(stderr, "\r%s\033[K", activity);
        else
            fprintf(stderr, "\r[%-*s] %3.0f%%, %.0f s left%s\033[K", width, bar, 100 * fraction,
                    (now - started) * (1 / fraction - 1), activity);
        drawn = now;
        has_bar = true;
    }
    if (has_bar && fraction >= 1) {
        fputs("\r\033[K", stderr);
        has_bar = false;
    }
    return caught;
}
